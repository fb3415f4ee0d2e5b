"""Just enough of Storm's multilang protocol. The pystorm package has all of it."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Message = dict[str, Any]


def messages() -> Iterator[Message]:
    text = ""
    for line in sys.stdin:
        if line == "end\n":
            yield json.loads(text)
            text = ""
        else:
            text += line


def send(**message: object) -> None:
    print(json.dumps(message), "end", sep="\n", flush=True)


def shake_hands() -> Message:
    """Returns the topology's `conf`."""
    setup = next(messages())
    Path(setup["pidDir"], str(os.getpid())).touch()
    send(pid=os.getpid())
    return dict(setup["conf"])

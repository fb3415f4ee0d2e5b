"""A bolt that emits the words of a sentence."""

import re

from multilang import messages, send, shake_hands

shortest: int = shake_hands()["shortest"]
for message in messages():
    if message["stream"] == "__heartbeat":
        send(command="sync")
        continue
    for word in re.findall(r"\w+", message["tuple"][0] or ""):
        if len(word) >= shortest:
            send(command="emit", anchors=[message["id"]], tuple=[word.lower()], need_task_ids=False)
    send(command="ack", id=message["id"])

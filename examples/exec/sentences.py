"""A spout. It keeps no position, so each run emits the same sentences again."""

from multilang import messages, send, shake_hands

unsent = ["The cow jumped over the moon.", "The moon is not a cow.", "Over and over."]

shake_hands()
for message in messages():
    if message["command"] == "next" and unsent:
        send(command="emit", id=len(unsent), tuple=[unsent.pop()], need_task_ids=False)
    send(command="sync")

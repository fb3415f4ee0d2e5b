"""Emits 0 to conf["count"] - 1, leaving out those whose acks it has written down."""
import os

from pystorm import ReliableSpout


class Numbers(ReliableSpout):
    def initialize(self, conf, context):
        self.acks = os.open("acks.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        with open("acks.txt") as acks:
            done = set(map(int, acks))
        tasks = sorted(int(task) for task, name in context["task->component"].items() if name == self.component_name)
        mine = range(tasks.index(self.task_id), conf["count"], len(tasks))
        self.unsent = (n for n in mine if n not in done)

    def next_tuple(self):
        n = next(self.unsent, None)
        if n is not None:
            self.emit([n], tup_id=n, need_task_ids=n % 2 == 0)

    def ack(self, tup_id):
        super().ack(tup_id)
        os.write(self.acks, b"%d\n" % tup_id)


Numbers().run()

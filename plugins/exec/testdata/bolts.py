"""pystorm bolts. The argument names the one to run."""
import fcntl
import os
import subprocess
import sys

from pystorm import BatchingBolt, Bolt, TicklessBatchingBolt


def words(n):
    return ["é%d-%d" % (n, i) for i in range(n % 3)]


class Plain(Bolt):
    def process(self, tup):
        for word in words(tup.values.n):
            self.emit([word])


class TaskIds(Bolt):
    def initialize(self, conf, context):
        self.logger.warning("ready as %s", self.component_name)
        self.report_metric("starts", 1)

    def process(self, tup):
        for word in words(tup.values.n):
            assert len(self.emit([word], need_task_ids=True)) == 1


class Unanchored(Plain):
    auto_anchor = False


class Unacked(Unanchored):
    auto_ack = False


class Batches:
    def group_key(self, tup):
        return tup.values.n % 7

    def process_batch(self, key, tups):
        for tup in tups:
            for word in words(tup.values.n):
                self.emit([word], anchors=[tup])


class Ticking(Batches, BatchingBolt):
    pass


class Tickless(Batches, TicklessBatchingBolt):
    secs_between_batches = 0.05


class Raises(Bolt):
    def process(self, tup):
        self.emit([str(12 // (tup.values.n - 1))])


class Survives(Raises):
    exit_on_exception = False


class Counts(Bolt):
    seen = 0

    def process(self, tup):
        self.seen += 1
        self.emit(["%d:%d" % (self.task_id, self.seen)])


class Spawns(Plain):
    """Has a child of its own. Both hold a shared lock on the file `alive`."""

    def initialize(self, conf, context):
        alive = os.open("alive", os.O_RDONLY | os.O_CREAT)
        fcntl.flock(alive, fcntl.LOCK_SH)
        subprocess.Popen(["sleep", "600"], pass_fds=[alive])


globals()[sys.argv[1]]().run()

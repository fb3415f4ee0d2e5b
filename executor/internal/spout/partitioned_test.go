package spout

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

// driver drives a partitioned executor by hand, two rows a partition.
type driver struct {
	t        *testing.T
	shelf    *shelf
	log      *checkpoint.Log
	executor *partitionedExecutor
	disk     *simfs.FS
	emitted  map[uint64]Emitted
}

func newDriver(t *testing.T, tasks int, partitions map[string][]int64) *driver {
	c := &driver{t: t, shelf: newShelf(partitions), disk: simfs.New(), emitted: map[uint64]Emitted{}}
	c.restart(tasks)
	return c
}

// restart is a kill: only the log's records are left.
func (c *driver) restart(tasks int) {
	if c.log != nil {
		if err := errors.Join(c.log.Store().AwaitCompaction(), c.log.Store().Close()); err != nil {
			c.t.Fatal(err)
		}
	}
	metadata := checkpoint.NewMetadata()
	s, err := store.Open(c.disk, "state", store.Options{Replay: func(record store.Record) (err error) {
		for _, section := range record {
			err = errors.Join(err, metadata.Apply(section))
		}
		return err
	}})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = s.Close() })
	c.log = checkpoint.NewLog(s, metadata)
	c.executor = newPartitionedExecutor(c.shelf, plugins.SpoutEnv{Name: "in"}, tasks, c.log)
	if err := c.executor.Open(c.t.Context()); err != nil {
		c.t.Fatal(err)
	}
	c.fail()
}

func (c *driver) fail() { c.executor.Rewind(c.log.Spout("in")) }

// emit describes a txid's tuples as "partition@task:rows".
func (c *driver) emit(txid uint64) string {
	c.t.Helper()
	s, err := c.executor.Emit(c.t.Context(), txid, plugins.Limit{Bytes: 1 << 20, Rows: 2})
	if err != nil {
		c.t.Fatal(err)
	}
	c.emitted[txid] = s
	var parts []string
	for _, piece := range s.Pieces {
		rows := plugintest.Rows(c.t, []plugins.Piece{piece.Piece})
		parts = append(parts, fmt.Sprintf("%s@%d:%s", piece.Partition, piece.Task, strings.Join(rows, "")))
	}
	return strings.Join(parts, " ")
}

func (c *driver) want(txid uint64, want string) {
	c.t.Helper()
	if got := c.emit(txid); got != want {
		c.t.Errorf("txid %d has %q, want %q", txid, got, want)
	}
}

func (c *driver) commit(txid uint64) {
	c.log.Append(store.Record{checkpoint.PositionsSection("in", txid, c.emitted[txid].Updates)})
	c.executor.Succeed(txid)
}

func TestPartitionedReadsANewBatchFromThePreviousOne(t *testing.T) {
	c := newDriver(t, 1, map[string][]int64{"a": upTo(1, 5)})
	c.want(1, "a@0:[1][2]")
	c.want(2, "a@0:[3][4]")
	c.commit(1)
	c.commit(2)
	c.restart(1)
	c.want(3, "a@0:[5]")
	c.want(4, "")
}

func TestPartitionedReusesATxidsMetadata(t *testing.T) {
	c := newDriver(t, 1, map[string][]int64{"b": {1}})
	c.want(1, "b@0:[1]")
	c.shelf.add("a", 7)
	c.fail()
	c.want(1, "b@0:[1]")
	if c.shelf.listings != 1 {
		t.Errorf("the partitions were asked for %d times, want once", c.shelf.listings)
	}
	c.want(2, "a@0:[7]")
}

func TestPartitionedOwnershipFollowsTheListing(t *testing.T) {
	c := newDriver(t, 2, map[string][]int64{"b": {1}, "c": {2}, "d": {3}})
	c.want(1, "b@0:[1] c@1:[2] d@0:[3]")
	c.shelf.add("a", 4)
	c.shelf.add("b", 5)
	c.want(2, "a@0:[4] b@1:[5]")
	c.restart(1)
	c.want(1, "b@0:[1] c@0:[2] d@0:[3]")
}

// replaysExactly reports whether a txid keeps its tuples although its partition has grown.
func replaysExactly(t *testing.T, interrupt func(*driver)) bool {
	c := newDriver(t, 1, map[string][]int64{"a": {1}})
	first := c.emit(1)
	c.shelf.add("a", 2, 3)
	second := c.emit(2)
	c.shelf.add("a", 4)
	interrupt(c)
	return c.emit(1) == first && c.emit(2) == second
}

func TestPartitionedReplaysExactly(t *testing.T) {
	if !replaysExactly(t, (*driver).fail) {
		t.Error("a retry gave other tuples")
	}
	if !replaysExactly(t, func(c *driver) { c.restart(1) }) {
		t.Error("a restart gave other tuples")
	}
	compactAndRestart := func(c *driver) {
		c.log.Compact(nil)
		c.restart(1)
	}
	if !replaysExactly(t, compactAndRestart) {
		t.Error("a restart from a snapshot gave other tuples")
	}
	withoutTheRule := func(c *driver) {
		c.fail()
		c.executor.batches = nil
	}
	if replaysExactly(t, withoutTheRule) {
		t.Error("the check passes without the replay rule, so it proves nothing")
	}
}

func TestPartitionedEmitsNothingBeforeALaterTxid(t *testing.T) {
	c := newDriver(t, 1, map[string][]int64{})
	c.want(1, "") // another spout of the group has input for it
	c.shelf.add("a", 1)
	c.want(2, "a@0:[1]")
	c.restart(1)
	c.want(1, "")
	if !c.emitted[1].Reserved {
		t.Error("txid 1 is not used up, so txid 2 would never come")
	}
	c.want(2, "a@0:[1]")
}

func TestPartitionedDropsRecordsAfterSuccess(t *testing.T) {
	c := newDriver(t, 1, map[string][]int64{"a": upTo(1, 6), "b": {7}})
	for txid := range uint64(3) {
		c.emit(txid + 1)
	}
	c.commit(1)
	c.commit(2)
	for _, batches := range [][]checkpoint.BatchMeta{c.executor.batches, c.log.Spout("in").Batches} {
		if len(batches) != 1 || batches[0].Txid != 3 {
			t.Errorf("the batches are %v, want only that of txid 3", batches)
		}
	}
	c.commit(3)
	delete(c.shelf.partitions, "b")
	c.emit(4)
	c.commit(4)
	if positions := c.log.Spout("in").Positions; len(positions) != 1 || string(positions["a"]) != "6" {
		t.Errorf("the positions are %q, want only a's", positions)
	}
}

func TestPartitionedReadsAnewWhenTheInputChanged(t *testing.T) {
	c := newDriver(t, 1, map[string][]int64{"a": {1}})
	c.emit(1)
	c.shelf.add("a", 2, 3)
	c.emit(2)
	c.shelf.changed = true
	c.restart(1)
	c.want(1, "a@0:[1][2]")
	c.shelf.changed = false
	c.restart(1)
	c.want(1, "a@0:[1][2]")
	c.want(2, "a@0:[3]")
}

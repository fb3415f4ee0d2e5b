// Package rows is the table of the state backend that holds, for each key, an ordered
// multiset of rows. It is what `top`, a join within forever and a sink need of an updating
// stream: any row can be withdrawn at a cost that does not depend on how many there are.
package rows

import (
	"errors"
	"sync/atomic"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

var errNeverAdded = errors.New("a row was withdrawn that had not been added; a function before this place " +
	"does not always give the same results for the same tuple")

// A table is unloaded once it has grown unread by one part in unreadShare, so loading it again each
// time costs a fixed share of the writes. Less than leastUnreadBytes is not worth a slower read.
const (
	unreadShare      = 2
	leastUnreadBytes = 4 << 20
)

// Table holds rows by key. It is a state.DiskTable. Different shards may be worked on at the same time.
type Table struct {
	state.NoTimers
	kv.Residence
	tag       byte
	shards    shards // empty unless the table is resident
	unflushed [state.Shards][][]byte
	resting   [state.Shards]int // how many more parts are logged without trying to compress them

	wasRead       atomic.Bool // since UnloadIfUnread last found it resident
	bytesWhenRead int64
}

// NewTable returns an empty table. Its tag tells its stored parts from those of other
// tables under the same name.
func NewTable(tag byte) *Table {
	t := &Table{tag: tag}
	t.Residence = kv.NewResidence(&t.shards, merger)
	return t
}

// Read calls read with a set for each of a list of keys, which are all of one shard. Only the keys
// at the given places are looked up, and the others seem empty. The sets last for the call.
func (t *Table) Read(shard int, keys *hashtable.Keys, places []uint32, read func([]Set) error) error {
	if len(places) > 0 {
		t.wasRead.Store(true)
	}
	if t.Resident() || len(places) == 0 {
		return read(t.shards[shard].find(keys, places))
	}
	return t.readStored(shard, keys, places, read)
}

// Scan visits lists that together have each key of a shard once. They are lent for the call.
func (t *Table) Scan(shard int, visit func(*hashtable.Keys) error) error {
	if !t.Resident() {
		return t.scanStored(shard, visit)
	}
	var keys hashtable.Keys
	keys.Take(t.shards[shard].keys.Keys(), t.shards[shard].liveIDs())
	return visit(&keys)
}

// Merge applies changes to a shard. Their bytes are logged as they are, so they must last for the batch.
func (t *Table) Merge(b state.Batch, shard int, c *Changes) error {
	if !t.Resident() { // an addition needs no read
		err := t.Read(shard, c.Keys, c.keysWithWithdrawals(), func(sets []Set) error { return checkWithdrawals(c, sets) })
		if err != nil {
			return err
		}
	}
	return t.write(b, shard, c)
}

// Update reads all of a list of keys, and merges the changes to them that decide returns.
func (t *Table) Update(b state.Batch, shard int, keys *hashtable.Keys, decide func([]Set) (*Changes, error)) error {
	var c *Changes
	err := t.Read(shard, keys, tuple.Sequence(keys.Len()), func(sets []Set) (err error) {
		c, err = decide(sets)
		if err != nil || t.Resident() {
			return err
		}
		return checkWithdrawals(c, sets)
	})
	if err != nil {
		return err
	}
	return t.write(b, shard, c)
}

func (t *Table) write(b state.Batch, shard int, c *Changes) error {
	if c.Len() == 0 {
		return nil
	}
	kv.Header{Tag: t.tag, Shard: shard}.Put(c.part)
	if b.Logged || !t.Resident() {
		t.unflushed[shard] = append(t.unflushed[shard], t.loggedForm(b, shard, c))
	}
	if !t.Resident() {
		t.Stored.Add(shard, c.part)
		return nil
	}
	return t.shards[shard].merge(c.Keys, c.part[c.values:], !c.mayWithdraw)
}

// UnloadIfUnread drops from memory a table that has grown by much since it was last read. Writes then
// only go to the log, until reads make LoadIfWorthwhile load it again. It is called after that, and
// before the batch's changes.
func (t *Table) UnloadIfUnread(b state.Batch) {
	if !t.Resident() || t.Disk() == nil || !b.Logged || b.Recomputes {
		return
	}
	size := t.EstimateBytes()
	if t.wasRead.Swap(false) {
		t.bytesWhenRead = size
	}
	if size-t.bytesWhenRead > max(t.bytesWhenRead/unreadShare, leastUnreadBytes) {
		t.Unload()
	}
}

// Clear removes every row.
func (t *Table) Clear(b state.Batch) {
	t.shards.Drop()
	t.Stored, t.unflushed = nil, [state.Shards][][]byte{}
	if b.Logged {
		header := kv.Header{Tag: t.tag, Shard: store.EveryShard, Clears: true}
		t.unflushed[0] = [][]byte{kv.StartPart(header, new(hashtable.Keys), 0)}
	}
}

// Package upsert keeps the current rows of a table whose changes a spout reads, and
// works out what each batch of changes withdraws and adds.
package upsert

import (
	"bytes"
	"cmp"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Table holds a row for each key. It is a state.Table.
type Table struct {
	state.NoTimers
	schema tuple.Schema
	shards [state.Shards]shard

	// deleted is the row of the last linked Delete, if it had one, and link is that change's.
	deleted          *tuple.Chunk
	link             []byte
	isDeletedChanged bool // since the last Flush
}

// Unresolved is a change that left a value as it was, where the table had no value. Its row is hidden.
type Unresolved struct {
	Where  string // as the spout gave it, if it did
	Field  int
	Record string // the row, as a JSON object

	log, order int
}

// NewTable returns an empty table of rows with these fields.
func NewTable(schema tuple.Schema) *Table {
	t := &Table{schema: schema, deleted: tuple.NewChunk(schema)}
	for i := range t.shards {
		t.shards[i].schema, t.shards[i].rows = schema, tuple.NewChunk(schema)
	}
	return t
}

// Apply makes the changes of the logs, in order, and uses the logs up. It gives eachShard
// the work that can be done in parallel. The changes that lacked a value are returned in order.
func (t *Table) Apply(logs []*Log, batch state.Batch, eachShard func(work func(shard int) error) error) ([]Unresolved, error) {
	for i := range t.shards {
		t.shards[i].begin()
	}
	for i, l := range logs {
		for _, h := range l.allHandovers() {
			t.handOver(logs[:i+1], h)
		}
	}
	err := eachShard(func(shard int) error {
		s := &t.shards[shard]
		s.advance(logs, shard, -1)
		s.findChanges()
		if batch.Logged && len(s.changed) > 0 {
			s.unflushed = s.encode(shard, s.changed)
		}
		return nil
	})
	var unresolved []Unresolved
	for i := range t.shards {
		unresolved = append(unresolved, t.shards[i].unresolved...)
	}
	slices.SortFunc(unresolved, func(a, b Unresolved) int { return cmp.Or(a.log-b.log, a.order-b.order) })
	return unresolved, err
}

// handOver makes one half of a change of key, which is in the last of the logs.
func (t *Table) handOver(logs []*Log, h handover) {
	s, log := &t.shards[h.shard], &logs[len(logs)-1].shards[h.shard]
	s.advance(logs, h.shard, h.change)
	isLinked := bytes.Equal(t.link, h.link)
	if log.kinds[h.change] != plugins.Delete {
		if isLinked && t.deleted.Len > 0 {
			s.inherited = t.deleted
		}
		s.advance(logs, h.shard, h.change+1)
		s.inherited = nil
		return
	}
	row := s.rowOf[s.ids[h.change]]
	if row == none && isLinked && h.link != nil && !h.followsOther {
		return // the Delete came twice
	}
	t.deleted.Reset()
	if row != none {
		t.deleted.AppendRows(s.rows, []uint32{row})
	}
	t.link, t.isDeletedChanged = h.link, true
}

// Changes returns the net change that the last Apply made to a shard, as places in
// rows. They are valid until the next.
func (t *Table) Changes(shard int) (rows *tuple.Chunk, withdrawn, added []uint32) {
	s := &t.shards[shard]
	return s.rows, s.withdrawn, s.added
}

// Current returns a shard's current rows, as places in rows. They are valid until the next Apply.
func (t *Table) Current(shard int) (rows *tuple.Chunk, current []uint32) {
	s := &t.shards[shard]
	return s.rows, slices.DeleteFunc(slices.Clone(s.rowOf), func(row uint32) bool { return !s.isVisible(row) })
}

// Package upsert keeps the current rows of a table whose changes a spout reads, and
// works out what each batch of changes withdraws and adds.
package upsert

import (
	"bytes"
	"cmp"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Table holds a row for each key. It is a state.DiskTable.
type Table struct {
	state.NoTimers
	kv.Residence
	schema tuple.Schema
	shards shards
	spool  *Spool // of the last Apply
	commit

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
	t.Residence = kv.NewResidence(&t.shards, merger)
	for i := range t.shards {
		t.shards[i].schema, t.shards[i].number = schema, i
	}
	t.shards.Drop()
	return t
}

// Apply makes the changes of the logs, in order, and uses the logs up. They share the spool, which
// must not be reset before Flush. It gives eachShard the work that can be done in parallel. The
// changes that lacked a value are returned in order.
func (t *Table) Apply(logs []*Log, spool *Spool, batch state.Batch, eachShard func(work func(shard int) error) error) ([]Unresolved, error) {
	if batch.Recomputes || slices.ContainsFunc(logs, func(l *Log) bool { return l.count > 0 }) {
		if err := t.settle(); err != nil {
			return nil, err
		}
		if err := t.LoadIfWorthwhile(batch.Spare); err != nil {
			return nil, err
		}
	}
	isLarge := batch.Logged && t.Disk() != nil && slices.ContainsFunc(logs, func(l *Log) bool { return l.isSealed })
	wasEmpty := isLarge && t.isEmpty()
	if isLarge {
		t.Unload()
	}
	t.spool = spool
	for i := range t.shards {
		t.shards[i].begin(t.Stored)
	}
	work := func(shard int) error { return t.shards[shard].apply(logs, spool, batch.Logged, isLarge) }
	if wasEmpty && isSnapshot(logs) {
		work = func(shard int) error { return t.shards[shard].adopt(logs, spool) }
	}
	if err := t.handOverAll(logs); err != nil {
		return nil, err
	}
	if err := eachShard(work); err != nil {
		return nil, err
	}
	var unresolved []Unresolved
	for i := range t.shards {
		unresolved = append(unresolved, t.shards[i].unresolved...)
	}
	slices.SortFunc(unresolved, func(a, b Unresolved) int { return cmp.Or(a.log-b.log, a.order-b.order) })
	// After an edit, the store may take this table for the old one until the batch's record says otherwise.
	if isLarge && spool.hasOverflowed() && !batch.Recomputes {
		return unresolved, t.stageParts(wasEmpty)
	}
	if err := t.keepParts(); err != nil || !wasEmpty {
		return unresolved, err
	}
	return unresolved, t.Stored.KeepFirstParts()
}

func (t *Table) isEmpty() bool {
	for i := range t.shards {
		if slices.ContainsFunc(t.shards[i].rowOf, func(row uint32) bool { return row != none }) {
			return false
		}
	}
	return t.Resident()
}

// isSnapshot reports whether the logs only set distinct keys, perhaps after a Truncate.
func isSnapshot(logs []*Log) bool {
	hasOthers := false
	for _, l := range logs {
		if l.mayRepeat || l.truncates && hasOthers {
			return false
		}
		hasOthers = hasOthers || l.hasOthers
	}
	return true
}

func (t *Table) handOverAll(logs []*Log) error {
	for i, l := range logs {
		for _, h := range l.allHandovers() {
			if err := t.handOver(logs[:i+1], h); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver makes one half of a change of key, which is in the last of the logs.
func (t *Table) handOver(logs []*Log, h handover) error {
	s, log := &t.shards[h.shard], &logs[len(logs)-1].shards[h.shard]
	if err := s.advance(logs, h.change); err != nil {
		return err
	}
	isLinked := bytes.Equal(t.link, h.link)
	if log.kinds[h.change] != plugins.Delete {
		if isLinked && t.deleted.Len > 0 {
			s.inherited = t.deleted
		}
		s.run(log, h.change+1)
		s.inherited = nil
		return nil
	}
	row := s.rowOf[s.ids[h.change]]
	if row == none && isLinked && h.link != nil && !h.followsOther {
		return nil // the Delete came twice
	}
	t.deleted.Reset()
	if row != none {
		t.deleted.AppendRows(s.rows, []uint32{row})
	}
	t.link, t.isDeletedChanged = h.link, true
	return nil
}

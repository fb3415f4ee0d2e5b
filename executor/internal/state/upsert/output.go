package upsert

import (
	"slices"

	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Visit is given some places in rows, which are lent for the call, and 1 if they are added or -1 if withdrawn.
type Visit func(rows *tuple.Chunk, places []uint32, weight int64) error

// ChangeCount returns about how many rows EachChange gives.
func (t *Table) ChangeCount(shard int) int {
	s := &t.shards[shard]
	count := len(s.withdrawn) + len(s.added)
	for _, blobs := range [][]blob{s.spooledWithdrawn, s.spooledAdded, s.addedParts()} {
		for _, b := range blobs {
			count += b.rows
		}
	}
	return count
}

func (s *shard) addedParts() []blob {
	if s.addsParts {
		return s.parts
	}
	return nil
}

// EachChange visits the net change that Apply made to a shard, withdrawals first. It is called before Flush.
func (t *Table) EachChange(shard int, visit Visit) error {
	s := &t.shards[shard]
	if err := t.eachSpooled(s.spooledWithdrawn, false, -1, visit); err != nil {
		return err
	}
	if err := visit(s.rows, s.withdrawn, -1); err != nil {
		return err
	}
	if err := visit(s.rows, s.added, 1); err != nil {
		return err
	}
	if s.addsParts {
		return t.eachSpooled(s.parts, true, 1, visit)
	}
	return t.eachSpooled(s.spooledAdded, false, 1, visit)
}

// eachSpooled visits the visible rows of blobs, which are parts or else only their values.
func (t *Table) eachSpooled(blobs []blob, areParts bool, weight int64, visit Visit) error {
	if len(blobs) == 0 {
		return nil
	}
	out := rowVisitor{tuple.NewChunk(t.schema), weight, visit}
	for _, b := range blobs {
		values, err := t.spool.get(b)
		if err == nil && areParts {
			values, err = kv.ValuesOf(values)
		}
		for len(values) > 0 && err == nil {
			var value []byte
			value, values, _ = kv.CutValue(values) // an empty value fails to decode
			err = out.add(value)
		}
		if err != nil {
			return err
		}
	}
	return out.flush()
}

// EachCurrent visits all the rows that Apply left in a shard, as additions. It is called before Flush.
func (t *Table) EachCurrent(shard int, visit Visit) error {
	s := &t.shards[shard]
	if t.Resident() {
		return visit(s.rows, slices.DeleteFunc(slices.Clone(s.rowOf), func(row uint32) bool { return !s.isVisible(row) }), 1)
	}
	out := rowVisitor{tuple.NewChunk(t.schema), 1, visit}
	if err := scanRows(t.Stored, shard, func(_ *hashtable.Keys, _ uint32, value kv.Value) error { return out.add(value.Data) }); err != nil {
		return err
	}
	return out.flush()
}

// Scan lends visit all the rows, outside any batch.
func (t *Table) Scan(visit func(*tuple.Chunk) error) error {
	if err := t.settle(); err != nil {
		return err
	}
	picked := tuple.NewChunk(t.schema)
	pick := func(rows *tuple.Chunk, places []uint32, _ int64) error {
		picked.Reset()
		picked.AppendRows(rows, places)
		return visit(picked)
	}
	for shard := range t.shards {
		if err := t.EachCurrent(shard, pick); err != nil {
			return err
		}
	}
	return nil
}

// rowVisitor decodes values, and visits their rows a chunk at a time.
type rowVisitor struct {
	rows   *tuple.Chunk
	weight int64
	visit  Visit
}

func (v *rowVisitor) add(value []byte) error {
	if kindOf(value) == plugins.Hide {
		return nil
	}
	if _, err := decodeValue(v.rows, value); err != nil || v.rows.Len < tuple.ChunkRows {
		return err
	}
	return v.flush()
}

func (v *rowVisitor) flush() error {
	defer v.rows.Reset()
	return v.visit(v.rows, tuple.Sequence(v.rows.Len), v.weight)
}

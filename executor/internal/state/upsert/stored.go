package upsert

// A part sets or removes some keys of one shard. uvarint is that of encoding/binary.
//
//	byte     the shard
//	uvarint  n
//	n bytes  for each key, the plugins.ChangeKind: 0 a row, 1 none, 3 a hidden row
//	keys     n strings (tuple.Vector.Encode)
//	rows     each field's values in turn, for the keys that have a row
//
// One other part holds the row of the last linked Delete:
//
//	byte     0x40
//	uvarint  the length of the link, then its bytes
//	byte     1 if there is a row, else 0
//	row      each field's value, if there is one

import (
	"encoding/binary"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const deletedTag = 0x40

func (s *shard) encode(shard int, keys []uint32) []byte {
	part := make([]byte, 0, s.size()/len(s.rowOf)*len(keys))
	part = binary.AppendUvarint(append(part, byte(shard)), uint64(len(keys)))
	rows := make([]uint32, 0, len(keys))
	for _, key := range keys {
		kind, row := plugins.Upsert, s.rowOf[key]
		switch {
		case row == none:
			kind = plugins.Delete
		case s.isHidden[row]:
			kind = plugins.Hide
		}
		if part = append(part, byte(kind)); row != none {
			rows = append(rows, row)
		}
	}
	texts := &tuple.Vector{Type: tuple.String, Spans: make([]tuple.Span, 0, len(keys)), Bytes: make([]byte, 0, 8*len(keys))}
	_ = s.keys.Keys().Values([]*tuple.Vector{texts}, keys) // only a key of several columns can be malformed
	part = texts.Encode(part)
	for _, column := range s.rows.Columns {
		view := tuple.NewVector(column.Type)
		view.View(column, rows)
		part = view.Encode(part)
	}
	return part
}

func (t *Table) encodeDeleted() []byte {
	part := append(binary.AppendUvarint([]byte{deletedTag}, uint64(len(t.link))), t.link...)
	part = append(part, byte(t.deleted.Len))
	for _, column := range t.deleted.Columns {
		part = column.Encode(part)
	}
	return part
}

// Flush implements state.Table.
func (t *Table) Flush(log *state.Changelog) {
	for i := range t.shards {
		if log != nil {
			log.Add(t.shards[i].unflushed)
		}
		t.shards[i].unflushed = nil
	}
	if log != nil && t.isDeletedChanged {
		log.Add(t.encodeDeleted())
	}
	t.isDeletedChanged = false
}

// Snapshot implements state.Table.
func (t *Table) Snapshot() (parts [][]byte) {
	for i := range t.shards {
		if keys := t.shards[i].liveKeys(); len(keys) > 0 {
			parts = append(parts, t.shards[i].encode(i, keys))
		}
	}
	if t.deleted.Len > 0 {
		parts = append(parts, t.encodeDeleted())
	}
	return parts
}

// EstimateBytes implements state.Table.
func (t *Table) EstimateBytes() (size int64) {
	for i := range t.shards {
		s := &t.shards[i]
		size += int64(s.size()) * int64(max(0, s.rows.Len-s.deadRows)) / int64(max(1, s.rows.Len))
	}
	return size
}

// Load implements state.Table.
func (t *Table) Load(part []byte) error {
	in := &state.Reader{Rest: part}
	tag := int(in.Byte())
	if tag == deletedTag {
		t.link = []byte(in.Text())
		t.deleted.Reset()
		decodeRows(in, t.deleted, int(in.Index(2)))
		return in.End()
	}
	in.Require(tag < state.Shards)
	log, rows := &shardLog{keys: tuple.NewVector(tuple.String), rows: tuple.NewChunk(t.schema)}, 0
	for range in.Length() {
		kind := plugins.ChangeKind(in.Byte())
		in.Require(hasRow(kind) || kind == plugins.Delete)
		if log.kinds = append(log.kinds, kind); hasRow(kind) {
			rows++
		}
	}
	in.Decode(log.keys, len(log.kinds))
	decodeRows(in, log.rows, rows)
	if err := in.End(); err != nil {
		return err
	}
	s := &t.shards[tag]
	s.begin()
	s.open(log)
	s.run(log, len(log.kinds))
	for _, touched := range s.touched {
		s.isTouched[touched.key] = false
	}
	s.begin()
	return nil
}

func decodeRows(in *state.Reader, rows *tuple.Chunk, n int) {
	rows.Len = n
	for _, column := range rows.Columns {
		in.Decode(column, n)
	}
}

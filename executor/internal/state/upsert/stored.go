package upsert

// Parts and runs are those of package kv, with the tag 0. A key's newest value holds:
//
//	byte  the plugins.ChangeKind: 0 a row, 1 none, 3 a hidden row
//	row   each field's value, if there is a row (tuple.Vector.EncodeValue)
//
// One more shard has what the table knows of itself. Its key "deleted" has the row of the last
// linked Delete:
//
//	byte     0
//	uvarint  the length of the link, then its bytes
//	byte     1 if there is a row, else 0
//	row      each field's value, if there is one

import (
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// The shards that follow those of the rows.
const (
	headerShard = state.Shards + iota
	stagingShard
	shardCount
)

var deletedKey = keyOf([]byte("deleted"))

// partKeys bounds a part, which a fold must hold whole.
const partKeys = 1 << 12

var merger = kv.Merger{ShardCount: shardCount, NewCombine: func() kv.Combine { return keepNewest }}

func keepNewest(dst []byte, values []kv.Value, bottom bool, _ *sstable.Writer) ([]byte, error) {
	newest := values[len(values)-1].Data
	if bottom && kindOf(newest) == plugins.Delete {
		return dst, nil
	}
	return append(dst, newest...), nil
}

// kindOf gives a kind that no change has for a value that is empty.
func kindOf(value []byte) plugins.ChangeKind {
	if len(value) == 0 {
		return plugins.Hide + 1
	}
	return plugins.ChangeKind(value[0])
}

// appendValue appends a key's value with its length. The row counts only if the kind has one.
func appendValue(dst []byte, kind plugins.ChangeKind, rows *tuple.Chunk, row uint32) []byte {
	dst, start := kv.StartValue(dst)
	dst = append(dst, byte(kind))
	if hasRow(kind) {
		for _, column := range rows.Columns {
			dst = column.EncodeValue(dst, int(row))
		}
	}
	return kv.EndValue(dst, start)
}

// decodeValue adds to rows that of a value, if it has one.
func decodeValue(rows *tuple.Chunk, value []byte) (kind plugins.ChangeKind, err error) {
	kind = kindOf(value)
	if kind > plugins.Hide {
		return kind, tuple.ErrMalformed
	}
	rest := value[1:]
	if hasRow(kind) {
		rows.Len++
		for i := 0; i < len(rows.Columns) && err == nil; i++ {
			rest, err = rows.Columns[i].DecodeValue(rest)
		}
	}
	if err == nil && len(rest) > 0 {
		err = tuple.ErrMalformed
	}
	return kind, err
}

// seal moves the changes to the spool.
func (s *shardLog) seal(shard int, spool *Spool) error {
	if len(s.kinds) == 0 {
		return nil
	}
	s.scratch = s.scratch[:0]
	var row uint32
	for _, kind := range s.kinds {
		s.scratch = appendValue(s.scratch, kind, s.rows, row)
		if hasRow(kind) {
			row++
		}
	}
	b, err := spool.put(append(kv.StartPart(kv.Header{Shard: shard}, &s.keys, len(s.scratch)), s.scratch...), len(s.kinds))
	s.sealed, s.sealedChanges = append(s.sealed, b), s.len()
	s.dropUnsealed()
	return err
}

// unseal puts the sealed changes back, before the others.
func (s *shardLog) unseal(schema tuple.Schema, spool *Spool) error {
	if len(s.sealed) == 0 {
		return nil
	}
	whole := shardLog{rows: tuple.NewChunk(schema), patches: s.patches}
	for _, b := range s.sealed {
		part, err := spool.get(b)
		if err != nil {
			return err
		}
		if _, err := whole.addPart(part); err != nil {
			return err
		}
	}
	if len(s.kinds) > 0 {
		whole.keys.Take(&s.keys, tuple.Sequence(len(s.kinds)))
		whole.rows.AppendRows(s.rows, tuple.Sequence(s.rows.Len))
	}
	whole.kinds = append(whole.kinds, s.kinds...)
	*s = whole
	return nil
}

func (s *shardLog) addPart(part []byte) (kv.Header, error) {
	var entries kv.Entries
	header, err := entries.AddPart(part)
	for i := 0; i < len(entries.Values) && err == nil; i++ {
		err = s.addValue(&entries.Keys, uint32(i), entries.Values[i])
	}
	return header, err
}

func (s *shardLog) addValue(keys *hashtable.Keys, key uint32, value []byte) error {
	kind, err := decodeValue(s.rows, value)
	s.keys.Take(keys, []uint32{key})
	s.kinds = append(s.kinds, kind)
	return err
}

// encode returns a part that gives some keys their rows.
func (s *shard) encode(keys []uint32) []byte {
	var list hashtable.Keys
	list.Take(s.keys.Keys(), keys)
	part := kv.StartPart(kv.Header{Shard: s.number}, &list, sizeOf(s.rows)/max(s.rows.Len, 1)*len(keys))
	for _, key := range keys {
		kind, row := plugins.Upsert, s.rowOf[key]
		switch {
		case row == none:
			kind = plugins.Delete
		case s.isHidden[row]:
			kind = plugins.Hide
		}
		part = appendValue(part, kind, s.rows, row)
	}
	return part
}

// clearingPart returns a part that empties a shard.
func clearingPart(shard int) []byte {
	return kv.StartPart(kv.Header{Shard: shard, Clears: true}, new(hashtable.Keys), 0)
}

// singlePart returns a part that sets one key to the kind Upsert, followed by data.
func singlePart(shard int, key *hashtable.Keys, data []byte) []byte {
	part, start := kv.StartValue(kv.StartPart(kv.Header{Shard: shard}, key, len(data)+binary.MaxVarintLen32))
	return kv.EndValue(append(append(part, byte(plugins.Upsert)), data...), start)
}

func (t *Table) encodeDeleted() []byte {
	data := append(binary.AppendUvarint(nil, uint64(len(t.link))), t.link...)
	data = append(data, byte(t.deleted.Len))
	for _, column := range t.deleted.Columns {
		data = column.Encode(data)
	}
	return singlePart(headerShard, deletedKey, data)
}

func (t *Table) decodeDeleted(value []byte) error {
	in := &state.Reader{Rest: value}
	in.Require(in.Byte() == byte(plugins.Upsert))
	t.link = []byte(in.Text())
	t.deleted.Reset()
	t.deleted.Len = int(in.Index(2))
	for _, column := range t.deleted.Columns {
		in.Decode(column, t.deleted.Len)
	}
	return in.End()
}

// Flush implements state.Table.
func (t *Table) Flush(log *state.Changelog) {
	if log != nil {
		for _, part := range t.unflushed {
			log.Add(part)
		}
		if t.isDeletedChanged {
			log.Add(t.encodeDeleted())
		}
	}
	t.unflushed, t.isDeletedChanged, t.spool = nil, false, nil
	for i := range t.shards {
		t.shards[i].begin(nil)
	}
	if !t.Resident() {
		t.shards.Drop()
		t.Stored.EndBatch()
	}
}

// Snapshot implements state.Table.
func (t *Table) Snapshot() (parts [][]byte) {
	for i := range t.shards {
		for keys := range slices.Chunk(t.shards[i].liveKeys(), partKeys) {
			parts = append(parts, t.shards[i].encode(keys))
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

// Load implements state.Table, for a table that is resident, and parts that such a table made.
func (t *Table) Load(part []byte) error {
	var entries kv.Entries
	header, err := entries.AddPart(part)
	switch {
	case err != nil:
		return err
	case header.Shard == headerShard && len(entries.Values) == 1:
		return t.decodeDeleted(entries.Values[0])
	case header.Clears || header.Shard >= state.Shards:
		return tuple.ErrMalformed
	}
	log := &shardLog{rows: tuple.NewChunk(t.schema)}
	if _, err := log.addPart(part); err != nil {
		return err
	}
	return t.shards[header.Shard].load(log)
}

// load makes changes outside a batch, and empties the log.
func (s *shard) load(log *shardLog) error {
	s.begin(nil)
	err := s.open(log)
	s.run(log, len(log.kinds))
	for _, touched := range s.touched {
		s.isTouched[touched.key] = false
	}
	s.begin(nil)
	log.reset()
	return err
}

// Restore implements state.DiskTable.
func (t *Table) Restore(disk store.Disk) error {
	err := kv.NewStored(disk, merger).Scan(headerShard, func(keys *hashtable.Keys, key uint32, values []kv.Value) error {
		newest := values[len(values)-1]
		if keys.Hash(int(key)) == deletedKey.Hash(0) {
			return newest.Run.Damaged(t.decodeDeleted(newest.Data))
		}
		return newest.Run.Damaged(t.decodeStage(newest.Data))
	})
	if err != nil {
		return err
	}
	if err := t.Residence.Restore(disk); err != nil {
		return err
	}
	if t.stage != settled {
		t.Unload()
	}
	return nil
}

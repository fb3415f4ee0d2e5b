package upsert

// A batch is one record, which must fit in memory. The parts of a larger one are stored ahead of
// it, in records of their own, and count only once the batch's record has changed the table's
// stage. That is the key "stage" of the header shard, whose value is 0 and then the stage.

import (
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

type stage byte

const (
	settled stage = iota
	// loading is the stage of an empty table while a batch's parts are stored in place. They are all void.
	loading
	// While a table that has rows is preparing, a batch's parts are stored as the values of the staging
	// shard, where they are void. Once it is confirmed, they must be copied from there before any read.
	preparing
	confirmed
)

var stageKey = keyOf([]byte("stage"))

// recordBytes is about the most that one record ahead of a batch holds.
const recordBytes = 2 << 20

// commit is what a table has to store.
type commit struct {
	unflushed [][]byte
	stage     stage
	// hasLongTail is set if the log has more of the table than a memtable should hold.
	hasLongTail bool
}

func (s stage) part() []byte { return singlePart(headerShard, stageKey, []byte{byte(s)}) }

func (c *commit) decodeStage(value []byte) error {
	if len(value) != 2 || stage(value[1]) > confirmed {
		return tuple.ErrMalformed
	}
	c.stage = stage(value[1])
	return nil
}

// keepParts leaves the batch's parts for Flush.
func (t *Table) keepParts() error {
	for i := range t.shards {
		for _, b := range t.shards[i].parts {
			part, err := t.spool.get(b)
			if err != nil {
				return err
			}
			t.unflushed = append(t.unflushed, part)
			if !t.Resident() {
				t.Stored.Add(i, part)
			}
		}
	}
	return nil
}

// stageParts stores the batch's parts ahead of it, and leaves for Flush what makes them count.
func (t *Table) stageParts(wasEmpty bool) error {
	during, after := preparing, confirmed
	if wasEmpty {
		during, after = loading, settled
	}
	out := recordWriter{disk: t.Disk(), parts: [][]byte{during.part()}}
	var number uint64
	for i := range t.shards {
		for _, b := range t.shards[i].parts {
			part, err := t.spool.get(b)
			switch {
			case err != nil:
			case wasEmpty:
				err = out.add(part)
			case b.rows == 0: // it empties its shard, so it must come before the others
				t.unflushed = append(t.unflushed, part)
			default:
				number++
				err = out.add(singlePart(stagingShard, keyOf(binary.AppendUvarint(nil, number)), part))
			}
			if err != nil {
				return err
			}
		}
	}
	t.unflushed, t.stage, t.hasLongTail = append(t.unflushed, after.part()), after, true
	return out.flush()
}

// settle finishes what an earlier batch staged, or undoes it if that batch was never committed.
// It may be cut short and begun again.
func (t *Table) settle() error {
	if t.stage == settled && !t.hasLongTail {
		return nil
	}
	out := recordWriter{disk: t.Disk()}
	switch t.stage {
	case loading:
		for shard := range t.shards {
			out.parts = append(out.parts, clearingPart(shard))
		}
	case confirmed:
		if err := t.copyStaged(&out); err != nil {
			return err
		}
	}
	if t.stage != settled {
		out.parts = append(out.parts, clearingPart(stagingShard), settled.part())
	}
	if err := out.flush(); err != nil {
		return err
	}
	t.Unload()
	if t.stage == loading {
		t.Stored = nil // it is empty
	}
	t.stage, t.hasLongTail = settled, false
	return t.Disk().Fold()
}

func (t *Table) copyStaged(out *recordWriter) error {
	if err := t.Disk().Fold(); err != nil {
		return err
	}
	return kv.NewStored(t.Disk(), merger).Scan(stagingShard, func(_ *hashtable.Keys, _ uint32, values []kv.Value) error {
		newest := values[len(values)-1]
		if len(newest.Data) == 0 {
			return newest.Run.Damaged(tuple.ErrMalformed)
		}
		return out.add(slices.Clone(newest.Data[1:]))
	})
}

// recordWriter stores parts outside any batch.
type recordWriter struct {
	disk  store.Disk
	parts [][]byte
	bytes int
}

func (w *recordWriter) add(part []byte) error {
	w.parts, w.bytes = append(w.parts, part), w.bytes+len(part)
	if w.bytes < recordBytes {
		return nil
	}
	return w.flush()
}

func (w *recordWriter) flush() error {
	parts := w.parts
	w.parts, w.bytes = nil, 0
	if len(parts) == 0 {
		return nil
	}
	return w.disk.Append(parts)
}

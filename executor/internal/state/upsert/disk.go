package upsert

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// shards is a table in memory. It implements kv.Contents.
type shards [state.Shards]shard

func (all *shards) Drop() {
	for i := range all {
		all[i].drop()
	}
}

func (all *shards) MemoryBytes() (size int64) {
	for i := range all {
		s := &all[i]
		if s.keys.Len() == 0 {
			continue
		}
		size += int64(s.keys.MemoryBytes() + 4*cap(s.rowOf) + cap(s.isTouched) + cap(s.isHidden))
		for _, column := range s.rows.Columns {
			size += int64(column.MemoryBytes())
		}
	}
	return size
}

func (all *shards) Fill(from *kv.Stored) error {
	for i := range all {
		s := &all[i]
		log := &shardLog{rows: tuple.NewChunk(s.schema)}
		err := scanRows(from, i, func(keys *hashtable.Keys, key uint32, value kv.Value) error {
			return value.Run.Damaged(log.addValue(keys, key, value.Data))
		})
		if err == nil {
			err = s.load(log)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanRows visits each key of a shard that has a row, hidden or not.
func scanRows(from *kv.Stored, shard int, visit func(keys *hashtable.Keys, key uint32, value kv.Value) error) error {
	return from.Scan(shard, func(keys *hashtable.Keys, key uint32, values []kv.Value) error {
		newest := values[len(values)-1]
		if kindOf(newest.Data) == plugins.Delete {
			return nil
		}
		return visit(keys, key, newest)
	})
}

// fetch gives keys that are new to the shard the rows that they had before the batch.
func (s *shard) fetch(keys []uint32) error {
	return s.stored.Read(s.number, len(keys), func(runs []*sstable.Run) error {
		return kv.Find(runs, s.keys.Keys(), keys, true, func(key uint32, value kv.Value) error {
			kind, err := decodeValue(s.rows, value.Data)
			if err != nil || !hasRow(kind) {
				return err
			}
			s.rowOf[key], s.isHidden = uint32(s.rows.Len-1), append(s.isHidden, kind == plugins.Hide)
			if s.truncated {
				s.set(key, none)
			}
			return nil
		})
	})
}

// apply makes the rest of a batch's changes. If the batch is large, the result goes to the spool
// and the rows are dropped, so that only the shards under way are in memory.
func (s *shard) apply(logs []*Log, spool *Spool, isLogged, isLarge bool) error {
	if err := s.advance(logs, -1); err != nil {
		return err
	}
	s.findChanges()
	logged := s.changed
	if s.stored != nil && s.truncated {
		logged, s.parts = s.liveKeys(), []blob{{data: clearingPart(s.number)}}
		if err := s.withdrawUnnamed(spool); err != nil {
			return err
		}
	}
	switch {
	case isLarge:
		defer s.drop()
		return s.spoolResult(logged, spool)
	case isLogged:
		for keys := range slices.Chunk(logged, partKeys) {
			s.parts = append(s.parts, blob{data: s.encode(keys)})
		}
	}
	return nil
}

func (s *shard) spoolResult(logged []uint32, spool *Spool) error {
	for keys := range slices.Chunk(logged, partKeys) {
		b, err := spool.put(s.encode(keys), len(keys))
		if err != nil {
			return err
		}
		s.parts = append(s.parts, b)
	}
	for into, rows := range map[*[]blob][]uint32{&s.spooledWithdrawn: s.withdrawn, &s.spooledAdded: s.added} {
		w := valueSpooler{spool: spool, into: into}
		for _, row := range rows {
			w.values = appendValue(w.values, plugins.Upsert, s.rows, row)
			w.count()
		}
		if err := w.finish(); err != nil {
			return err
		}
	}
	return nil
}

// withdrawUnnamed withdraws the stored rows that a Truncate took, of keys that the batch does not name.
func (s *shard) withdrawUnnamed(spool *Spool) error {
	w, id := valueSpooler{spool: spool, into: &s.spooledWithdrawn}, make([]uint32, 1)
	err := scanRows(s.stored, s.number, func(keys *hashtable.Keys, key uint32, value kv.Value) error {
		s.keys.Find(keys, []uint32{key}, id)
		if id[0] == hashtable.Missing && kindOf(value.Data) != plugins.Hide {
			values, start := kv.StartValue(w.values)
			w.values = kv.EndValue(append(values, value.Data...), start)
			w.count()
		}
		return w.err
	})
	if err != nil {
		return err
	}
	return w.finish()
}

// adopt takes the logs of a first load as they are. They are both its parts and the rows that it adds.
func (s *shard) adopt(logs []*Log, spool *Spool) error {
	s.addsParts = true
	for _, l := range logs {
		log := &l.shards[s.number]
		if err := log.seal(s.number, spool); err != nil {
			return err
		}
		s.parts = append(s.parts, log.sealed...)
		log.reset()
	}
	return nil
}

// valueSpooler puts values in the spool, a chunk's worth at a time.
type valueSpooler struct {
	spool  *Spool
	into   *[]blob
	values []byte
	rows   int
	err    error
}

// count takes note of a value that was appended.
func (w *valueSpooler) count() {
	w.rows++
	if w.rows == tuple.ChunkRows {
		w.err = w.finish()
	}
}

func (w *valueSpooler) finish() error {
	if w.err != nil || w.rows == 0 {
		return w.err
	}
	b, err := w.spool.put(slices.Clone(w.values), w.rows)
	*w.into, w.values, w.rows = append(*w.into, b), w.values[:0], 0
	return err
}

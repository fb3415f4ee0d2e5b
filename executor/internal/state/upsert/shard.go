package upsert

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// none is the row of a key that has been deleted.
const none = hashtable.Missing

// shard holds some of a table's keys. Rows are only appended, so that a batch copies its
// rows a column at a time and the old ones can still be withdrawn. Replaced rows are
// dropped between batches.
//
// If the table is not resident, a shard lasts for one batch, and has only that batch's keys.
type shard struct {
	schema   tuple.Schema
	number   int
	stored   *kv.Stored // nil if the table is resident
	keys     hashtable.Table
	rowOf    []uint32 // by key
	rows     *tuple.Chunk
	isHidden []bool // by row
	deadRows int    // rows and keys that compact would drop, at most
	liveSize int    // of the rows, after the last compaction

	progress
	touched   []touch
	isTouched []bool       // by key
	inherited *tuple.Chunk // the row that the next change takes unchanged values from, if not its key's own
	truncated bool         // by this batch

	// Of a batch's result, unless that is in the spool.
	changed          []uint32 // keys
	withdrawn, added []uint32 // rows
	result
}

// result is what is left of a batch's work on a shard, once its rows are dropped.
type result struct {
	unresolved []Unresolved
	parts      []blob
	// Rows that the batch withdraws and adds, as a part's values.
	spooledWithdrawn, spooledAdded []blob
	addsParts                      bool // it adds the visible rows of its parts, and does nothing else
}

// progress is how far a shard has come through the logs of a batch.
type progress struct {
	log, change, patch int
	isOpen             bool     // the log's keys and rows have been copied
	ids                []uint32 // the key of each of its changes
	row                uint32   // of its next change that has one
}

// touch is a key that the batch wrote, with the row that it had before.
type touch struct{ key, row uint32 }

func (s *shard) begin(stored *kv.Stored) {
	s.progress = progress{ids: emptied(s.ids)}
	s.touched, s.changed, s.withdrawn, s.added = emptied(s.touched), emptied(s.changed), emptied(s.withdrawn), emptied(s.added)
	s.stored, s.truncated, s.result = stored, false, result{}
}

// drop frees the keys and rows.
func (s *shard) drop() {
	if s.rows == nil || s.keys.Len() > 0 {
		*s = shard{schema: s.schema, number: s.number, rows: tuple.NewChunk(s.schema), result: s.result}
	}
}

// emptied keeps a slice's memory, unless a large batch left it.
func emptied[T any](s []T) []T {
	if cap(s) > mostKept {
		return nil
	}
	return s[:0]
}

// advance makes this shard's changes in all but the last of the logs, and in that one up
// to the given change, or to its end if that is -1.
func (s *shard) advance(logs []*Log, until int) error {
	for s.log < len(logs) {
		l := logs[s.log]
		log := &l.shards[s.number]
		if !s.isOpen {
			if err := log.unseal(s.schema, l.spool); err != nil {
				return err
			}
			if err := s.open(log); err != nil {
				return err
			}
			if l.truncates {
				s.truncate()
			}
		}
		if s.log == len(logs)-1 && until >= 0 {
			s.run(log, until)
			return nil
		}
		s.run(log, len(log.kinds))
		log.reset()
		s.progress = progress{log: s.log + 1, ids: s.ids}
	}
	return nil
}

func (s *shard) open(log *shardLog) error {
	n := len(log.kinds)
	s.isOpen = true
	if n == 0 {
		return nil
	}
	if len(s.touched) == 0 {
		s.compact()
	}
	had := s.keys.Len()
	s.ids = slices.Grow(s.ids[:0], n)[:n]
	s.keys.Intern(&log.keys, tuple.Sequence(n), s.ids)
	added := s.keys.Len() - had
	s.rowOf, s.isTouched = append(s.rowOf, slices.Repeat([]uint32{none}, added)...), append(s.isTouched, make([]bool, added)...)
	s.touched = slices.Grow(s.touched, n)
	if s.stored != nil && added > 0 {
		if err := s.fetch(tuple.Sequence(s.keys.Len())[had:]); err != nil {
			return err
		}
	}

	s.row = uint32(s.rows.Len)
	s.isHidden = append(s.isHidden, make([]bool, log.rows.Len)...)
	if s.rows.Len == 0 {
		s.rows, log.rows = log.rows, s.rows // a first load needs no copy
	} else {
		s.rows.AppendRows(log.rows, tuple.Sequence(log.rows.Len))
	}
	return nil
}

func (s *shard) truncate() {
	s.truncated = true
	for key, row := range s.rowOf {
		if row != none {
			s.set(uint32(key), none)
		}
	}
}

func (s *shard) run(log *shardLog, until int) {
	for ; s.change < until; s.change++ {
		switch key, kind := s.ids[s.change], log.kinds[s.change]; kind {
		case plugins.Truncate:
			s.truncate()
		case plugins.Delete:
			s.set(key, none)
		default:
			s.isHidden[s.row] = kind == plugins.Hide
			if s.patch < len(log.patches) && log.patches[s.patch].change == s.change {
				s.fillUnchanged(key, log.patches[s.patch])
				s.patch++
			}
			s.set(key, s.row)
			s.row++
		}
	}
}

func (s *shard) set(key, row uint32) {
	if !s.isTouched[key] {
		s.isTouched[key], s.touched = true, append(s.touched, touch{key, s.rowOf[key]})
	}
	if row == none || s.rowOf[key] != none {
		s.deadRows++
	}
	s.rowOf[key] = row
}

// fillUnchanged completes the next row. A source leaves out only large values, so a
// stored nil is not the value meant: it stands for one that could not be read.
func (s *shard) fillUnchanged(key uint32, p patch) {
	from, at, missing := s.rows, s.rowOf[key], -1
	if s.inherited != nil {
		from, at = s.inherited, 0
	}
	for _, field := range p.fields {
		column := s.rows.Columns[field]
		if at == none || from.Columns[field].IsNil(int(at)) {
			column.SetNil(int(s.row))
			missing = field
			continue
		}
		value := tuple.NewVector(column.Type) // since a vector cannot copy from itself
		value.AppendFrom(from.Columns[field], int(at))
		column.SetFrom(int(s.row), value, 0)
	}
	if missing >= 0 && !s.isHidden[s.row] {
		s.isHidden[s.row] = true
		s.unresolved = append(s.unresolved, Unresolved{
			Where: p.where, Field: missing, Record: string(s.rows.FormatObject(nil, s.schema, int(s.row))), log: s.log, order: p.order,
		})
	}
}

func (s *shard) isVisible(row uint32) bool { return row != none && !s.isHidden[row] }

// findChanges compares each key that the batch wrote with what it was before.
func (s *shard) findChanges() {
	s.changed, s.added = slices.Grow(s.changed, len(s.touched)), slices.Grow(s.added, len(s.touched))
	for _, before := range s.touched {
		after := s.rowOf[before.key]
		s.isTouched[before.key] = false
		if s.isSame(before.row, after) {
			continue
		}
		s.changed = append(s.changed, before.key)
		if s.isVisible(before.row) {
			s.withdrawn = append(s.withdrawn, before.row)
		}
		if s.isVisible(after) {
			s.added = append(s.added, after)
		}
	}
}

// isSame compares stored forms, since values that compare as equal, such as 0 and -0, can
// be told apart downstream.
func (s *shard) isSame(a, b uint32) bool {
	if a == none || b == none {
		return a == b
	}
	var x, y [64]byte
	return s.isHidden[a] == s.isHidden[b] && !slices.ContainsFunc(s.rows.Columns, func(column *tuple.Vector) bool {
		return !bytes.Equal(column.EncodeValue(x[:0], int(a)), column.EncodeValue(y[:0], int(b)))
	})
}

// size returns about the bytes of the keys and rows, the dead ones included.
func (s *shard) size() int { return 16*len(s.rowOf) + sizeOf(s.rows) }

func (s *shard) liveKeys() []uint32 {
	keys := make([]uint32, 0, len(s.rowOf))
	for key, row := range s.rowOf {
		if row != none {
			keys = append(keys, uint32(key))
		}
	}
	return keys
}

// compact drops dead rows and keys once the shard has doubled, so each byte pays a fixed share of the cost.
func (s *shard) compact() {
	const leastSize = 4 << 10
	if s.deadRows == 0 {
		s.liveSize = s.size()
	}
	if s.size() < max(2*s.liveSize, leastSize) && 2*s.deadRows <= s.rows.Len || s.deadRows == 0 {
		return
	}
	live := s.liveKeys()
	var keys hashtable.Table
	keys.Intern(s.keys.Keys(), live, make([]uint32, len(live)))
	places, isHidden := make([]uint32, len(live)), make([]bool, len(live))
	for i, key := range live {
		places[i] = s.rowOf[key]
		isHidden[i] = s.isHidden[places[i]]
	}
	rows := tuple.NewChunk(s.schema)
	rows.AppendRows(s.rows, places)
	s.keys, s.rows, s.isHidden = keys, rows, isHidden
	s.rowOf, s.isTouched = slices.Clone(tuple.Sequence(len(live))), make([]bool, len(live))
	s.deadRows, s.liveSize = 0, s.size()
}

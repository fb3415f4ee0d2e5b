package sorted

import (
	"math"
	"math/bits"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/tuple"
)

// storedRows reads the rows of a table that has spilled.
type storedRows struct {
	format
	note
	view *spill.View
}

func (f format) read(view *spill.View) (*storedRows, error) {
	n, err := decodeNote(view.Note)
	return &storedRows{f, n, view}, err
}

// scanTimes visits the live timed records from one time to another, both included.
func (s *storedRows) scanTimes(from, to int64, visit func(storedRow) error) error {
	return s.view.ScanTimes(max(from, s.least()), min(to, s.latest), func(at int64, value []byte) error {
		row, err := timedRow(at, value)
		if err != nil || at < s.floorOf(row.part) {
			return err
		}
		return visit(row)
	})
}

func (s *storedRows) earliest(from int64) (earliest int64, found bool, err error) {
	err = s.scanTimes(from, math.MaxInt64, func(row storedRow) error {
		earliest, found = row.at, true
		return spill.ErrStop
	})
	return earliest, found, err
}

// appendPrefixes appends those under which a key may have rows from one time to another.
func (s *storedRows) appendPrefixes(prefixes []uint64, hash uint64, from, to int64) []uint64 {
	from, to = max(from, s.least()), min(to, s.latest)
	for slot := from >> s.slotBits(); from <= to && slot <= to>>s.slotBits(); slot++ {
		prefixes = append(prefixes, s.slots().Prefix(slot, hash))
	}
	return prefixes
}

// between returns a visitor of hashed records that collects the live rows from one time to another.
func (s *storedRows) between(from, to int64, rows *collector) spill.Visitor {
	times := s.newTimeReader()
	return func(r spill.Record) error {
		row, err := times.read(r.Value)
		if err != nil || row.at < max(from, s.floorOf(row.part)) || row.at > to {
			return err
		}
		return rows.add(row)
	}
}

func (s *storedRows) find(prefixes []uint64, from, to int64, rows *collector) error {
	return s.view.Find(prefixes, s.between(from, to, rows))
}

// scanShard collects the rows whose keys are in one shard. It is for a table with few slots.
func (s *storedRows) scanShard(shard int, rows *collector) error {
	hashBits := 64 - bits.TrailingZeros(state.Shards)
	for _, first := range s.appendPrefixes(nil, uint64(shard)<<hashBits, math.MinInt64, math.MaxInt64) {
		if err := s.view.Scan(first, first+s.slots().Span()/state.Shards, s.between(math.MinInt64, math.MaxInt64, rows)); err != nil {
			return err
		}
	}
	return nil
}

// collector makes runs of stored rows.
type collector struct {
	layout *Layout
	rows   *tuple.Chunk
	bytes  int
	// visit, if set, takes each run as soon as it has mostRows, or is large.
	visit    func(Run) error
	mostRows int
}

// collectedBytes is the size of stored rows at which they are passed on.
const collectedBytes = 4 << 20

func (l *Layout) newCollector(visit func(Run) error) *collector {
	return &collector{layout: l, rows: tuple.NewChunk(l.Fields), visit: visit, mostRows: tuple.ChunkRows}
}

func (c *collector) add(row storedRow) error {
	in := state.Reader{Rest: row.fields}
	for _, column := range c.rows.Columns {
		in.Decode(column, 1)
	}
	c.rows.Len, c.bytes = c.rows.Len+1, c.bytes+len(row.fields)
	in.Require(in.Err == nil && !c.rows.Columns[c.layout.Time].IsNil(c.rows.Len-1))
	if err := in.End(); err != nil || c.visit == nil || !c.isFull() {
		return err
	}
	return c.flush()
}

func (c *collector) isFull() bool { return c.rows.Len >= c.mostRows || c.bytes >= collectedBytes }

func (c *collector) take() Run {
	rows := c.rows
	c.rows, c.bytes = tuple.NewChunk(c.layout.Fields), 0
	return c.layout.own(rows)
}

func (c *collector) flush() error {
	if c.rows.Len == 0 {
		return nil
	}
	return c.visit(c.take())
}

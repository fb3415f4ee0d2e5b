package sorted

import (
	"math"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state/spill"
)

// releasedRows is about how many tuples Before takes from the disk at once.
const releasedRows = 1 << 16

func (b *Buffer) stored() (*storedRows, error) {
	view, err := b.View()
	if err != nil {
		return nil, err
	}
	return format{Layout: b.layout}.read(view)
}

func (b *Buffer) setEarliest(earliest int64, found bool) {
	b.earliest = earliest
	if !found {
		b.earliest, b.latest = math.MaxInt64, math.MinInt64
	}
}

// From returns the tuples from a time on.
func (b *Buffer) From(at int64) (rows Rows, err error) {
	for _, run := range b.runs {
		_, rest := run.Split(at)
		rows.add(rest)
	}
	if from := max(at, b.earliest); !b.Resident() && from <= b.latest {
		rows.from, rows.to = from, b.latest
		rows.stored, err = b.stored()
	}
	return rows, err
}

// Before returns, as one run, the tuples before the time that it also returns. That is the
// given one, unless the tuples are on the disk and too many for one batch. Even then it returns
// twice as many as have just arrived, so as to catch up, and all that have one time.
func (b *Buffer) Before(at int64, arrived int) (run Run, reached int64, err error) {
	b.cutShort = false
	if b.Resident() || at <= b.earliest {
		return b.layout.Merge(Rows{runs: b.runs}.Before(at).runs), at, nil
	}
	stored, err := b.stored()
	if err != nil {
		return Run{}, 0, err
	}
	rows, last := b.layout.newCollector(nil), b.earliest
	rows.mostRows = releasedRows
	reached = at
	err = stored.scanTimes(b.earliest, at-1, func(row storedRow) error {
		if row.at > last && rows.isFull() && rows.rows.Len >= 2*arrived {
			reached, b.cutShort = row.at, true
			return spill.ErrStop
		}
		last = row.at
		return rows.add(row)
	})
	return rows.take(), reached, err
}

// Limit returns the given time, or an earlier one if the tuples before it are on the disk and
// would take more than so many bytes on their way out. It allows at least so many tuples, and
// all that have one time. The layout must be Scanned.
func (b *Buffer) Limit(at int64, least, bytes int) (limit int64, err error) {
	const tupleBytes = 96 // besides its fields
	if b.Resident() || at <= b.earliest {
		return at, nil
	}
	stored, err := b.stored()
	if err != nil {
		return 0, err
	}
	limit, last := at, b.earliest
	err = stored.scanTimes(b.earliest, at-1, func(row storedRow) error {
		if row.at > last && least <= 0 && bytes <= 0 {
			limit = row.at
			return spill.ErrStop
		}
		last, least, bytes = row.at, least-1, bytes-tupleBytes-len(row.fields)
		return nil
	})
	return limit, err
}

// adopt reads a view. A buffer that is new takes its bounds from there.
func (b *Buffer) adopt(view *spill.View) (*storedRows, error) {
	stored, err := format{Layout: b.layout}.read(view)
	if b.bounds == (bounds{eventtime.NewFrontier(), eventtime.Min}) {
		b.bounds = bounds{stored.frontier, stored.least()}
		b.flushed = b.bounds
	}
	return stored, err
}

// Unload implements spill.Owner.
func (b *Buffer) Unload(view *spill.View) error {
	stored, err := b.adopt(view)
	if err != nil {
		return err
	}
	b.runs, b.latest = nil, stored.latest
	earliest, found, err := stored.earliest(eventtime.Min)
	b.setEarliest(earliest, found)
	return err
}

// Reload implements spill.Owner.
func (b *Buffer) Reload(view *spill.View) error {
	stored, err := b.adopt(view)
	if err != nil {
		return err
	}
	b.runs = nil
	rows := b.layout.newCollector(func(run Run) error {
		b.runs = append(b.runs, run)
		b.mergeLatest()
		return nil
	})
	rows.mostRows = maxMergedRows
	if b.layout.Scanned {
		err = stored.scanTimes(math.MinInt64, math.MaxInt64, rows.add)
	} else {
		err = view.Scan(stored.prefixOf(stored.least(), 0), spill.LastHashed, stored.between(math.MinInt64, math.MaxInt64, rows))
	}
	if err != nil {
		return err
	}
	return rows.flush()
}

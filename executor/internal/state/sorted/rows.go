package sorted

import (
	"math"

	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Rows is some tuples, in memory or on the disk. It is not affected by changes to the buffer
// that it came from, and may be read from many goroutines until the batch is committed. The
// zero value is empty.
type Rows struct {
	runs []Run // none of which is empty

	stored   *storedRows
	from, to int64 // the times of the stored ones, both included
}

// RowsOf returns the tuples of a run.
func RowsOf(run Run) (rows Rows) {
	rows.add(run)
	return rows
}

func (r *Rows) add(run Run) {
	if run.Len() > 0 {
		r.runs = append(r.runs, run)
	}
}

// Before returns the tuples before a time.
func (r Rows) Before(at int64) (rows Rows) {
	if r.stored != nil && at > r.from {
		return Rows{stored: r.stored, from: r.from, to: min(r.to, at-1)}
	}
	for _, run := range r.runs {
		before, _ := run.Split(at)
		rows.add(before)
	}
	return rows
}

// Shares cuts the tuples into pieces of work. Those on the disk stay one.
func (r Rows) Shares() (shares []Rows) {
	if r.stored != nil {
		return []Rows{r}
	}
	for _, run := range r.runs {
		for start := 0; start < run.Len(); start += tuple.ChunkRows {
			shares = append(shares, RowsOf(run.Slice(start, min(start+tuple.ChunkRows, run.Len()))))
		}
	}
	return shares
}

// EstimateLen returns the number of tuples. Those on the disk count as one chunk.
func (r Rows) EstimateLen() (n int) {
	if r.stored != nil {
		return tuple.ChunkRows
	}
	for _, run := range r.runs {
		n += run.Len()
	}
	return n
}

// Each visits all the tuples, whose layout must be Scanned, in runs that are not empty.
func (r Rows) Each(visit func(Run) error) error {
	if r.stored == nil {
		return eachRun(r.runs, visit)
	}
	rows := r.stored.newCollector(visit)
	if err := r.stored.scanTimes(r.from, r.to, rows.add); err != nil {
		return err
	}
	return rows.flush()
}

func eachRun(runs []Run, visit func(Run) error) error {
	for _, run := range runs {
		if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

// Near visits runs that are not empty, and that have at least all the tuples which a Matcher
// with these bounds finds for some probes.
func (r Rows) Near(probes Run, low, high int64, visit func(Run) error) error {
	if r.stored == nil {
		return eachRun(r.runs, visit)
	}
	var prefixes []uint64
	var keys hashtable.Keys
	probes.listKeys(&keys)
	from, to := int64(math.MaxInt64), int64(math.MinInt64)
	for row := probes.start; row < probes.end; row++ {
		if probes.hasNilKey(row) {
			continue
		}
		first, last := max(shifted(probes.times[row], low), r.from), min(shifted(probes.times[row], high), r.to)
		prefixes = r.stored.appendPrefixes(prefixes, keys.Hash(row-probes.start), first, last)
		from, to = min(from, first), max(to, last)
	}
	rows := r.stored.newCollector(visit)
	if err := r.stored.find(spill.Distinct(prefixes), from, to, rows); err != nil {
		return err
	}
	return rows.flush()
}

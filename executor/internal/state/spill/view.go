package spill

import (
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

// View is a table's records as of one moment. It may be read from many goroutines, until the
// table's next commit. It holds no file between calls.
type View struct {
	// Note is what the format said of the table at that moment.
	Note []byte

	disk  store.Disk // if nil, runs has the runs
	runs  []*sstable.Run
	lists []*List
	reads *atomic.Int64 // counts records, unless it is nil
}

// open returns the runs, the version up to which they have the records of the lists too, and
// a function that lets go of them.
func (v *View) open() (runs []*sstable.Run, folded *uint32, release func()) {
	if v.disk == nil {
		return v.runs, nil, func() {}
	}
	snapshot := v.disk.Runs()
	return snapshot.Runs(0), new(uint32(snapshot.Version)), snapshot.Close
}

// Scan visits in order the records whose prefixes are from one to another, both included.
func (v *View) Scan(from, to uint64, visit Visitor) error {
	return v.scan([]uint64{from}, to-from, false, visit)
}

// ScanSlots visits the records of some slots together, in order of hash and key. Their
// prefixes are given without the slot.
func (v *View) ScanSlots(s Slots, first, last int64, visit Visitor) error {
	var starts []uint64
	for slot := first; slot <= last; slot++ {
		starts = append(starts, s.Prefix(slot, 0))
	}
	return v.scan(starts, s.Span(), true, visit)
}

// ScanTimes visits in order the timed records from one time to another, both included.
func (v *View) ScanTimes(from, to int64, visit func(at int64, value []byte) error) error {
	if from > to {
		return nil
	}
	return v.Scan(Timed(from, nil).Prefix, Timed(to, nil).Prefix, func(r Record) error {
		at, err := r.time()
		if err != nil || at < from || at > to {
			return err
		}
		return visit(at, r.Value)
	})
}

func (v *View) scan(starts []uint64, span uint64, isRelative bool, visit Visitor) error {
	runs, folded, release := v.open()
	defer release()
	var all sources
	for _, from := range starts {
		var base uint64
		if isRelative {
			base = from
		}
		for _, run := range runs {
			all.addRun(run, from, from+span, base)
		}
		for _, list := range v.lists {
			all.addList(list, folded, from, from+span, base)
		}
	}
	var visited int64
	defer func() { v.count(visited) }()
	return all.merge(func(s *source) error {
		visited++
		return visit(s.Record)
	})
}

func (v *View) count(records int64) {
	if v.reads != nil {
		v.reads.Add(records)
	}
}

// Distinct sorts prefixes in place, and returns them without repeats.
func Distinct(prefixes []uint64) []uint64 {
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// Find visits the records that have one of some prefixes, which must rise. Those of one prefix
// and key come in the order in which they were logged, but not together.
func (v *View) Find(prefixes []uint64, visit Visitor) error {
	runs, folded, release := v.open()
	defer release()
	visited := int64(len(prefixes))
	defer func() { v.count(visited) }()
	counting := func(r Record) error {
		visited++
		return visit(r)
	}
	for _, run := range runs {
		err := run.Find(prefixes, func(b sstable.Block, places []uint32) error {
			return findInBlock(newBlockReader(b), prefixes, places, counting)
		})
		if err != nil {
			return err
		}
	}
	for _, list := range v.lists {
		if err := list.find(prefixes, folded, counting); err != nil {
			return err
		}
	}
	return nil
}

func findInBlock(block blockReader, prefixes []uint64, places []uint32, visit Visitor) error {
	var r Record
	for len(block.Data) > 0 && len(places) > 0 {
		if err := block.read(&r); err != nil {
			return err
		}
		for len(places) > 0 && prefixes[places[0]] < r.Prefix {
			places = places[1:]
		}
		if len(places) == 0 || prefixes[places[0]] != r.Prefix {
			continue
		}
		if err := visit(r); err != nil {
			return block.locate(err)
		}
	}
	return nil
}

func (l *List) find(prefixes []uint64, folded *uint32, visit Visitor) error {
	next := 0
	for _, prefix := range prefixes {
		// The next is usually near, so the search is kept to a range that doubles.
		reach := 1
		for next+reach < l.Len() && l.prefixes[next+reach] < prefix {
			reach *= 2
		}
		skipped, _ := slices.BinarySearch(l.prefixes[next:min(next+reach, l.Len())], prefix)
		for next += skipped; next < l.Len() && l.prefixes[next] == prefix; next++ {
			if folded != nil && !isAfter(l.entries[next].version, *folded) {
				continue
			}
			if err := visit(l.at(next)); err != nil {
				return err
			}
		}
	}
	return nil
}

package windows

import (
	"bytes"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// stepBytes is how much of the stored cells is worked on at once, unless one key has more.
const stepBytes = 256 << 10

// loader merges the records of cells into windows in memory.
type loader struct {
	spec      *Spec
	watermark int64
	// Only panes that start from openFrom to lastFrom are loaded.
	openFrom, lastFrom int64

	open    openWindows
	numbers []int64 // by cell, if they are panes
	bytes   int     // of the records in open

	// The records that are decoded, but not yet merged.
	part        Cells
	keys        hashtable.Keys
	partNumbers []int64
	partBytes   int
	ids         []uint32
}

// newLoader returns a loader of the windows that are open at a watermark.
func newLoader(spec *Spec, watermark int64) *loader {
	return &loader{
		spec: spec, watermark: watermark, openFrom: spec.openFrom(watermark), lastFrom: spec.Latest,
		open: spec.newOpen(), part: spec.NewCells(),
	}
}

// add takes a record. Those of one key must come in the order in which they were logged.
func (l *loader) add(r spill.Record) error {
	c, err := l.spec.decodeCell(r.Value)
	if err != nil || c.From < l.openFrom || c.From > l.lastFrom {
		return err
	}
	key, values := state.Reader{Rest: r.Key}, state.Reader{Rest: c.values}
	key.Decode(&l.keys, 1)
	for _, value := range l.part.values {
		values.Decode(value, 1)
	}
	values.Require(key.End() == nil)
	l.part.List, l.partNumbers = append(l.part.List, c.Cell), append(l.partNumbers, c.number)
	l.partBytes += len(r.Key) + len(r.Value)
	if err := values.End(); err != nil {
		return err
	}
	if len(l.part.List) == tuple.ChunkRows || l.partBytes >= stepBytes {
		l.merge()
	}
	return nil
}

func (l *loader) merge() {
	all := tuple.Sequence(len(l.part.List))
	l.ids = state.Resized(l.ids, len(all))
	l.part.Keys.Intern(&l.keys, all, l.ids)
	for i, key := range l.ids {
		l.part.List[i].key = key
	}
	switch open := l.open.(type) {
	case *openPanes:
		open.absorb(&l.part, all)
		for i, id := range open.ids[:len(all)] {
			if int(id) == len(l.numbers) {
				l.numbers = append(l.numbers, l.partNumbers[i])
			}
		}
	case *openSessions:
		if l.spec.Early {
			open.absorbSome(&l.part, all) // which keeps their order, so that floats round as they did
		} else {
			open.absorb(&l.part, all)
		}
	case *openCounts:
		open.absorb(&l.part, all)
		if open.isWasteful() { // a busy key has many panes that are long gone
			l.open = l.spec.newOpen()
			l.open.absorb(&open.Cells, open.liveCells())
		}
	}
	l.part.Reset()
	l.keys.Reset()
	l.bytes, l.partBytes, l.partNumbers = l.bytes+l.partBytes, 0, l.partNumbers[:0]
}

func (l *loader) isFull() bool { return l.bytes+l.partBytes >= stepBytes }

// finish returns the windows and the numbers of their panes. What is added next goes to new ones.
func (l *loader) finish() (open openWindows, numbers []int64, err error) {
	l.merge()
	open, numbers = l.open, l.numbers
	l.open, l.numbers, l.bytes = l.spec.newOpen(), nil, 0
	return open, numbers, open.close(l.watermark, l.watermark, nil)
}

// keyChanges tells where one key's records end, in a scan.
type keyChanges struct {
	prefix uint64
	key    []byte // which is never empty, once there has been one
}

func (k *keyChanges) isSame(r spill.Record) bool {
	return r.Prefix == k.prefix && bytes.Equal(r.Key, k.key)
}

func (k *keyChanges) remember(r spill.Record) {
	k.prefix, k.key = r.Prefix, append(k.key[:0], r.Key...)
}

// step takes the windows of some keys, and the numbers of their panes.
type step func(open openWindows, numbers []int64) error

func (l *loader) endStep(visit step) error {
	open, numbers, err := l.finish()
	if err != nil {
		return err
	}
	return visit(open, numbers)
}

// inSteps loads the records of a scan, a few whole keys at a time.
func (l *loader) inSteps(scan func(spill.Visitor) error, visit step) error {
	var keys keyChanges
	err := scan(func(r spill.Record) error {
		if keys.isSame(r) {
			return l.add(r)
		}
		keys.remember(r)
		if l.isFull() {
			if err := l.endStep(visit); err != nil {
				return err
			}
		}
		return l.add(r)
	})
	if err != nil {
		return err
	}
	return l.endStep(visit)
}

// findInSteps loads the records of some prefixes, which must rise, a few at a time.
func (l *loader) findInSteps(view *spill.View, prefixes []uint64, visit step) error {
	const firstStep, mostGrowth = 16, 8
	for n := firstStep; len(prefixes) > 0; {
		n = min(n, len(prefixes))
		if err := view.Find(prefixes[:n], l.add); err != nil {
			return err
		}
		// The keys so far are the best guess at the size of the next ones.
		prefixes, n = prefixes[n:], max(1, min(n*mostGrowth, n*stepBytes/(1+l.bytes+l.partBytes)))
		if err := l.endStep(visit); err != nil {
			return err
		}
	}
	return nil
}

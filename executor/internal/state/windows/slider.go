package windows

import (
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
)

// slider keeps each key's queue of the cells in its current window, and gives the
// queue's aggregate at a cost that does not depend on its length.
//
// Most aggregates use two stacks: each of the older cells has the aggregate of itself
// and the older cells after it, and the newer cells share one. When the older ones run
// out, all become older. count_distinct keeps a tally instead, and an aggregate that
// keeps every tuple, whose result is as large as the window, merges the whole queue.
//
// All of it can be worked out again from the cells, so none of it is stored.
type slider struct {
	table  *Cells
	queues []cellQueue // by key
	next   []uint32    // by cell

	stacked, whole []int // places among the aggregates
	tallies        []tally
	// These have an accumulator for each stacked aggregate.
	parts, stacks, running valueSet
	groups                 int // in stacks

	// When enough is spent on groups that are of no more use, a new era starts without any.
	era, spent int

	results  []resulter // by aggregate
	totals   valueSet   // the results that are accumulators: stacked, then whole
	gathered int
	scratch  []uint32
	one      [2]uint32
}

// resulter is the part of an accumulator that output needs.
type resulter interface {
	Result(out *tuple.Vector, groups []uint32)
}

type tally struct {
	*aggregate.Tally
	place  int
	counts *tallyCounts
}

type tallyCounts struct{ tuple.Vector }

func (c *tallyCounts) Result(out *tuple.Vector, groups []uint32) { out.AppendRows(&c.Vector, groups) }

type cellQueue struct {
	head, tail uint32
	// era is the slider's while tally is sound, and the stacks too if stacked is set.
	era     int
	stacked bool
	tally   uint32
	// The older cells' aggregates are groups older to olderEnd; the newer cells' is newer.
	older, olderEnd, newer uint32
}

func newSlider(table *Cells, aggregates []plugins.Aggregate) *slider {
	s := &slider{table: table, era: 1, results: make([]resulter, len(aggregates))}
	for i, a := range aggregates {
		if counter := aggregate.NewTally(a); counter != nil {
			counts := &tallyCounts{tuple.Vector{Type: tuple.Int}}
			s.tallies, s.results[i] = append(s.tallies, tally{counter, i, counts}), counts
		} else if a.Reducer {
			s.whole = append(s.whole, i)
		} else {
			s.stacked = append(s.stacked, i)
			s.parts, s.stacks, s.running = append(s.parts, table.values[i]), append(s.stacks, a.New()), append(s.running, a.New())
		}
	}
	for _, places := range [][]int{s.stacked, s.whole} {
		for _, i := range places {
			total := aggregates[i].New()
			s.totals, s.results[i] = append(s.totals, total), total
		}
	}
	return s
}

func (s *slider) queue(key uint32) *cellQueue {
	for int(key) >= len(s.queues) {
		s.queues = append(s.queues, cellQueue{head: NoCell})
	}
	return &s.queues[key]
}

// oldest returns the first cell of a key's queue, or noCell.
func (s *slider) oldest(key uint32) uint32 { return s.queue(key).head }

// newest returns the last cell of a queue that is not empty.
func (s *slider) newest(key uint32) uint32 { return s.queues[key].tail }

func (s *slider) mergeOne(into valueSet, group uint32, from valueSet, source uint32) {
	s.one = [2]uint32{group, source}
	into.merge(s.one[:1], from, s.one[1:])
}

func (s *slider) newGroups(n int) uint32 {
	s.groups, s.spent = s.groups+n, s.spent+n
	s.stacks.grow(s.groups)
	return uint32(s.groups - n)
}

// enter adds a cell to its key's queue, in order of pane.
func (s *slider) enter(id uint32) {
	cells := s.table.List
	for len(s.next) < len(cells) {
		s.next = append(s.next, NoCell)
	}
	q := s.queue(cells[id].key)
	switch {
	case q.head == NoCell:
		*q = cellQueue{head: id, tail: id}
	case cells[id].From > cells[q.tail].From:
		s.next[q.tail], q.tail = id, id
	default:
		link := &q.head
		for cells[*link].From < cells[id].From {
			link = &s.next[*link]
		}
		s.next[id], *link, q.stacked = *link, id, false
	}
	if q.era != s.era {
		return
	}
	for _, t := range s.tallies {
		t.Add(q.tally, s.table.values[t.place], id)
	}
	if q.stacked {
		if q.newer == NoCell {
			q.newer = s.newGroups(1)
		}
		s.mergeOne(s.stacks, q.newer, s.parts, id)
	}
}

// changed says that a cell in a key's queue has taken more tuples.
func (s *slider) changed(key uint32) { s.queue(key).era = 0 }

// leave takes the first cell off a key's queue, and kills it.
func (s *slider) leave(key uint32) {
	q := &s.queues[key]
	id := q.head
	q.head, q.stacked, q.older = s.next[id], q.stacked && q.older < q.olderEnd, q.older+1
	s.table.kill(id)
	if q.era == s.era {
		for _, t := range s.tallies {
			t.Remove(q.tally, s.table.values[t.place], id)
		}
	}
}

func (s *slider) cellsOf(q *cellQueue) []uint32 {
	s.scratch = s.scratch[:0]
	for id := q.head; id != NoCell; id = s.next[id] {
		s.scratch = append(s.scratch, id)
	}
	return s.scratch
}

// gather aggregates a key's queue, which is not empty, as a new group of s.results.
func (s *slider) gather(key uint32) (group uint32) {
	if s.spent > 4*len(s.table.List) {
		s.startEra()
	}
	q := &s.queues[key]
	if q.era != s.era {
		s.recount(q)
	}
	group = uint32(s.gathered)
	s.gathered++
	s.totals.grow(s.gathered)
	for _, t := range s.tallies {
		t.counts.AppendInt(t.Count(q.tally))
	}
	if len(s.stacked) > 0 {
		s.gatherStacks(q, group)
	}
	for i, place := range s.whole {
		for _, id := range s.cellsOf(q) {
			s.mergeOne(s.totals[len(s.stacked)+i:][:1], group, s.table.values[place:], id)
		}
	}
	return group
}

func (s *slider) gatherStacks(q *cellQueue, group uint32) {
	totals := s.totals[:len(s.stacked)]
	if q.head == q.tail {
		s.mergeOne(totals, group, s.parts, q.head)
		return
	}
	if !q.stacked {
		s.restack(q)
	}
	if q.older < q.olderEnd {
		s.mergeOne(totals, group, s.stacks, q.older)
	}
	if q.newer != NoCell {
		s.mergeOne(totals, group, s.stacks, q.newer)
	}
}

func (s *slider) restack(q *cellQueue) {
	ids := s.cellsOf(q)
	q.older = s.newGroups(len(ids))
	q.olderEnd, q.newer, q.stacked = q.older+uint32(len(ids)), NoCell, true
	s.running.reset()
	s.running.grow(1)
	for i := len(ids) - 1; i >= 0; i-- {
		s.mergeOne(s.running, 0, s.parts, ids[i])
		s.mergeOne(s.stacks, q.older+uint32(i), s.running, 0)
	}
}

func (s *slider) recount(q *cellQueue) {
	q.era, q.stacked = s.era, false
	if len(s.tallies) == 0 {
		return
	}
	ids := s.cellsOf(q)
	q.tally = uint32(s.spent)
	s.spent += len(ids)
	for _, t := range s.tallies {
		for _, id := range ids {
			t.Add(q.tally, s.table.values[t.place], id)
		}
	}
}

func (s *slider) startEra() {
	s.era, s.spent, s.groups = s.era+1, 0, 0
	s.stacks.reset()
	for _, t := range s.tallies {
		t.Reset()
	}
}

// dropResults forgets what was gathered.
func (s *slider) dropResults() {
	s.gathered = 0
	s.totals.reset()
	for _, t := range s.tallies {
		t.counts.Reset()
	}
}

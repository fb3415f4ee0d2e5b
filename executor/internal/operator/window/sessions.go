package window

import (
	"cmp"
	"math"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// openSessions holds session windows. A key's last closed session stays behind for one
// gap more, as a dead cell, so that a tuple which belonged to it is known to be late.
type openSessions struct {
	cellTable
	gap    int64
	chains []sessionChain // by key
	links  []sessionLink  // by cell
	// These may have entries that are out of date. Starts is kept only if it is asked for.
	ends, starts dueQueue
	keepsStarts  bool
	latest       int64 // the last time of any session
	carried      int   // closed sessions that came from an earlier table

	spare       valueSet
	keyIDs, ids []uint32
}

// sessionChain is a key's open sessions, in order of time.
type sessionChain struct {
	first, recent uint32 // recent is where a search starts
	closed        uint32
}

type sessionLink struct{ earlier, later uint32 }

func newOpenSessions(spec *windowSpec) *openSessions {
	return &openSessions{
		cellTable: spec.newTable(), gap: spec.Size, latest: eventtime.Min,
		keepsStarts: spec.Starts.Used, spare: newValueSet(spec.aggregates),
	}
}

func (s *openSessions) table() *cellTable { return &s.cellTable }

// deadline returns the watermark from which a tuple is late, or never if it is not late
// at this one. The key may be hashtable.Missing.
func (s *openSessions) deadline(key uint32, at, watermark int64) int64 {
	if key != hashtable.Missing {
		chain := s.chains[key]
		if chain.first != noCell && at >= s.cells[chain.first].from {
			return eventtime.Max
		}
		if chain.closed != noCell && at < s.cells[chain.closed].to+s.gap {
			return min(at, s.cells[chain.closed].to) + s.gap
		}
	}
	if at+s.gap <= watermark {
		return at + s.gap
	}
	return eventtime.Max
}

func (s *openSessions) absorb(from *cellTable, sources []uint32) {
	// Searches are short if each key's cells come nearly in order. If not, sorting is cheaper.
	for budget := 8 * len(sources); len(sources) > 0; {
		n := min(len(sources), tuple.ChunkRows)
		budget -= s.absorbSome(from, sources[:n])
		if sources = sources[n:]; budget < 0 {
			sources, budget = slices.Clone(sources), math.MaxInt
			slices.SortStableFunc(sources, func(a, b uint32) int { return cmp.Compare(from.cells[a].from, from.cells[b].from) })
		}
	}
}

func (s *openSessions) absorbSome(from *cellTable, sources []uint32) (steps int) {
	s.keyIDs, s.ids = s.internKeys(s.keyIDs, from, sources), s.ids[:0]
	for len(s.chains) < s.keys.Len() {
		s.chains = append(s.chains, sessionChain{noCell, noCell, noCell})
	}
	taken := 0
	for i, source := range sources {
		part := from.cells[source]
		id, walked := s.place(s.keyIDs[i], part)
		s.ids, steps = append(s.ids, id), steps+walked
		for later := s.links[id].later; later != noCell && s.cells[later].from < s.cells[id].to+s.gap; later = s.links[id].later {
			s.take(s.ids[taken:], from, sources[taken:i+1])
			taken = i + 1
			s.bridge(id, later)
		}
	}
	s.take(s.ids[taken:], from, sources[taken:])
	return steps
}

// place stretches the first session that a part touches to cover it, or makes a new one.
func (s *openSessions) place(key uint32, part cell) (id uint32, steps int) {
	chain := &s.chains[key]
	// The part goes after earlier, which it does not touch, and before or into later.
	earlier, later := noCell, chain.recent
	if later != noCell {
		earlier = s.links[later].earlier
	}
	for ; later != noCell && s.cells[later].to+s.gap <= part.from; steps++ {
		earlier, later = later, s.links[later].later
	}
	for ; earlier != noCell && s.cells[earlier].to+s.gap > part.from; steps++ {
		earlier, later = s.links[earlier].earlier, earlier
	}
	isNew := later == noCell || s.cells[later].from >= part.to+s.gap
	if id = later; isNew {
		id = s.add(key, part.from)
		s.links = append(s.links, sessionLink{})
		s.connect(chain, earlier, id)
		s.connect(chain, id, later)
		s.ends.push(dueCell{part.to + s.gap, id})
	}
	session := &s.cells[id]
	if s.keepsStarts && (isNew || part.from < session.from) {
		s.starts.push(dueCell{part.from, id})
	}
	session.from, session.to = min(session.from, part.from), max(session.to, part.to)
	chain.recent, s.latest = id, max(s.latest, part.to)
	return id, steps
}

func (s *openSessions) connect(chain *sessionChain, earlier, later uint32) {
	if earlier == noCell {
		chain.first = later
	} else {
		s.links[earlier].later = later
	}
	if later != noCell {
		s.links[later].earlier = earlier
	}
}

// bridge merges the next session of a key into one that now reaches it.
func (s *openSessions) bridge(id, later uint32) {
	first := tuple.Sequence(1)
	s.spare.reset()
	s.spare.grow(1)
	s.spare.merge(first, s.values, []uint32{later})
	s.values.merge([]uint32{id}, s.spare, first)
	s.count(id, s.cells[later].tuples)
	s.cells[id].to = max(s.cells[id].to, s.cells[later].to)
	s.connect(&s.chains[s.cells[id].key], id, s.links[later].later)
	s.kill(later)
}

func (s *openSessions) nextEnd(int64) int64 {
	for len(s.ends) > 0 {
		entry := s.ends[0]
		session := s.cells[entry.id]
		if !session.dead && entry.at == session.to+s.gap {
			return entry.at
		}
		if s.ends.pop(); !session.dead {
			s.ends.push(dueCell{session.to + s.gap, entry.id})
		}
	}
	return eventtime.Max
}

func (s *openSessions) lastEnd() int64 {
	if s.live() == 0 {
		return eventtime.Min
	}
	return s.latest + s.gap
}

func (s *openSessions) leastBounds(watermark int64) (start, end int64) {
	start = eventtime.Add(watermark, 1-s.gap)
	for len(s.starts) > 0 && s.cells[s.starts[0].id].dead {
		s.starts.pop()
	}
	if len(s.starts) > 0 {
		start = min(start, s.starts[0].at)
	}
	return start, eventtime.Add(watermark, 1)
}

func (s *openSessions) close(_, after int64, out *windowOutput) error {
	out.readFrom(&s.cellTable, nil)
	for end := s.nextEnd(after); end <= after && end != eventtime.Max; end = s.nextEnd(after) {
		for s.ids = s.ids[:0]; s.nextEnd(after) == end; {
			if id := s.ends.pop().id; s.end(id) {
				s.ids = append(s.ids, id)
			}
		}
		// The ids of sessions depend on how the input was cut, and their order must not.
		ordered, err := out.inKeyOrder(s.ids)
		if err != nil {
			return err
		}
		for _, id := range ordered {
			if err := out.addCell(id, s.cells[id].from, end); err != nil {
				return err
			}
		}
	}
	return nil
}

// end closes a key's first session, and reports whether it has tuples.
func (s *openSessions) end(id uint32) bool {
	chain := &s.chains[s.cells[id].key]
	s.connect(chain, noCell, s.links[id].later)
	if chain.closed = id; chain.recent == id {
		chain.recent = chain.first
	}
	if s.kill(id); s.cells[id].tuples == 0 {
		s.carried++
	}
	return s.cells[id].tuples > 0
}

// kept includes the closed sessions that can still make a tuple late. Their copies are
// empty, and give out nothing when they close again.
func (s *openSessions) kept(watermark int64) []uint32 {
	var ids []uint32
	for _, chain := range s.chains {
		if chain.closed != noCell && eventtime.Add(s.cells[chain.closed].to+s.gap, s.gap) > watermark {
			ids = append(ids, chain.closed)
		}
	}
	return append(ids, s.liveCells()...)
}

func (s *openSessions) isWasteful() bool { return s.wasteful(2 * s.carried) }

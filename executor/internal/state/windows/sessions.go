package windows

import (
	"cmp"
	"math"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// openSessions holds session windows. A key's last closed session stays behind for one
// gap more, as a dead cell, so that a tuple which belonged to it is known to be late.
type openSessions struct {
	Cells
	gap    int64
	chains []sessionChain // by key
	links  []sessionLink  // by cell
	// These may have entries that are out of date. Starts is kept only if it is asked for.
	ends, starts state.Timers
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

func newOpenSessions(spec *Spec) *openSessions {
	return &openSessions{
		Cells: spec.NewCells(), gap: spec.Size, latest: eventtime.Min,
		keepsStarts: spec.Starts.Used, spare: newValueSet(spec.aggregates),
	}
}

func (s *openSessions) table() *Cells { return &s.Cells }

func (s *openSessions) reset() {
	s.Reset()
	s.chains, s.links, s.ends, s.starts = s.chains[:0], s.links[:0], s.ends[:0], s.starts[:0]
	s.latest, s.carried = eventtime.Min, 0
}

// deadline returns the watermark from which a tuple is late, or eventtime.Max if it is not late
// at this one. The key may be hashtable.Missing.
func (s *openSessions) deadline(key uint32, at, watermark int64) int64 {
	if key != hashtable.Missing {
		chain := s.chains[key]
		if chain.first != NoCell && at >= s.List[chain.first].From {
			return eventtime.Max
		}
		if chain.closed != NoCell && at < s.List[chain.closed].To+s.gap {
			return min(at, s.List[chain.closed].To) + s.gap
		}
	}
	if at+s.gap <= watermark {
		return at + s.gap
	}
	return eventtime.Max
}

func (s *openSessions) absorb(from *Cells, sources []uint32) {
	// Searches are short if each key's cells come nearly in order. If not, sorting is cheaper.
	for budget := 8 * len(sources); len(sources) > 0; {
		n := min(len(sources), tuple.ChunkRows)
		budget -= s.absorbSome(from, sources[:n])
		sources = sources[n:]
		if budget < 0 {
			sources, budget = slices.Clone(sources), math.MaxInt
			slices.SortStableFunc(sources, func(a, b uint32) int { return cmp.Compare(from.List[a].From, from.List[b].From) })
		}
	}
}

func (s *openSessions) absorbSome(from *Cells, sources []uint32) (steps int) {
	s.keyIDs, s.ids = s.InternKeys(s.keyIDs, from, sources), s.ids[:0]
	for len(s.chains) < s.Keys.Len() {
		s.chains = append(s.chains, sessionChain{NoCell, NoCell, NoCell})
	}
	taken := 0
	for i, source := range sources {
		part := from.List[source]
		id, walked := s.place(s.keyIDs[i], part)
		s.ids, steps = append(s.ids, id), steps+walked
		for later := s.links[id].later; later != NoCell && s.List[later].From < s.List[id].To+s.gap; later = s.links[id].later {
			s.Take(s.ids[taken:], from, sources[taken:i+1])
			taken = i + 1
			id = s.bridge(id, later)
		}
	}
	s.Take(s.ids[taken:], from, sources[taken:])
	return steps
}

// seek walks from one of a key's sessions to the last that a part starting at a time does
// not touch, and the one after that. Any of the three may be NoCell.
func (s *openSessions) seek(start uint32, from int64) (earlier, later uint32, steps int) {
	earlier, later = NoCell, start
	if later != NoCell {
		earlier = s.links[later].earlier
	}
	for ; later != NoCell && s.List[later].To+s.gap <= from; steps++ {
		earlier, later = later, s.links[later].later
	}
	for ; earlier != NoCell && s.List[earlier].To+s.gap > from; steps++ {
		earlier, later = s.links[earlier].earlier, earlier
	}
	return earlier, later, steps
}

// place stretches the first session that a part touches to cover it, or makes a new one.
func (s *openSessions) place(key uint32, part Cell) (id uint32, steps int) {
	chain := &s.chains[key]
	earlier, later, steps := s.seek(chain.recent, part.From)
	isNew := later == NoCell || s.List[later].From >= part.To+s.gap
	id = later
	if isNew {
		id = s.Add(key, part.From)
		s.links = append(s.links, sessionLink{})
		s.connect(chain, earlier, id)
		s.connect(chain, id, later)
		s.ends.Push(state.Timer{At: part.To + s.gap, ID: id})
	}
	session := &s.List[id]
	if s.keepsStarts && (isNew || part.From < session.From) {
		s.starts.Push(state.Timer{At: part.From, ID: id})
	}
	session.From, session.To = min(session.From, part.From), max(session.To, part.To)
	chain.recent, s.latest = id, max(s.latest, part.To)
	return id, steps
}

func (s *openSessions) connect(chain *sessionChain, earlier, later uint32) {
	if earlier == NoCell {
		chain.first = later
	} else {
		s.links[earlier].later = later
	}
	if later != NoCell {
		s.links[later].earlier = earlier
	}
}

// bridge joins a key's session to the next, which it now reaches, and returns the cell that
// holds both. The smaller is copied into the larger, so that no tuple is copied more than a
// logarithmic number of times, whichever way the input runs.
func (s *openSessions) bridge(earlier, later uint32) uint32 {
	kept, dropped := earlier, later
	if s.List[later].Tuples > s.List[earlier].Tuples {
		kept, dropped = later, earlier
	}
	first := tuple.Sequence(1)
	s.spare.reset()
	s.spare.grow(1)
	s.spare.merge(first, s.values, []uint32{dropped})
	s.values.merge([]uint32{kept}, s.spare, first)
	s.count(kept, s.List[dropped].Tuples)

	session, chain := &s.List[kept], &s.chains[s.List[kept].key]
	session.From, session.To = s.List[earlier].From, max(s.List[earlier].To, s.List[later].To)
	if s.keepsStarts && kept == later {
		s.starts.Push(state.Timer{At: session.From, ID: kept})
	}
	s.connect(chain, s.links[dropped].earlier, s.links[dropped].later)
	chain.recent = kept
	s.kill(dropped)
	return kept
}

func (s *openSessions) nextEnd(int64) int64 {
	for len(s.ends) > 0 {
		entry := s.ends[0]
		session := s.List[entry.ID]
		if !session.dead && entry.At == session.To+s.gap {
			return entry.At
		}
		if session.dead {
			s.ends.Pop()
		} else {
			s.ends.ReplaceFirst(state.Timer{At: session.To + s.gap, ID: entry.ID})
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
	for len(s.starts) > 0 && s.List[s.starts[0].ID].dead {
		s.starts.Pop()
	}
	if len(s.starts) > 0 {
		start = min(start, s.starts[0].At)
	}
	return start, eventtime.Add(watermark, 1)
}

func (s *openSessions) close(_, after int64, out *Output) error {
	out.readFrom(&s.Cells)
	for end := s.nextEnd(after); end <= after && end != eventtime.Max; end = s.nextEnd(after) {
		for s.ids = s.ids[:0]; s.nextEnd(after) == end; {
			if id := s.ends.Pop().ID; s.end(id) {
				s.ids = append(s.ids, id)
			}
		}
		// The ids of sessions depend on how the input was cut, and their order must not.
		ordered, err := out.inKeyOrder(s.ids)
		if err != nil {
			return err
		}
		for _, id := range ordered {
			if err := out.addCell(id, s.List[id].From, end); err != nil {
				return err
			}
		}
	}
	return nil
}

// end closes a key's first session, and reports whether it has tuples.
func (s *openSessions) end(id uint32) bool {
	chain := &s.chains[s.List[id].key]
	s.connect(chain, NoCell, s.links[id].later)
	chain.closed = id
	if chain.recent == id {
		chain.recent = chain.first
	}
	s.kill(id)
	if s.List[id].Tuples == 0 {
		s.carried++
	}
	return s.List[id].Tuples > 0
}

// kept includes the closed sessions that can still make a tuple late. Their copies are
// empty, and give out nothing when they close again.
func (s *openSessions) kept(watermark int64) []uint32 {
	var ids []uint32
	for _, chain := range s.chains {
		if chain.closed != NoCell && eventtime.Add(s.List[chain.closed].To+s.gap, s.gap) > watermark {
			ids = append(ids, chain.closed)
		}
	}
	return append(ids, s.liveCells()...)
}

func (s *openSessions) isWasteful() bool { return s.wasteful(2 * s.carried) }

func (s *openSessions) indexBytes(int) int {
	return 12*cap(s.chains) + 8*cap(s.links) + 16*(cap(s.ends)+cap(s.starts))
}

// EachLate calls visit for those of the given rows that are too late for their session, with
// the watermark from which they were. Row i has key i and time times[i].
func (table *Table) EachLate(keys *hashtable.Keys, times []int64, rows []uint32, visit func(row uint32, deadline int64)) error {
	if err := table.fetchKeys(keys, rows); err != nil {
		return err
	}
	s := table.open.(*openSessions)
	s.keyIDs = state.Resized(s.keyIDs, len(rows))
	s.Keys.Find(keys, rows, s.keyIDs)
	for i, row := range rows {
		if deadline := s.deadline(s.keyIDs[i], times[row], table.At); deadline != eventtime.Max {
			visit(row, deadline)
		}
	}
	if table.spilled != nil && !table.spec.Early && len(rows) > 0 {
		table.forgetFetched() // which Add would not keep up to date
	}
	return nil
}

package windows

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/sliding"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Panes has one cell for each key and pane.
type Panes struct {
	Cells
	panes, index hashtable.Table

	probe        hashtable.Keys
	words        [1]*tuple.Vector
	paneIDs, ids []uint32 // of the rows last located
	keyIDs       []uint32
	starts       []int64

	recent        []recentCell // by key
	cells, missed []uint32     // scratch
}

type recentCell struct {
	start int64
	id    uint32
}

// NewPanes returns an empty set of panes.
func NewPanes(spec *Spec) *Panes {
	return &Panes{Cells: spec.NewCells(), words: [1]*tuple.Vector{tuple.NewVector(tuple.Int)}}
}

// Reset removes every cell.
func (t *Panes) Reset() {
	t.Cells.Reset()
	t.panes.Reset()
	t.index.Reset()
	t.recent = t.recent[:0]
}

// intern numbers the contents of t.words in a table.
func (t *Panes) intern(table *hashtable.Table, ids []uint32) []uint32 {
	n := t.words[0].Len()
	t.probe.Reset()
	t.probe.Append(t.words[:], n)
	ids = state.Resized(ids, n)
	table.Intern(&t.probe, tuple.Sequence(n), ids)
	return ids
}

// locate sets t.ids to the cells of t.keyIDs and t.starts, making those that are new.
func (t *Panes) locate() {
	words := t.words[0]
	words.Ints = slices.Compact(append(words.Ints[:0], t.starts...)) // most rows have the pane of the one before
	t.ids = t.intern(&t.panes, t.ids)
	words.Ints, t.paneIDs = words.Ints[:len(t.starts)], state.Resized(t.paneIDs, len(t.starts))
	run := 0
	for i, start := range t.starts {
		if i > 0 && start != t.starts[i-1] {
			run++
		}
		t.paneIDs[i], words.Ints[i] = t.ids[run], int64(t.ids[run])<<32|int64(t.keyIDs[i])
	}
	t.ids = t.intern(&t.index, t.ids)
	for i := 0; len(t.List) < t.index.Len(); i++ {
		if int(t.ids[i]) == len(t.List) {
			t.Add(t.keyIDs[i], t.starts[i])
		}
	}
}

// Aggregate adds tuples to their panes. Without times they go to a pane at 0.
func (t *Panes) Aggregate(g *Grid, keys *hashtable.Keys, times []int64, arguments [][]*tuple.Vector) {
	n := keys.Len()
	t.keyIDs, t.starts = state.Resized(t.keyIDs, n), state.Resized(t.starts, n)
	t.Keys.Intern(keys, tuple.Sequence(n), t.keyIDs)
	if len(times) == 0 {
		clear(t.starts)
	} else {
		copy(t.starts, times)
		g.panesOf(t.starts)
	}
	t.Update(t.recall(), arguments)
}

// recall returns the cells of t.keyIDs and t.starts. Most tuples go where their key's last did, so it locates only the rest.
func (t *Panes) recall() []uint32 {
	for len(t.recent) < t.Keys.Len() {
		t.recent = append(t.recent, recentCell{id: NoCell})
	}
	t.cells, t.missed = state.Resized(t.cells, len(t.keyIDs)), state.Resized(t.missed, len(t.keyIDs))
	keys, starts, cells, missed, n := t.keyIDs, t.starts, t.cells, t.missed, 0
	for row, key := range keys {
		recent, start := t.recent[key], starts[row]
		cells[row], missed[n], keys[n], starts[n] = recent.id, uint32(row), key, start
		differs := uint64(recent.start^start) | (uint64(recent.id)+1)>>32 // with no branch, as misses are hard to predict
		n += int((differs | -differs) >> 63)
	}
	t.keyIDs, t.starts = keys[:n], starts[:n]
	t.locate()
	for i, id := range t.ids {
		cells[missed[i]], t.recent[keys[i]] = id, recentCell{starts[i], id}
	}
	return cells
}

// openPanes holds tumbling or sliding time windows.
type openPanes struct {
	*Panes
	grid *Grid
	// byWindow is set if each cell is a whole window, even though the windows slide.
	byWindow bool
	list     []pane   // by id
	inPane   []uint32 // by cell: the next of its pane
	// waiting has the panes that no closed window has held, by start; entered has the rest, in order.
	waiting state.Timers
	entered []uint32
	latest  int64 // the start of the last pane

	queues *sliding.Aggregator // nil if each cell is a window
	// active has each key's newest entered cell, among others that were, by pane and then by
	// arrival. So keys come out in an order that batches and restarts do not affect.
	active    []uint32
	misplaced []uint32 // cells that belong before the end of active
}

type pane struct {
	first, last int64 // of its windows
	head, tail  uint32
	entered     bool
}

func newOpenPanes(spec *Spec) *openPanes {
	p := &openPanes{Panes: NewPanes(spec), grid: spec.Grid, byWindow: spec.Early, latest: eventtime.Min}
	if spec.Size != spec.Every && !spec.Early {
		p.queues = sliding.New(spec.aggregates, p.values)
	}
	return p
}

func (p *openPanes) table() *Cells { return &p.Cells }

func (p *openPanes) reset() {
	p.Reset()
	if p.queues != nil {
		p.queues.Reset()
	}
	p.list, p.inPane, p.waiting, p.entered = p.list[:0], p.inPane[:0], p.waiting[:0], p.entered[:0]
	p.active, p.misplaced, p.latest = p.active[:0], p.misplaced[:0], eventtime.Min
}

func (p *openPanes) absorb(from *Cells, sources []uint32) {
	for sources := range slices.Chunk(sources, tuple.ChunkRows) {
		p.keyIDs, p.starts = p.InternKeys(p.keyIDs, from, sources), p.starts[:0]
		for _, source := range sources {
			p.starts = append(p.starts, from.List[source].From)
		}
		p.locate()
		p.Take(p.ids, from, sources)
		for i, id := range p.ids {
			if int(id) == len(p.inPane) {
				p.link(id, p.paneIDs[i])
			} else if p.list[p.paneIDs[i]].entered {
				p.queues.Changed(p.keyIDs[i])
			}
		}
	}
}

// link adds a new cell to its pane, which may be new too.
func (p *openPanes) link(id, paneID uint32) {
	p.inPane = append(p.inPane, NoCell)
	if int(paneID) == len(p.list) {
		start := p.List[id].From
		first, last := p.grid.First(start), p.grid.last(start)
		if p.byWindow {
			first = last
		}
		p.list = append(p.list, pane{first: first, last: last, head: id, tail: id})
		p.waiting.Push(state.Timer{At: start, ID: paneID})
		p.latest = max(p.latest, start)
		return
	}
	pane := &p.list[paneID]
	p.inPane[pane.tail], pane.tail = id, id
	if pane.entered {
		p.enterCell(id)
	}
}

func (p *openPanes) enterCell(id uint32) {
	entering := p.List[id]
	p.queues.Insert(entering.key, id, func(other uint32) bool { return p.List[other].From < entering.From })
	if n := len(p.active); n > 0 && p.compareCells(id, p.active[n-1]) < 0 {
		p.misplaced = append(p.misplaced, id)
	} else {
		p.active = append(p.active, id)
	}
}

func (p *openPanes) compareCells(a, b uint32) int {
	return cmp.Or(cmp.Compare(p.List[a].From, p.List[b].From), cmp.Compare(a, b))
}

// mergeMisplaced moves the misplaced cells into active, working from its end.
func (p *openPanes) mergeMisplaced() {
	slices.SortFunc(p.misplaced, p.compareCells)
	end := len(p.active)
	p.active = append(p.active, p.misplaced...)
	for i, id := range slices.Backward(p.misplaced) {
		at, _ := slices.BinarySearchFunc(p.active[:end], id, p.compareCells)
		copy(p.active[at+i+1:], p.active[at:end])
		p.active[at+i], end = id, at
	}
	p.misplaced = p.misplaced[:0]
}

// nextWindow returns the first window, from a given one, that holds tuples, or eventtime.Max.
func (p *openPanes) nextWindow(from int64) int64 {
	switch {
	case len(p.entered) > 0:
		return from
	case len(p.waiting) > 0:
		return max(from, p.list[p.waiting[0].ID].first)
	}
	return eventtime.Max
}

func (p *openPanes) nextEnd(watermark int64) int64 {
	if p.live() == 0 {
		return eventtime.Max
	}
	return p.grid.End(p.nextWindow(p.grid.First(watermark)))
}

func (p *openPanes) lastEnd() int64 {
	if p.live() == 0 {
		return eventtime.Min
	}
	return p.grid.End(p.grid.last(p.latest))
}

func (p *openPanes) leastBounds(watermark int64) (start, end int64) {
	if watermark < p.grid.earliest {
		return eventtime.Min, eventtime.Min
	}
	window := p.grid.First(watermark)
	return p.grid.Start(window), p.grid.End(window)
}

func (p *openPanes) close(before, after int64, out *Output) error {
	return p.closeRange(p.grid.First(before), p.grid.First(after), out)
}

// closeRange closes the windows from first up to open, which stays open.
func (p *openPanes) closeRange(first, open int64, out *Output) error {
	out.readFrom(&p.Cells)
	if p.queues == nil || out == nil {
		return p.closeWhole(open, out)
	}
	for window := p.nextWindow(first); window < open; window = p.nextWindow(window + 1) {
		if err := p.slide(window, out); err != nil {
			return err
		}
	}
	return nil
}

// closeWhole ends the panes whose windows are all before open, each as a window of its own.
func (p *openPanes) closeWhole(open int64, out *Output) error {
	for len(p.waiting) > 0 && p.list[p.waiting[0].ID].last < open {
		pane := p.list[p.waiting.Pop().ID]
		start, end := p.grid.Start(pane.last), p.grid.End(pane.last)
		for id := pane.head; id != NoCell; id = p.inPane[id] {
			p.kill(id)
			if err := out.addCell(id, start, end); err != nil {
				return err
			}
		}
	}
	return nil
}

// slide closes one sliding window.
func (p *openPanes) slide(window int64, out *Output) error {
	for len(p.waiting) > 0 && p.list[p.waiting[0].ID].first <= window {
		p.enterPane(p.waiting.Pop().ID)
	}
	start, end := p.grid.Start(window), p.grid.End(window)
	p.mergeMisplaced()
	active, keys := p.active[:0], p.keyIDs[:0]
	for _, id := range p.active {
		key := p.List[id].key
		if p.List[id].dead || p.queues.Newest(key) != id {
			continue
		}
		active, keys = append(active, id), append(keys, key)
	}
	p.active, p.keyIDs = active, keys
	if err := out.addQueues(p.queues, keys, start, end); err != nil {
		return err
	}
	for ; len(p.entered) > 0 && p.list[p.entered[0]].last <= window; p.entered = p.entered[1:] {
		for id := p.list[p.entered[0]].head; id != NoCell; id = p.inPane[id] {
			p.pop(p.queues, p.List[id].key)
		}
	}
	return nil
}

func (p *openPanes) enterPane(paneID uint32) {
	pane := &p.list[paneID]
	pane.entered = true
	at, _ := slices.BinarySearchFunc(p.entered, pane.last+1, func(id uint32, last int64) int { return cmp.Compare(p.list[id].last, last) })
	p.entered = slices.Insert(p.entered, at, paneID)
	for id := pane.head; id != NoCell; id = p.inPane[id] {
		p.enterCell(id)
	}
}

func (p *openPanes) kept(int64) []uint32 { return p.liveCells() }
func (p *openPanes) isWasteful() bool    { return p.wasteful(0) }

func (p *openPanes) indexBytes(values int) int {
	size := p.panes.MemoryBytes() + p.index.MemoryBytes() + 4*(cap(p.inPane)+cap(p.active)) + 48*cap(p.list)
	if p.queues != nil {
		size += queueBytes(&p.Cells, values)
	}
	return size
}

// queueBytes estimates the memory of a sliding aggregator, given that of the cells' values.
func queueBytes(cells *Cells, values int) int {
	return sliding.EstimateBytes(cells.Keys.Len(), len(cells.List), len(cells.values), values)
}

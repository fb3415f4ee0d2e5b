package windows

import (
	"encoding/binary"
	"fmt"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// A window's snapshots and changes are parts of one form. Loading a part merges its
// cells in, then drops the windows that its watermark closes.
//
//	version    uvarint, 1
//	flags      uvarint; 1: first drop all that is held; 2: an early window has closed;
//	           4: a backlog follows
//	watermark  varint, Unix nanoseconds, like all times here
//	ended at   varint, where the end of finite input last left the watermark
//	numbers    uvarint, how many tuples have been numbered
//	backlog    with flag 4: two times and a uvarint, the fields of type backlog
//
// If more bytes follow, they are:
//
//	keys       uvarint count, then each key as hashtable.Keys.Encode writes it
//	cells      uvarint count, then for each:
//	  key        uvarint, a place among the keys
//	  from       varint, less the previous cell's: the start of the pane, the session's
//	             first time, or in a count window the number of the key's earlier tuples
//	  span       uvarint, the session's last time less its first, or 0
//	  tuples     uvarint; 0 for a closed session that is kept to tell what is late
//	values     for each aggregate, every cell's value as its accumulator writes it. Sliding
//	           and session windows use the accumulators of aggregate.Numbered
//
// A varint is zigzag.
const (
	windowVersion = 1
	emptiedFlag   = 1
	closedFlag    = 2
	backlogFlag   = 4
)

// head is what a part says besides its cells.
type head struct {
	// Frontier is the watermark up to which windows have closed.
	eventtime.Frontier
	numbers   int64 // how many tuples were numbered
	hasClosed bool  // only kept for an early window
	backlog   backlog
}

func (h *head) encodeHead(dst []byte, flags uint64) []byte {
	if h.hasClosed {
		flags |= closedFlag
	}
	if h.backlog.exists {
		flags |= backlogFlag
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, windowVersion), flags)
	dst = binary.AppendUvarint(h.Encode(dst), uint64(h.numbers))
	if b := h.backlog; b.exists {
		dst = binary.AppendUvarint(binary.AppendVarint(binary.AppendVarint(dst, b.from), b.to), b.given)
	}
	return dst
}

// decodeHead reads the head that follows this one.
func (h *head) decodeHead(spec *Spec, in *state.Reader) (emptied bool, err error) {
	if version := in.Uvarint(); in.Err == nil && version != windowVersion {
		return false, fmt.Errorf("the windows are stored in format %d, which needs a newer tridentctl", version)
	}
	flags, before := in.Uvarint(), h.At
	*h = head{Frontier: eventtime.ReadFrontier(in), numbers: int64(in.Uvarint()), hasClosed: flags == closedFlag}
	if flags == backlogFlag {
		h.backlog = backlog{exists: true, from: in.Varint(), to: in.Varint(), given: in.Uvarint()}
		in.Require(h.backlog.from <= h.backlog.to && h.backlog.to <= h.At)
	}
	isKnown := flags <= emptiedFlag || flags == closedFlag && spec.Early || flags == backlogFlag && !spec.Early && spec.Measure != topology.ByCount
	in.Require(isKnown && h.At >= before)
	return flags == emptiedFlag, in.Err
}

// encodePart appends a part with the given cells of a table.
func (table *Table) encodePart(dst []byte, t *Cells, ids []uint32) []byte {
	dst = table.encodeHead(dst, 0)
	if len(ids) == 0 {
		return dst
	}
	if len(ids) < len(t.List) || t.dead > 0 {
		chosen := table.spec.NewCells()
		chosen.appendCopies(t, ids)
		t = &chosen
	}
	dst = t.Keys.Keys().Encode(binary.AppendUvarint(dst, uint64(t.Keys.Len())))
	dst = binary.AppendUvarint(dst, uint64(len(t.List)))
	var previous int64
	for _, c := range t.List {
		dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(c.key)), c.From-previous)
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(c.To-c.From)), uint64(c.Tuples))
		previous = c.From
	}
	for _, value := range t.values {
		dst = value.Encode(dst)
	}
	return dst
}

// Load implements state.Table.
func (table *Table) Load(stored []byte) error {
	in := state.Reader{Rest: stored}
	before := table.At
	emptied, err := table.decodeHead(table.spec, &in)
	if err != nil {
		return err
	}
	if table.backlog.exists {
		return spill.ErrStaysOnDisk
	}
	table.resume()
	if emptied {
		table.open = table.spec.newOpen()
	}
	if len(in.Rest) > 0 {
		t := table.spec.NewCells()
		if err := table.spec.decodeCells(&t, &in); err != nil {
			return err
		}
		table.open.absorb(&t, tuple.Sequence(len(t.List)))
		table.meter.NoteWrite(len(t.List))
	}
	return table.settle(table.open.close(before, table.At, nil), nil)
}

// resume follows the reading of a stored head.
func (table *Table) resume() {
	table.flushed = table.head
	if table.spec.Measure == topology.ByProcessingTime && (table.spec.Starts.Used || table.spec.Ends.Used) {
		table.Alarm = state.AtOnce // only a batch can tell what a later node waits for
	}
}

func (s *Spec) decodeCells(t *Cells, in *state.Reader) error {
	var keys hashtable.Keys
	n := in.Length()
	in.Decode(&keys, n)
	if in.Err != nil {
		return in.Err
	}
	t.Keys.Intern(&keys, tuple.Sequence(n), make([]uint32, n))
	var from int64
	for range in.Length() {
		key := in.Uvarint()
		from += in.Varint()
		c := Cell{key: uint32(key), From: from, To: from + int64(in.Uvarint()), Tuples: int64(in.Uvarint())}
		if !in.Require(key < uint64(t.Keys.Len()) && s.isPossible(c)) {
			return in.Err
		}
		t.List = append(t.List, c)
	}
	for _, value := range t.values {
		in.Decode(value, len(t.List))
	}
	return in.End()
}

func (s *Spec) isPossible(c Cell) bool {
	switch {
	case c.Tuples < 0 || c.To < c.From:
		return false
	case s.Measure == topology.ByCount:
		return c.From >= 0 && c.Tuples > 0 && c.Tuples <= s.Every
	}
	return c.To <= s.Latest
}

// Snapshot implements state.Table.
func (table *Table) Snapshot() [][]byte {
	const cellsInPart = 1 << 16
	parts := [][]byte{table.encodeHead(nil, 0)}
	for ids := range slices.Chunk(table.open.kept(table.At), cellsInPart) {
		parts = append(parts, table.encodePart(nil, table.open.table(), ids))
	}
	return parts
}

// EstimateBytes implements state.Table.
func (table *Table) EstimateBytes() int64 {
	const sampleSize = 256
	ids := table.open.kept(table.At)
	var sample []uint32
	for i := 0; i < len(ids); i += 1 + len(ids)/sampleSize {
		sample = append(sample, ids[i])
	}
	size := int64(len(table.encodePart(nil, table.open.table(), sample)))
	return size * int64(max(len(ids), 1)) / int64(max(len(sample), 1))
}

// Flush implements state.Table.
func (table *Table) Flush(log *state.Changelog) {
	if log != nil {
		table.logChange(log)
	}
	table.added, table.appended, table.emptied, table.flushed = nil, nil, false, table.head
}

func (table *Table) logChange(log *state.Changelog) {
	if table.emptied {
		log.Add(table.encodeHead(nil, emptiedFlag))
		return
	}
	for _, part := range table.appended {
		log.Add(part)
	}
	// Panes that were late, or have closed already, need not be loaded.
	openFrom := int64(eventtime.Min)
	if g := table.spec.Grid; g != nil {
		openFrom = g.Start(g.First(table.At))
	}
	needsHead := table.Frontier != table.flushed.Frontier || table.backlog != table.flushed.backlog
	for _, cells := range table.added {
		if ids := cells.Select(nil, func(c *Cell) bool { return c.From >= openFrom }); len(ids) > 0 {
			log.Add(table.encodePart(nil, cells, ids))
			needsHead = false
		}
	}
	if needsHead {
		log.Add(table.encodeHead(nil, 0))
	}
}

package windows

// In sorted runs, a window is records of two kinds (see package spill).
//
// A cell's record holds what one batch added to it, or several together. Its key is the cell's,
// as hashtable.Keys.Encode writes it. Its prefix is from the key's hash, and for a pane also
// from its slot. Its value is:
//
//	varint   from
//	uvarint  span, then tuples, as in a part
//	uvarint  for a pane, how many cells were logged before its first; otherwise 0
//	values   one group of each aggregate
//
// A timer is a timed record at the first or the last time of a part of a session. Its value is
// the prefix of the session's cells, in 8 bytes.
//
// A note is the head of a part, then the number of cells logged as a uvarint, and the last
// time of any of them as a varint.

import (
	"encoding/binary"
	"math/bits"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// paneSlots puts each pane in the slot of its last window. A window's panes are then in the
// window's own slot, or in that and the next.
type paneSlots struct {
	spill.Slots
	windows  int64 // in a slot
	overlaps bool  // a pane is in several windows
}

func newPaneSlots(step *topology.Window) paneSlots {
	s := paneSlots{overlaps: step.Size != step.Every && !step.Early}
	length := int64(time.Millisecond) // a shorter slot would leave the hash few bits
	if s.overlaps {
		length = max(length, step.Size)
	}
	s.windows = (length-1)/step.Every + 1
	// A bit goes to the section, and one is spare for the extra windows that a zone can have.
	s.Slots = spill.Slots(bits.Len64(uint64(s.windows*step.Every)) - 3)
	return s
}

func (s paneSlots) of(window int64) int64 { return floorDiv(window, s.windows) }

// prefixOf returns the prefix of a cell, given its key's hash and where it starts.
func (s *Spec) prefixOf(hash uint64, from int64) uint64 {
	if s.Grid == nil {
		return spill.Hashed(hash)
	}
	return s.slots.Prefix(s.slots.of(s.Grid.last(from)), hash)
}

// openFrom returns the least From of a cell that a watermark does not make dead on its own.
func (s *Spec) openFrom(watermark int64) int64 {
	if s.Grid == nil {
		return eventtime.Min
	}
	return s.Grid.Start(s.Grid.First(watermark))
}

type note struct {
	head
	cells  int64
	latest int64
}

func (n *note) encode() []byte {
	return binary.AppendVarint(binary.AppendUvarint(n.encodeHead(nil, 0), uint64(n.cells)), n.latest)
}

func (s *Spec) decodeNote(stored []byte) (note, error) {
	n := note{head: head{Frontier: eventtime.NewFrontier()}, latest: eventtime.Min}
	if len(stored) == 0 {
		return n, nil
	}
	in := state.Reader{Rest: stored}
	if _, err := n.decodeHead(s, &in); err != nil {
		return n, err
	}
	n.cells, n.latest = int64(in.Uvarint()), in.Varint()
	return n, in.End()
}

// cellEncoder turns cells into records.
type cellEncoder struct {
	spec   *Spec
	single valueSet
	source [1]uint32

	cells     *Cells
	keys      []byte
	keyStarts []int
	value     []byte
}

func newCellEncoder(spec *Spec) *cellEncoder {
	return &cellEncoder{spec: spec, single: newValueSet(spec.aggregates)}
}

// readFrom says where the cells that follow are.
func (e *cellEncoder) readFrom(cells *Cells) {
	e.cells, e.keys, e.keyStarts = cells, cells.Keys.Keys().Encode(e.keys[:0]), append(e.keyStarts[:0], 0)
	for end := 0; end < len(e.keys); {
		tag, size := binary.Uvarint(e.keys[end:])
		end += size + int(max(tag, 1)) - 1
		e.keyStarts = append(e.keyStarts, end)
	}
}

// record returns a cell's record, which is valid until the next call. A dead cell's is empty.
func (e *cellEncoder) record(id uint32, number int64) spill.Record {
	c, first := e.cells.List[id], tuple.Sequence(1)
	e.single.reset()
	e.single.grow(1)
	if c.dead {
		c.Tuples = 0
	} else {
		e.source[0] = id
		e.single.merge(first, e.cells.values, e.source[:])
	}
	if e.spec.Grid == nil {
		number = 0
	}
	e.value = binary.AppendUvarint(binary.AppendVarint(e.value[:0], c.From), uint64(c.To-c.From))
	e.value = binary.AppendUvarint(binary.AppendUvarint(e.value, uint64(c.Tuples)), uint64(number))
	for _, value := range e.single {
		e.value = value.Encode(e.value)
	}
	prefix := e.spec.prefixOf(e.cells.Keys.Keys().Hash(int(c.key)), c.From)
	return spill.Record{Prefix: prefix, Key: e.keys[e.keyStarts[c.key]:e.keyStarts[c.key+1]], Value: e.value}
}

// storedCell is a record's value, with the aggregates' values still to be read.
type storedCell struct {
	Cell
	number int64
	values []byte
}

func (s *Spec) decodeCell(value []byte) (storedCell, error) {
	in := state.Reader{Rest: value}
	from := in.Varint()
	c := storedCell{Cell: Cell{From: from, To: from + int64(in.Uvarint()), Tuples: int64(in.Uvarint())}, number: int64(in.Uvarint())}
	c.values = in.Rest
	in.Require(s.isPossible(c.Cell))
	return c, in.Err
}

// addTimers gives the timers of a part of a session.
func addTimers(c Cell, prefix uint64, add spill.Visitor, buffer *[8]byte) error {
	binary.LittleEndian.PutUint64(buffer[:], prefix)
	if c.From < c.To {
		if err := add(spill.Timed(c.From, buffer[:])); err != nil {
			return err
		}
	}
	return add(spill.Timed(c.To, buffer[:]))
}

// scanTimers visits the timers from one time to another, both included.
func scanTimers(view *spill.View, from, to int64, visit func(at int64, prefix uint64) error) error {
	return view.ScanTimes(from, to, func(at int64, value []byte) error {
		if len(value) != 8 {
			return tuple.ErrMalformed
		}
		return visit(at, binary.LittleEndian.Uint64(value))
	})
}

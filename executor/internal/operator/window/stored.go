package window

import (
	"encoding/binary"
	"fmt"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// A window's snapshots and changes are parts of one form. Loading a part merges its
// cells in, then drops the windows that its watermark closes.
//
//	version    uvarint, 1
//	flags      uvarint; 1: first drop all that is held
//	watermark  varint, Unix nanoseconds, like all times here
//	ended at   varint, where the end of finite input last left the watermark
//	numbers    uvarint, how many tuples have been numbered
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
)

func (m *windowState) encodeHead(dst []byte, flags uint64) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, windowVersion), flags)
	return binary.AppendUvarint(m.Encode(dst), uint64(m.numbers))
}

// encodePart appends a part with the given cells of a table.
func (m *windowState) encodePart(dst []byte, t *cellTable, ids []uint32) []byte {
	if dst = m.encodeHead(dst, 0); len(ids) == 0 {
		return dst
	}
	if len(ids) < len(t.cells) || t.dead > 0 {
		chosen := m.spec.newTable()
		chosen.appendCopies(t, ids)
		t = &chosen
	}
	dst = t.keys.Keys().Encode(binary.AppendUvarint(dst, uint64(t.keys.Len())))
	dst = binary.AppendUvarint(dst, uint64(len(t.cells)))
	var previous int64
	for _, c := range t.cells {
		dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(c.key)), c.from-previous)
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(c.to-c.from)), uint64(c.tuples))
		previous = c.from
	}
	for _, value := range t.values {
		dst = value.Encode(dst)
	}
	return dst
}

func (m *windowState) Load(stored []byte) error {
	in := state.Reader{Rest: stored}
	if version := in.Uvarint(); in.Err == nil && version != windowVersion {
		return fmt.Errorf("the windows are stored in format %d, which needs a newer tridentctl", version)
	}
	flags, before := in.Uvarint(), m.At
	m.At, m.EndedAt, m.numbers = in.Varint(), in.Varint(), int64(in.Uvarint())
	if !in.Require(flags <= emptiedFlag && m.At >= before) {
		return in.Err
	}
	if m.spec.Measure == topology.ByProcessingTime && (m.spec.Starts.Used || m.spec.Ends.Used) {
		m.awaited = 1 // only a batch can tell what a later node waits for
	}
	if flags == emptiedFlag {
		m.open = m.spec.newOpen()
	}
	if len(in.Rest) > 0 {
		t := m.spec.newTable()
		if err := m.spec.decodeCells(&t, &in); err != nil {
			return err
		}
		m.open.absorb(&t, tuple.Sequence(len(t.cells)))
	}
	if err := m.open.close(before, m.At, nil); err != nil {
		return err
	}
	return m.compact()
}

func (s *windowSpec) decodeCells(t *cellTable, in *state.Reader) (err error) {
	var keys hashtable.Keys
	n := in.Length()
	if in.Rest, err = keys.Decode(in.Rest, n); err != nil {
		return err
	}
	t.keys.Intern(&keys, tuple.Sequence(n), make([]uint32, n))
	var from int64
	for range in.Length() {
		key := in.Uvarint()
		from += in.Varint()
		c := cell{key: uint32(key), from: from, to: from + int64(in.Uvarint()), tuples: int64(in.Uvarint())}
		if !in.Require(key < uint64(t.keys.Len()) && s.isPossible(c)) {
			return in.Err
		}
		t.cells = append(t.cells, c)
	}
	for _, value := range t.values {
		if in.Rest, err = value.Decode(in.Rest, len(t.cells)); err != nil {
			return err
		}
	}
	in.Require(len(in.Rest) == 0)
	return in.Err
}

func (s *windowSpec) isPossible(c cell) bool {
	switch {
	case c.tuples < 0 || c.to < c.from:
		return false
	case s.Measure == topology.ByCount:
		return c.from >= 0 && c.tuples > 0 && c.tuples <= s.Every
	}
	return c.to <= s.latest
}

package layers

// A block holds entries in order of their keys' hashes, and all of a run's that have one hash.
//
//	uvarint  n, at least 1
//	uvarint  the length of the keys
//	keys     n distinct keys (hashtable.Keys.EncodePacked)
//	values   n groups of each aggregate in turn (large.AppendToBlock)
//	marks    nothing if all are Plain, or else for each entry:
//	  byte     flags; the low two bits say that it is untimed (0), a tombstone (1), or has the
//	           time of the timed entry before it (2) or another (3)
//	  varint   if another, its time less that one's, or less 0 for the first
//	  varint   if flag 0x04, its floor less that time, less the same of the last entry that has a floor
//	  uvarint  if flag 0x10, the mask of the aggregates that it replaces
//
// The flag 0x08 is DropsUntimed. Differences wrap round at 64 bits.

import (
	"encoding/binary"

	"tridentctl/executor/internal/state/large"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/internal/wire"
	"tridentctl/plugins/hashtable"
)

const (
	isUntimed = iota
	isTombstone
	hasSameTime
	hasNewTime

	timeBits     = 0x03
	hasFloor     = 0x04
	dropsUntimed = 0x08
	hasReplaces  = 0x10
	markBits     = 0x1f
)

// appendBlock appends the entries as a block, given their keys in stored form.
func (e *Entries) appendBlock(dst, keys []byte, out *sstable.Writer) (_ []byte, err error) {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.Len())), uint64(len(keys)))
	dst = append(dst, keys...)
	for _, value := range e.Values {
		dst, err = large.AppendToBlock(dst, value, out)
		if err != nil {
			return nil, err
		}
	}
	var previous markCoder
	for _, mark := range e.marks {
		dst = previous.append(dst, mark)
	}
	return dst, nil
}

// markCoder holds what the next mark is stored as a difference from.
type markCoder struct{ time, floorGap int64 }

func (c *markCoder) append(dst []byte, m Mark) []byte {
	flags := len(dst)
	switch m.Time {
	case Dropped:
		return append(dst, isTombstone)
	case Untimed:
		dst = append(dst, isUntimed)
	case c.time:
		dst = append(dst, hasSameTime)
	default:
		dst, c.time = binary.AppendVarint(append(dst, hasNewTime), m.Time-c.time), m.Time
	}
	if m.Floor != NoCutoff {
		dst[flags] |= hasFloor
		dst, c.floorGap = binary.AppendVarint(dst, m.Floor-c.time-c.floorGap), m.Floor-c.time
	}
	if m.DropsUntimed {
		dst[flags] |= dropsUntimed
	}
	if m.Replaces != 0 {
		dst[flags] |= hasReplaces
		dst = binary.AppendUvarint(dst, uint64(m.Replaces))
	}
	return dst
}

func (c *markCoder) read(in *wire.Reader) Mark {
	flags, m := in.Byte(), Plain
	in.Require(flags <= markBits)
	switch flags & timeBits {
	case isTombstone:
		return Tombstone
	case hasNewTime:
		c.time += in.Varint()
		m.Time = c.time
	case hasSameTime:
		m.Time = c.time
	}
	if flags&hasFloor != 0 {
		c.floorGap += in.Varint()
		m.Floor = c.time + c.floorGap
	}
	if flags&hasReplaces != 0 {
		m.Replaces = Mask(in.Uvarint())
	}
	m.DropsUntimed = flags&dropsUntimed != 0
	return m
}

// readKeys takes from the start of a block the number of its entries, and their keys.
func readKeys(in *wire.Reader) (n int, keys hashtable.Packed, err error) {
	n = in.Length()
	stored := in.Bytes(in.Length())
	if !in.Require(0 < n && n <= len(stored)) {
		return 0, keys, in.Err
	}
	keys, err = hashtable.OpenPacked(stored)
	return n, keys, err
}

// decodeBlock adds the entries of a block.
func (e *Entries) decodeBlock(block []byte, run *sstable.Run) error {
	in, start := wire.Reader{Rest: block}, e.Len()
	n, keys, err := readKeys(&in)
	if err != nil {
		return err
	}
	if err := keys.AppendTo(&e.Keys, n); err != nil {
		return err
	}
	return e.decodeValues(&in, start, n, run)
}

// decodeValues reads what follows the keys of a block, whose first entry is to be number start.
func (e *Entries) decodeValues(in *wire.Reader, start, n int, run *sstable.Run) error {
	if e.earlier != nil {
		return e.decodeEarlier(in, start, n, run)
	}
	for _, value := range e.Values {
		large.ReadFromBlock(in, value, n, run)
	}
	if len(in.Rest) > 0 {
		var previous markCoder
		for i := range n {
			e.SetMark(start+i, previous.read(in))
		}
	}
	return in.End()
}

package sorted

// In sorted runs (see package spill), a row that can be looked up has a record whose prefix is
// from its slot of time and its key's hash. A buffer's row also has a timed record. The value
// of either is a uvarint, the number of the part that added the row, and then each field's
// value. Unless the layout is Scanned, a timed record has only the number, and stands for all
// of that part's rows with its time.
//
// A note is:
//
//	frontier  as eventtime.Frontier.Encode writes it
//	uvarint   how many parts there have been
//	varint    the greatest time of any row
//	floors    to the end: the number of a part, as a uvarint, and a time, as a varint
//
// A row is dead if it is before the first floor whose part is not earlier than its own. There
// is more than one only if rows have come that are before an earlier floor.

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// format implements spill.Format.
type format struct {
	*Layout
	// isHistory is set if parts have no bounds. Rows then die once they are Width before the latest.
	isHistory bool
}

type note struct {
	frontier eventtime.Frontier
	parts    uint64
	latest   int64
	floors   []floor // whose parts rise, and whose times fall
}

type floor struct {
	part uint64
	at   int64
}

func (n *note) encode() []byte {
	dst := binary.AppendVarint(binary.AppendUvarint(n.frontier.Encode(nil), n.parts), n.latest)
	for _, f := range n.floors {
		dst = binary.AppendVarint(binary.AppendUvarint(dst, f.part), f.at)
	}
	return dst
}

func decodeNote(stored []byte) (note, error) {
	if len(stored) == 0 {
		return note{frontier: eventtime.NewFrontier(), latest: eventtime.Min}, nil
	}
	in := state.Reader{Rest: stored}
	n := note{frontier: eventtime.ReadFrontier(&in), parts: in.Uvarint(), latest: in.Varint()}
	for len(in.Rest) > 0 {
		n.floors = append(n.floors, floor{in.Uvarint(), in.Varint()})
	}
	return n, in.Err
}

// floorOf returns the time before which the rows of a part are dead.
func (n *note) floorOf(part uint64) int64 {
	for _, f := range n.floors {
		if f.part >= part {
			return f.at
		}
	}
	return eventtime.Min
}

// least returns the time before which all rows are dead.
func (n *note) least() int64 { return n.floorOf(n.parts) }

// addPart follows a part with the given floor and times.
func (n *note) addPart(at int64, times []int64) {
	needed := n.least()
	if len(times) > 0 {
		needed, n.latest = min(needed, slices.Min(times)), max(n.latest, slices.Max(times))
	}
	at = max(at, needed)
	n.parts++
	n.floors = append(slices.DeleteFunc(n.floors, func(f floor) bool { return f.at <= at }), floor{n.parts, at})
}

// slotBits returns the logarithm of a slot's length, which is more than Width if it can be.
func (f format) slotBits() uint {
	const least, most = 24, 62 // a shorter slot would leave the hash few bits
	return uint(min(max(bits.Len64(uint64(f.Width)), least), most))
}

func (f format) slots() spill.Slots { return spill.Slots(f.slotBits() - 1) }

func (f format) prefixOf(at int64, hash uint64) uint64 {
	return f.slots().Prefix(at>>f.slotBits(), hash)
}

func (f format) isHashed() bool { return f.isHistory || len(f.Key) > 0 }

func (f format) keysOf(rows *tuple.Chunk) *hashtable.Keys {
	var key []*tuple.Vector
	for _, field := range f.Key {
		key = append(key, rows.Columns[field])
	}
	keys := new(hashtable.Keys)
	keys.Append(key, rows.Len)
	return keys
}

func (format) CheckNote(stored []byte) error {
	_, err := decodeNote(stored)
	return err
}

func (f format) Convert(stored []byte, parts [][]byte, add spill.Visitor) (after []byte, emptied bool, err error) {
	n, err := decodeNote(stored)
	if err != nil {
		return nil, false, err
	}
	// The floors come first, since each says which rows of the parts before it are still needed.
	bodies, floors := make([]state.Reader, len(parts)), make([]int64, len(parts))
	for i, part := range parts {
		bodies[i], floors[i] = state.Reader{Rest: part}, eventtime.Min
		bodies[i].Byte()
		if !f.isHistory {
			n.frontier, floors[i] = eventtime.ReadFrontier(&bodies[i]), bodies[i].Varint()
		}
	}
	for i := len(parts) - 2; i >= 0; i-- {
		floors[i] = max(floors[i], floors[i+1])
	}
	rows := tuple.NewChunk(f.Fields)
	for i := range parts {
		if err := f.decodeInto(rows, &bodies[i]); err != nil {
			return nil, false, err
		}
		times := rows.Columns[f.Time].Ints
		if f.isHistory && len(times) > 0 {
			floors[i] = shifted(max(n.latest, slices.Max(times)), -f.Width)
		}
		n.addPart(floors[i], times)
		if err := f.convertRows(rows, &n, add); err != nil {
			return nil, false, err
		}
	}
	return n.encode(), false, nil
}

// convertRows gives the records of the last part that a note follows.
func (f format) convertRows(rows *tuple.Chunk, n *note, add spill.Visitor) error {
	times, least, keys := rows.Columns[f.Time].Ints, n.least(), f.keysOf(rows)
	value := binary.AppendUvarint(nil, n.parts)
	numberEnd := len(value)
	for row, at := range times {
		if at < least {
			continue
		}
		value = value[:numberEnd]
		for _, column := range rows.Columns {
			value = column.EncodeValue(value, row)
		}
		if f.isHashed() {
			if err := add(spill.Record{Prefix: f.prefixOf(at, keys.Hash(row)), Value: value}); err != nil {
				return err
			}
		}
		if !f.Scanned {
			if f.isHistory || row > 0 && times[row-1] == at {
				continue
			}
			value = value[:numberEnd]
		}
		if err := add(spill.Timed(at, value)); err != nil {
			return err
		}
	}
	return nil
}

func (f format) HasExpired(older, later []byte) bool {
	a, errA := decodeNote(older)
	b, errB := decodeNote(later)
	return errA == nil && errB == nil && a.latest < b.floorOf(a.parts)
}

func (f format) Compact(runs *spill.View, _ bool, add spill.Visitor) error {
	s, err := f.read(runs)
	if err != nil {
		return err
	}
	times := f.newTimeReader()
	err = runs.Scan(f.prefixOf(s.least(), 0), spill.LastHashed, func(r spill.Record) error {
		row, err := times.read(r.Value)
		if err != nil || row.at < s.floorOf(row.part) {
			return err
		}
		return add(r)
	})
	if err != nil {
		return err
	}
	return runs.ScanTimes(s.least(), math.MaxInt64, func(at int64, value []byte) error {
		row, err := timedRow(at, value)
		if err != nil || at < s.floorOf(row.part) {
			return err
		}
		return add(spill.Timed(at, value))
	})
}

// storedRow is a record's value, with the fields still to be read.
type storedRow struct {
	at     int64
	part   uint64
	fields []byte
}

func timedRow(at int64, value []byte) (storedRow, error) {
	in := state.Reader{Rest: value}
	part := in.Uvarint()
	return storedRow{at, part, in.Rest}, in.Err
}

// timeReader finds the times of hashed records. It has the columns up to the time's.
type timeReader struct{ *tuple.Chunk }

func (f format) newTimeReader() timeReader { return timeReader{tuple.NewChunk(f.Fields[:f.Time+1])} }

func (t timeReader) read(value []byte) (storedRow, error) {
	in := state.Reader{Rest: value}
	row := storedRow{part: in.Uvarint()}
	row.fields = in.Rest
	t.Reset()
	for _, column := range t.Columns {
		in.Decode(column, 1)
	}
	if times := t.Columns[len(t.Columns)-1]; in.Err == nil && in.Require(!times.IsNil(0)) {
		row.at = times.Ints[0]
	}
	return row, in.Err
}

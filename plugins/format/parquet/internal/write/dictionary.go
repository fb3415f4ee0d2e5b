package write

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// dictionary numbers the distinct values of a column chunk.
type dictionary struct {
	width, mostBytes int

	values []byte   // in the encoding PLAIN
	ends   []uint32 // of each value
	slots  []int32  // a hash table of numbers, counted from 1
}

func (d *dictionary) len() int { return len(d.ends) }

func (d *dictionary) reset() {
	d.values, d.ends = d.values[:0], d.ends[:0]
	clear(d.slots)
}

func (d *dictionary) value(number int32) []byte {
	if number == 0 {
		return d.values[:d.ends[0]]
	}
	return d.values[d.ends[number-1]:d.ends[number]]
}

// add appends the number of each value to indices. If the dictionary grows too large, or most
// of its first values are distinct, it takes none of them, and must not be added to until reset.
func (d *dictionary) add(indices []int32, values []byte) (_ []int32, pays bool) {
	had, hadBytes := d.len(), len(d.values)
	mostBytes := d.mostBytes
	if had == 0 {
		mostBytes = min(mostBytes, len(values)*2/3)
	}
	for len(values) > 0 {
		var value []byte
		value, values = cutValue(values, d.width)
		if 2*d.len() >= len(d.slots) {
			d.grow()
		}
		slot := d.slotOf(value)
		if *slot == 0 {
			if len(d.values)+len(value) > mostBytes {
				d.values, d.ends = d.values[:hadBytes], d.ends[:had]
				return indices, false
			}
			d.values = append(d.values, value...)
			d.ends = append(d.ends, uint32(len(d.values)))
			*slot = int32(d.len())
		}
		indices = append(indices, *slot-1)
	}
	return indices, true
}

// slotOf returns the slot that has a value's number, or the empty one that should.
func (d *dictionary) slotOf(value []byte) *int32 {
	for i := xxh3.Hash(value); ; i++ {
		if slot := &d.slots[i&uint64(len(d.slots)-1)]; *slot == 0 || bytes.Equal(d.value(*slot-1), value) {
			return slot
		}
	}
}

func (d *dictionary) grow() {
	d.slots = make([]int32, max(64, 4*len(d.slots)))
	for number := range int32(d.len()) {
		*d.slotOf(d.value(number)) = number + 1
	}
}

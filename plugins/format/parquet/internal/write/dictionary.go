package write

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// dictionary numbers the distinct values of a column chunk.
type dictionary struct {
	width, mostBytes int

	values []byte   // in the encoding PLAIN
	ends   []uint32 // of each value
	slots  []slot   // a hash table
}

// slot has a value's number, counted from 1, and its tag: the value itself if it has eight bytes, or else its hash.
type slot struct {
	tag    uint64
	number int32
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
		d.grow()
	}
	for isWord := d.width == 8; len(values) > 0; {
		var value []byte
		var tag uint64
		if value, values = cutValue(values, d.width); isWord {
			tag = uint64(word(value))
		} else {
			tag = xxh3.Hash(value)
		}
		i := d.home(tag)
		for s := &d.slots[i]; s.number != 0 && (s.tag != tag || !isWord && !bytes.Equal(d.value(s.number-1), value)); s = &d.slots[i] {
			i = (i + 1) & (len(d.slots) - 1)
		}
		if number := d.slots[i].number; number != 0 {
			indices = append(indices, number-1)
			continue
		}
		if len(d.values)+len(value) > mostBytes {
			d.values, d.ends = d.values[:hadBytes], d.ends[:had]
			return indices, false
		}
		indices, d.values = append(indices, int32(d.len())), append(d.values, value...)
		d.ends = append(d.ends, uint32(len(d.values)))
		d.slots[i] = slot{tag, int32(d.len())}
		d.grow()
	}
	return indices, true
}

// home returns the first slot to try for a tag.
func (d *dictionary) home(tag uint64) int {
	high, low := bits.Mul64(tag, 0x9e3779b97f4a7c15)
	place, _ := bits.Mul64((high^low)*0xbf58476d1ce4e5b9, uint64(len(d.slots)))
	return int(place)
}

// grow keeps the table at most half full.
func (d *dictionary) grow() {
	old := d.slots
	if 2*d.len() < len(old) {
		return
	}
	d.slots = make([]slot, max(64, 2*len(old)))
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		i := d.home(s.tag)
		for d.slots[i].number != 0 {
			i = (i + 1) & (len(d.slots) - 1)
		}
		d.slots[i] = s
	}
}

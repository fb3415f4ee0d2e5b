package extsort

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"tridentctl/plugins/tuple"
)

// Order says how rows are sorted. Rows that tie stay in the order in which they were added.
type Order struct {
	Columns []Column
	// ReverseTies puts the last added of such rows first instead.
	ReverseTies bool
}

// Column is one of the columns that an Order compares in turn.
type Column struct {
	Index      int
	Descending bool
}

// ByKey returns the order of rows whose first columns are their key.
func ByKey(keyWidth int) Order {
	var o Order
	for i := range keyWidth {
		o.Columns = append(o.Columns, Column{Index: i})
	}
	return o
}

// Reversed returns the order that gives the same rows backwards.
func (o Order) Reversed() Order {
	reversed := Order{ReverseTies: !o.ReverseTies}
	for _, c := range o.Columns {
		reversed.Columns = append(reversed.Columns, Column{c.Index, !c.Descending})
	}
	return reversed
}

// compare orders two rows. Arrival is negative if the first was added earlier.
func (o Order) compare(a *tuple.Chunk, i int, b *tuple.Chunk, j, arrival int) int {
	for _, c := range o.Columns {
		order := tuple.Compare(a.Columns[c.Index], i, b.Columns[c.Index], j)
		if order != 0 && c.Descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	if o.ReverseTies {
		return -arrival
	}
	return arrival
}

// entry is a row and a number that settles most comparisons without a look at it.
type entry struct {
	prefix uint64
	row    uint32
}

// entryBytes is what sorting takes for each row.
const entryBytes = 20

// sort returns the places of the rows in order.
func (o Order) sort(rows *tuple.Chunk) []uint32 {
	entries := make([]entry, rows.Len)
	for i := range entries {
		entries[i].row = uint32(i)
	}
	if len(o.Columns) > 0 {
		setPrefixes(entries, rows.Columns[o.Columns[0].Index], o.Columns[0].Descending)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return o.compare(rows, int(a.row), rows, int(b.row), int(a.row)-int(b.row))
	})
	places := make([]uint32, len(entries))
	for i, e := range entries {
		places[i] = e.row
	}
	return places
}

const signBit = 1 << 63

// setPrefixes gives an earlier value a prefix that is no greater. It leaves decimals and lists at 0.
func setPrefixes(entries []entry, values *tuple.Vector, descending bool) {
	layout, shared := values.Type.Layout(), 0
	if layout == tuple.TextLayout {
		shared = sharedBytes(values)
	}
	for i := range entries {
		var prefix uint64
		switch {
		case values.IsNil(i):
		case layout == tuple.IntLayout:
			prefix = uint64(values.Ints[i]) ^ signBit
		case layout == tuple.FloatLayout && values.Floats[i] < 0:
			prefix = ^math.Float64bits(values.Floats[i])
		case layout == tuple.FloatLayout:
			prefix = math.Float64bits(values.Floats[i]) | signBit // the same for 0 and -0
		case layout == tuple.TextLayout:
			var first [8]byte
			copy(first[:], values.Text(i)[shared:])
			prefix = binary.BigEndian.Uint64(first[:])
		}
		if descending {
			prefix = ^prefix
		}
		entries[i].prefix = prefix
	}
}

// sharedBytes returns the length of the start that all the texts have in common.
func sharedBytes(texts *tuple.Vector) int {
	var shared []byte
	started := false
	for i := range texts.Len() {
		if texts.IsNil(i) {
			continue
		}
		text, n := texts.Text(i), 0
		if !started {
			shared, started = text, true
		}
		for n < len(shared) && n < len(text) && shared[n] == text[n] {
			n++
		}
		shared = shared[:n]
	}
	return len(shared)
}

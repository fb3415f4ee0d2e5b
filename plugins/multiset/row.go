package multiset

import (
	"bytes"
	"math"

	"tridentctl/plugins/tuple"
)

// Order lists the columns that make up a member, the most significant first.
type Order []SortColumn

// SortColumn is one column of an Order.
type SortColumn struct {
	Column     int
	Descending bool
}

// mask returns the bits to flip in the column's values.
func (c SortColumn) mask() uint64 {
	if c.Descending {
		return math.MaxUint64
	}
	return 0
}

// Ascending returns the order of some columns, each rising.
func Ascending(columns []int) Order {
	order := make(Order, len(columns))
	for i, column := range columns {
		order[i].Column = column
	}
	return order
}

// AppendRow appends the member that stands for one row of the columns.
func (o Order) AppendRow(dst []byte, columns []*tuple.Vector, row int) []byte {
	for _, c := range o {
		dst = AppendValue(dst, columns[c.Column], row, c.Descending)
	}
	return dst
}

// NilRow returns the member that stands for a row of nils.
func (o Order) NilRow() []byte { return bytes.Repeat([]byte{nilValue}, len(o)) }

// Members replaces out, a String vector, with the members of the first n rows of the columns.
func (o Order) Members(out *tuple.Vector, columns []*tuple.Vector, n int) {
	out.Reset()
	out.Resize(n)
	for row := range n {
		start := len(out.Bytes)
		out.Bytes = o.AppendRow(out.Bytes, columns, row)
		out.Spans[row] = tuple.Span{Start: uint32(start), End: uint32(len(out.Bytes))}
	}
}

// Row adds the row that a member stands for to those columns that the order names.
func (d *Decoder) Row(o Order, columns []*tuple.Vector, member []byte) (err error) {
	for _, c := range o {
		if member, err = d.Value(columns[c.Column], member, c.Descending); err != nil {
			return err
		}
	}
	return nil
}

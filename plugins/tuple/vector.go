package tuple

import (
	"errors"
	"math"
	"slices"

	"tridentctl/plugins/decimal"
)

// Span is a half-open range of a vector's Bytes or Elems.
type Span struct{ Start, End uint32 }

// Len returns the number of bytes or elements in the span.
func (s Span) Len() int { return int(s.End - s.Start) }

// Vector is a column of values of one type. It holds no pointer per row.
//
// Its fields are exported so that hot loops can read and fill them directly,
// after Resize. The value under a nil is arbitrary, but its span is in range.
type Vector struct {
	Type     Type
	Nils     []bool    // empty if no value is nil, else one for each row
	Ints     []int64   // Int, Time, Bool (0 or 1) and Nil
	Floats   []float64 // Float
	Spans    []Span    // String, JSON and Bytes, into Bytes; lists, into Elems
	Bytes    []byte
	Elems    *Vector
	Decimals []decimal.Unscaled // decimal types, whose scale is the type's

	// While Bytes or Elems belong to someone else, the vector's own wait here.
	borrowed bool
	ownBytes []byte
	ownElems *Vector
}

var errVectorTooLarge = errors.New("one field holds more than 4 GiB at once; lower batch.max_bytes, or the spout's batch_size")

// NewVector returns an empty vector of type t.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	if t.IsList() {
		v.Elems = NewVector(t.Elem())
	}
	return v
}

func (v *Vector) hasSpans() bool { return v.Type.Layout().HasSpans() }

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Spans) + len(v.Decimals) }

// Size returns about the bytes that the vector's values take, with all that it borrows.
func (v *Vector) Size() int {
	size := 8*(len(v.Ints)+len(v.Floats)+len(v.Spans)) + 16*len(v.Decimals) + len(v.Bytes)
	if v.Elems != nil {
		size += v.Elems.Size()
	}
	return size
}

// MemoryBytes is Size with the spare capacity of the vector's buffers.
func (v *Vector) MemoryBytes() int {
	size := 8*(cap(v.Ints)+cap(v.Floats)+cap(v.Spans)) + 16*cap(v.Decimals) + cap(v.Bytes) + cap(v.Nils)
	if v.Elems != nil {
		size += v.Elems.MemoryBytes()
	}
	return size
}

// Reset empties the vector, ends any borrowing and keeps its buffers.
func (v *Vector) Reset() {
	if v.borrowed {
		v.Bytes, v.Elems, v.borrowed = v.ownBytes, v.ownElems, false
	}
	v.Nils, v.Ints, v.Floats, v.Spans, v.Bytes = v.Nils[:0], v.Ints[:0], v.Floats[:0], v.Spans[:0], v.Bytes[:0]
	v.Decimals = v.Decimals[:0]
	if v.Elems != nil {
		v.Elems.Reset()
	}
}

// Resize sets the number of rows. Added rows are not nil and hold leftovers,
// so the caller must set each.
func (v *Vector) Resize(n int) {
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = resize(v.Ints, n)
	case FloatLayout:
		v.Floats = resize(v.Floats, n)
	case DecimalLayout:
		v.Decimals = resize(v.Decimals, n)
	default:
		v.Spans = resize(v.Spans, n)
	}
	if had := len(v.Nils); had > 0 {
		v.Nils = resize(v.Nils, n)
		clear(v.Nils[min(had, n):])
	}
}

// cell is what a vector holds for one row.
type cell interface {
	int64 | float64 | decimal.Unscaled | Span | bool
}

func resize[T cell](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, max(n, 2*cap(s))-len(s))
	}
	return s[:n]
}

// Borrow makes Spans refer to bytes, which must not change while the vector is
// in use. Earlier rows lose their meaning. Storing text later copies the rest.
func (v *Vector) Borrow(bytes []byte) { v.borrow(bytes, nil) }

// BorrowElems is Borrow for the elements of a list vector.
func (v *Vector) BorrowElems(elems *Vector) { v.borrow(nil, elems) }

func (v *Vector) borrow(bytes []byte, elems *Vector) {
	if !v.borrowed {
		v.ownBytes, v.ownElems, v.borrowed = v.Bytes, v.Elems, true
	}
	v.Bytes, v.Elems = bytes, elems
}

// IsNil reports whether row i is nil.
func (v *Vector) IsNil(i int) bool { return len(v.Nils) > 0 && v.Nils[i] }

// IsTrue reports whether row i of a Bool vector is true, not false or nil.
func (v *Vector) IsTrue(i int) bool { return v.Ints[i] != 0 && !v.IsNil(i) }

// Text returns row i of a String, JSON or Bytes vector, without copying.
func (v *Vector) Text(i int) []byte { return v.Bytes[v.Spans[i].Start:v.Spans[i].End] }

// SetNil makes row i nil.
func (v *Vector) SetNil(i int) {
	if len(v.Nils) == 0 {
		v.Nils = resize(v.Nils, v.Len())
		clear(v.Nils)
	}
	v.Nils[i] = true
	if v.hasSpans() {
		v.Spans[i] = Span{}
	}
}

// SetText stores a copy of text in row i. If the vector is borrowing, every
// row must hold a span that is in range.
func (v *Vector) SetText(i int, text []byte) {
	span := v.storeText(text)
	v.Spans[i] = span
	v.clearNil(i)
}

func (v *Vector) clearNil(i int) {
	if len(v.Nils) > 0 {
		v.Nils[i] = false
	}
}

func (v *Vector) storeText(text []byte) Span {
	v.own()
	start := len(v.Bytes)
	v.Bytes = append(v.Bytes, text...)
	return newSpan(start, len(v.Bytes))
}

func newSpan(start, end int) Span {
	if uint64(end) > math.MaxUint32 {
		panic(errVectorTooLarge)
	}
	return Span{uint32(start), uint32(end)}
}

func (v *Vector) appendNotNil() {
	if len(v.Nils) > 0 {
		v.Nils = append(v.Nils, false)
	}
}

// AppendNil adds a nil.
func (v *Vector) AppendNil() {
	n := v.Len()
	v.Resize(n + 1)
	v.SetNil(n)
}

// AppendInt adds a row to an Int or Time vector.
func (v *Vector) AppendInt(x int64) {
	v.Ints = append(v.Ints, x)
	v.appendNotNil()
}

// AppendBool adds a row to a Bool vector.
func (v *Vector) AppendBool(x bool) {
	if x {
		v.AppendInt(1)
	} else {
		v.AppendInt(0)
	}
}

// AppendFloat adds a row to a Float vector.
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.appendNotNil()
}

// AppendDecimal adds a row to a decimal vector. It has the vector's scale.
func (v *Vector) AppendDecimal(x decimal.Unscaled) {
	v.Decimals = append(v.Decimals, x)
	v.appendNotNil()
}

// AppendText adds a copy of text to a String, JSON or Bytes vector.
func (v *Vector) AppendText(text []byte) {
	span := v.storeText(text)
	v.Spans = append(v.Spans, span)
	v.appendNotNil()
}

// AppendList adds a row to a list vector: the elements of Elems from start to
// its end, which the caller has just appended there.
func (v *Vector) AppendList(start int) {
	v.Spans = append(v.Spans, newSpan(start, v.Elems.Len()))
	v.appendNotNil()
}

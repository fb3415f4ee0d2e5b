package tuple

import (
	"math"
	"slices"
)

// View makes v the given rows of src, which has the same type. Text and list
// elements are borrowed, so v is valid only while src is.
func (v *Vector) View(src *Vector, rows []uint32) {
	v.Reset()
	v.Nils = gatherNils(v.Nils, src, rows)
	if v.hasSpans() {
		v.borrow(src.Bytes, src.Elems)
	}
	v.gatherCells(src, rows)
}

// gatherCells appends what src holds for the given rows. Spans stay those of src.
func (v *Vector) gatherCells(src *Vector, rows []uint32) {
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = gather(v.Ints, src.Ints, rows)
	case FloatLayout:
		v.Floats = gather(v.Floats, src.Floats, rows)
	case DecimalLayout:
		v.Decimals = gather(v.Decimals, src.Decimals, rows)
	default:
		v.Spans = gather(v.Spans, src.Spans, rows)
	}
}

// Window returns rows start to end of v, sharing all of its memory. The result
// is for reading only.
func (v *Vector) Window(start, end int) Vector {
	w := Vector{Type: v.Type, Bytes: v.Bytes, Elems: v.Elems}
	if len(v.Nils) > 0 {
		w.Nils = v.Nils[start:end]
	}
	switch v.Type.Layout() {
	case IntLayout:
		w.Ints = v.Ints[start:end]
	case FloatLayout:
		w.Floats = v.Floats[start:end]
	case DecimalLayout:
		w.Decimals = v.Decimals[start:end]
	default:
		w.Spans = v.Spans[start:end]
	}
	return w
}

func gather[T cell](dst, src []T, rows []uint32) []T {
	had := len(dst)
	dst = resize(dst, had+len(rows))
	added := dst[had:][:len(rows)]
	for i, row := range rows {
		added[i] = src[row]
	}
	return dst
}

func gatherNils(dst []bool, src *Vector, rows []uint32) []bool {
	if len(src.Nils) == 0 {
		return dst
	}
	return gather(dst, src.Nils, rows)
}

// AppendRows adds copies of the given rows of src, which has the same type.
func (v *Vector) AppendRows(src *Vector, rows []uint32) {
	had := v.Len()
	if v.hasSpans() {
		v.appendSpans(src, rows)
	} else {
		v.gatherCells(src, rows)
	}
	v.Resize(had + len(rows))
	if len(src.Nils) > 0 {
		for i, row := range rows {
			if src.Nils[row] {
				v.SetNil(had + i)
			}
		}
	}
}

// longText is the length from which it is worth looking for rows that share their text.
const longText = 256

// appendSpans copies text or lists. What rows share is copied once, since a lookup or a
// running aggregate can give every row the same large value.
func (v *Vector) appendSpans(src *Vector, rows []uint32) {
	v.own()
	long := longText
	if v.Type.IsList() {
		long = 1
	}
	var from, copied Span
	for i, row := range rows {
		if span := src.Spans[row]; span != from {
			if span.Len() >= long {
				if mayOverlap(src.Spans, rows[i:]) {
					v.appendOverlapping(src, rows[i:])
					return
				}
				long = math.MaxInt
			}
			from, copied = span, v.storeSpan(src, span)
		}
		v.Spans = append(v.Spans, copied)
	}
}

// mayOverlap reports whether any of the rows starts before an earlier one ends, other than
// one that repeats the row before it.
func mayOverlap(spans []Span, rows []uint32) bool {
	var previous Span
	var reached uint32
	for _, row := range rows {
		span := spans[row]
		if span != previous && span.Start < reached && span.Len() > 0 {
			return true
		}
		previous, reached = span, max(reached, span.End)
	}
	return false
}

// appendOverlapping is appendSpans for spans in any order. It copies their union.
func (v *Vector) appendOverlapping(src *Vector, rows []uint32) {
	had := len(v.Spans)
	v.Spans = gather(v.Spans, src.Spans, rows)
	spans := v.Spans[had:]
	order := make([]uint64, len(spans)) // each span's start, then its place
	for i, span := range spans {
		order[i] = uint64(span.Start)<<32 | uint64(i)
	}
	slices.Sort(order)
	for len(order) > 0 {
		union, count := spans[uint32(order[0])], 1
		for ; count < len(order) && uint32(order[count]>>32) <= union.End; count++ {
			union.End = max(union.End, spans[uint32(order[count])].End)
		}
		shift := v.storeSpan(src, union).Start - union.Start // may wrap, and wraps back
		for _, entry := range order[:count] {
			span := &spans[uint32(entry)]
			span.Start, span.End = span.Start+shift, span.End+shift
		}
		order = order[count:]
	}
}

func (v *Vector) storeSpan(src *Vector, span Span) Span {
	if v.Type.IsText() {
		return v.storeText(src.Bytes[span.Start:span.End])
	}
	v.own()
	start := v.Elems.Len()
	elems := src.Elems.Window(int(span.Start), int(span.End))
	v.Elems.AppendRows(&elems, Sequence(span.Len()))
	return newSpan(start, v.Elems.Len())
}

// AppendFrom adds a copy of row j of src, which has the same type.
func (v *Vector) AppendFrom(src *Vector, j int) {
	v.AppendRows(src, []uint32{uint32(j)})
}

// SetFrom overwrites row i with a copy of row j of src, which has the same
// type. The space of overwritten text or elements stays in use until Compact.
func (v *Vector) SetFrom(i int, src *Vector, j int) {
	if src.IsNil(j) {
		v.SetNil(i)
		return
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints[i] = src.Ints[j]
	case FloatLayout:
		v.Floats[i] = src.Floats[j]
	case DecimalLayout:
		v.Decimals[i] = src.Decimals[j]
	default:
		span := v.storeSpan(src, src.Spans[j])
		v.Spans[i] = span
	}
	v.clearNil(i)
}

// Compact frees the text and elements that no row refers to.
func (v *Vector) Compact() {
	if !v.hasSpans() {
		return
	}
	v.own()
	fresh := NewVector(v.Type)
	v.borrow(v.Bytes, v.Elems)
	v.ownBytes, v.ownElems = fresh.Bytes, fresh.Elems
	v.own()
	v.ownBytes = nil
}

// own ends borrowing by copying what the rows refer to.
func (v *Vector) own() {
	if v.borrowed {
		v.copyBorrowed()
	}
}

func (v *Vector) copyBorrowed() {
	lender := Vector{Type: v.Type, Bytes: v.Bytes, Elems: v.Elems}
	v.Bytes, v.Elems, v.borrowed = v.ownBytes[:0], v.ownElems, false
	if v.Elems != nil {
		v.Elems.Reset()
	}
	lender.Spans, v.Spans = v.Spans, v.Spans[:0] // each is read before it is overwritten
	v.appendSpans(&lender, Sequence(len(lender.Spans)))
}

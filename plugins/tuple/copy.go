package tuple

// View makes v the given rows of src, which has the same type. Text and list
// elements are borrowed, so v is valid only while src is.
func (v *Vector) View(src *Vector, rows []uint32) {
	v.Reset()
	v.Nils = gatherNils(v.Nils, src, rows)
	switch {
	case v.hasSpans():
		v.borrow(src.Bytes, src.Elems)
		v.Spans = gather(v.Spans, src.Spans, rows)
	case v.Type == Float:
		v.Floats = gather(v.Floats, src.Floats, rows)
	default:
		v.Ints = gather(v.Ints, src.Ints, rows)
	}
}

// Window returns rows start to end of v, sharing all of its memory. The result
// is for reading only.
func (v *Vector) Window(start, end int) Vector {
	w := Vector{Type: v.Type, Bytes: v.Bytes, Elems: v.Elems}
	if len(v.Nils) > 0 {
		w.Nils = v.Nils[start:end]
	}
	switch {
	case v.hasSpans():
		w.Spans = v.Spans[start:end]
	case v.Type == Float:
		w.Floats = v.Floats[start:end]
	default:
		w.Ints = v.Ints[start:end]
	}
	return w
}

func gather[T int64 | float64 | Span | bool](dst, src []T, rows []uint32) []T {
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
	switch {
	case v.hasSpans():
		v.appendSpans(src, rows)
	case v.Type == Float:
		v.Floats = gather(v.Floats, src.Floats, rows)
	default:
		v.Ints = gather(v.Ints, src.Ints, rows)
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

func (v *Vector) appendSpans(src *Vector, rows []uint32) {
	v.own()
	// Explode repeats a value for each element; one copy serves the whole run.
	var from, copied Span
	for _, row := range rows {
		if span := src.Spans[row]; span != from {
			from, copied = span, v.storeSpan(src, span)
		}
		v.Spans = append(v.Spans, copied)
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
	switch {
	case src.IsNil(j):
		v.SetNil(i)
		return
	case v.hasSpans():
		span := v.storeSpan(src, src.Spans[j])
		v.Spans[i] = span
	case v.Type == Float:
		v.Floats[i] = src.Floats[j]
	default:
		v.Ints[i] = src.Ints[j]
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
	for i, span := range v.Spans {
		v.Spans[i] = v.storeSpan(&lender, span)
	}
}

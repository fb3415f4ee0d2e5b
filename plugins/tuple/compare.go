package tuple

import (
	"bytes"
	"cmp"
)

// Compare orders row i of a and row j of b, which have the same type. Nil comes
// first, text is ordered by its bytes, and lists element by element.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch aNil, bNil := a.IsNil(i), b.IsNil(j); {
	case aNil && bNil:
		return 0
	case aNil:
		return -1
	case bNil:
		return 1
	}
	switch a.Type.Layout() {
	case IntLayout:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case FloatLayout:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	case DecimalLayout:
		return a.Decimals[i].Compare(b.Decimals[j])
	case TextLayout:
		return bytes.Compare(a.Text(i), b.Text(j))
	default:
		return compareLists(a.Elems, a.Spans[i], b.Elems, b.Spans[j])
	}
}

func compareLists(a *Vector, x Span, b *Vector, y Span) int {
	for k := range min(x.Len(), y.Len()) {
		if order := Compare(a, int(x.Start)+k, b, int(y.Start)+k); order != 0 {
			return order
		}
	}
	return cmp.Compare(x.Len(), y.Len())
}

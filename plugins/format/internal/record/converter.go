package record

import (
	"slices"

	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// Converter gives a field's type to a whole column of values, for a format that stores
// columns. One goroutine uses it.
type Converter struct{ column }

// NewConverter returns a converter to the type of f.
func NewConverter(f *field.Field) *Converter { return &Converter{newColumn(f)} }

// Convert fills out with count values, none of which is Null. One that the field cannot take
// becomes nil, and is passed to refuse.
func (c *Converter) Convert(out *tuple.Vector, count int, value func(i int) *Value, refuse func(i int, cause error)) {
	if out.Reset(); out.Type.IsList() && out.Elems == nil {
		out.Elems = tuple.NewVector(out.Type.Elem())
	}
	out.Resize(count)
	clear(out.Spans)
	out.Nils = append(out.Nils, make([]bool, count)...)
	c.vector, c.nils = out, out.Nils
	for i := range count {
		if v := value(i); c.isNilValue(v) {
			out.SetNil(i)
		} else if err := c.set(i, v); err != nil {
			out.SetNil(i)
			refuse(i, err)
		}
	}
	if !slices.Contains(out.Nils, true) {
		out.Nils = out.Nils[:0]
	}
}

func (c *Converter) isNilValue(v *Value) bool {
	if !c.HasNilValues() {
		return false
	}
	c.text, _ = v.appendText(c.text[:0]) // setting the value reports any error
	return c.IsNil(c.text)
}

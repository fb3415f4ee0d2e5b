package tuple

import "slices"

// Field is a named, typed member of a tuple.
type Field struct {
	Name string
	Type Type
}

// Schema lists the fields of a stream, in order.
type Schema []Field

// Index returns the position of the field called name, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return f.Name == name })
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Pick returns the fields at the given positions.
func (s Schema) Pick(positions []int) Schema {
	picked := make(Schema, len(positions))
	for i, p := range positions {
		picked[i] = s[p]
	}
	return picked
}

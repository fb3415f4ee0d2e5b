// Package tuple holds tuples as typed column vectors, the form in which they
// move between spouts, operators, states and sinks.
package tuple

import "slices"

// Type is the type of a field. Any value of any type may be nil.
// The numbers are stored in state folders and must not change.
type Type uint16

// The scalar types. ListOf builds the others.
const (
	Nil    Type = iota // the type of a bare nil; every value is nil
	String             // UTF-8 text
	Int                // 64 bits, signed
	Float              // 64 bits, finite
	Bool
	Time // nanoseconds since the Unix epoch, so years 1678 to 2261
	JSON // any JSON value but null, as compact text

	listStep Type = 8
)

// List is what a topology means by `list`: elements of any JSON type.
const List = JSON + listStep

var typeNames = [listStep]string{"nil", "string", "int", "float", "bool", "time", "json", "unknown"}

// ListOf returns the type of a list whose elements have type elem.
func ListOf(elem Type) Type { return elem + listStep }

// IsList reports whether t is a list type.
func (t Type) IsList() bool { return t >= listStep }

// Elem returns the element type of the list type t.
func (t Type) Elem() Type { return t - listStep }

// IsText reports whether values of t are held as bytes.
func (t Type) IsText() bool { return t == String || t == JSON }

func (t Type) String() string {
	switch {
	case t == List:
		return "list"
	case t.IsList():
		return "list of " + t.Elem().String()
	default:
		return typeNames[t]
	}
}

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

// Package config declares the keys of a YAML definition, reads values against
// those declarations, and reports mistakes at their place in the file.
package config

// Field declares one key of an object.
type Field struct {
	Name     string
	Doc      string
	Shape    Shape
	Required bool
	Default  string // as it would be written in YAML, without quotes
	Secret   bool   // no diagnostic shows the value
	// Catalogue is set if the key was declared by one.
	Catalogue Catalogue
}

// Catalogue is a set of plugins that declare keys within another plugin's definition,
// as formats do within a spout's.
type Catalogue interface {
	Keys() []Field
}

// Kind tells shapes apart.
type Kind string

// The kinds of shape.
const (
	RawKind        Kind = ""
	StringKind     Kind = "string"
	ExpressionKind Kind = "expression"
	IntKind        Kind = "int"
	FloatKind      Kind = "float"
	BoolKind       Kind = "bool"
	DurationKind   Kind = "duration"
	SizeKind       Kind = "size"
	PathKind       Kind = "path"
	EnumKind       Kind = "enum"
	ListKind       Kind = "list"
	MapKind        Kind = "map"
	ObjectKind     Kind = "object"
	OneOfKind      Kind = "one of"
)

// Shape says what a value must look like. Its members are for tools that
// describe a declaration; build one with the variables and functions below.
type Shape struct {
	Kind    Kind
	Values  []string // of an enum
	Elem    *Shape   // of a list or a map
	Fields  []Field  // of an object
	Choices []Shape  // of a one-of
	Range   *Range   // of an int, if it is bounded
	Signed  bool     // a duration may be negative
}

// Range bounds an int. Both ends are allowed.
type Range struct{ Min, Max int64 }

// The shapes without parts.
var (
	String     = Shape{Kind: StringKind}
	Expression = Shape{Kind: ExpressionKind} // text for the expression compiler
	Int        = Shape{Kind: IntKind}
	Float      = Shape{Kind: FloatKind}
	Bool       = Shape{Kind: BoolKind}
	Duration   = Shape{Kind: DurationKind} // 500ms, 10s, 2h, 30d; never negative
	Size       = Shape{Kind: SizeKind}     // 4096, 64KB, 16MiB; at least one byte
	Path       = Shape{Kind: PathKind}     // relative to the topology's folder
	Raw        = Shape{Kind: RawKind}      // anything; walk it, or check it with Value.As

	SignedDuration = Shape{Kind: DurationKind, Signed: true} // also -5m
)

// IntBetween is a whole number from low to high.
func IntBetween(low, high int64) Shape { return Shape{Kind: IntKind, Range: &Range{low, high}} }

// Enum is one of the given words.
func Enum(values ...string) Shape { return Shape{Kind: EnumKind, Values: values} }

// ListOf is a list. A lone scalar reads as a list of one.
func ListOf(elem Shape) Shape { return Shape{Kind: ListKind, Elem: &elem} }

// MapOf is a map whose keys the user chooses. It keeps their order.
func MapOf(elem Shape) Shape { return Shape{Kind: MapKind, Elem: &elem} }

// Object is a map with the given keys and no others.
func Object(fields ...Field) Shape { return Shape{Kind: ObjectKind, Fields: fields} }

// OneOf is the first of the choices that is, like the value, a scalar, a list or a map.
// An Enum that has the value comes before all others.
func OneOf(choices ...Shape) Shape { return Shape{Kind: OneOfKind, Choices: choices} }

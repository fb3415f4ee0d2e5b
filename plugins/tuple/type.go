// Package tuple holds tuples as typed column vectors, the form in which they
// move between spouts, operators, states and sinks.
package tuple

import (
	"fmt"
	"math"

	"tridentctl/plugins/decimal"
)

// Type is the type of a field. Any value of any type may be nil.
//
// The numbers are stored in state folders and must not change. Below 0x8000, the lowest
// three bits are a scalar type, and the others count the lists around it. From there on are
// the decimals and Bytes: six bits for a parameter, one for the scalar type, and eight for lists.
type Type uint16

// The scalar types that have no parameter. DecimalOf and ListOf build the others.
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

const (
	parameterised     Type = 0x8000
	parameterBits          = 6
	parameterListStep Type = 2 << parameterBits
	firstDecimal           = parameterised
)

// Bytes is the type of raw values. It is held as String is, and written as base64 in text.
const Bytes = parameterised | 1<<parameterBits

// DecimalOf returns the type of exact numbers with scale digits after the point, from 0 to
// decimal.MaxDigits.
func DecimalOf(scale int) Type { return firstDecimal + Type(scale) }

// IsDecimal reports whether t is a decimal type, of any scale.
func (t Type) IsDecimal() bool { return t-firstDecimal <= decimal.MaxDigits }

// Scale returns the number of digits after the point of a decimal type, and otherwise 0.
func (t Type) Scale() int {
	if !t.IsDecimal() {
		return 0
	}
	return int(t - firstDecimal)
}

// step returns what one more list around t adds to its number.
func (t Type) step() Type {
	if t >= parameterised {
		return parameterListStep
	}
	return listStep
}

// ListOf returns the type of a list whose elements have type elem, for which CanNest must hold.
func ListOf(elem Type) Type { return elem + elem.step() }

// CanNest reports whether there is a type for lists of t. Lists of decimals or bytes nest 255
// deep, and others 4,095.
func (t Type) CanNest() bool { return t&^parameterised <= math.MaxInt16-t.step() }

// IsList reports whether t is a list type.
func (t Type) IsList() bool { return t&^parameterised >= t.step() }

// Elem returns the element type of the list type t.
func (t Type) Elem() Type { return t - t.step() }

// Scalar returns the type inside all the lists of t, which is t if it is no list.
func (t Type) Scalar() Type { return t & (parameterised | (t.step() - 1)) }

// IsText reports whether values of t are held as bytes.
func (t Type) IsText() bool { return t.Layout() == TextLayout }

// IsNumber reports whether t is Int, Float or a decimal type.
func (t Type) IsNumber() bool { return !t.IsList() && t.properties().number }

// IsOrdered reports whether Compare orders values of t by their meaning, not just their bytes.
func (t Type) IsOrdered() bool { return t.Scalar().properties().ordered }

// IsValid reports whether t is a type at all, as a number read from a file may not be.
func (t Type) IsValid() bool {
	return t.Scalar() <= JSON || t.Scalar().IsDecimal() || t.Scalar() == Bytes
}

func (t Type) String() string {
	switch {
	case t == List:
		return "list"
	case t.IsList():
		return "list of " + t.Elem().String()
	case t.IsDecimal():
		return fmt.Sprintf("%s(%d)", t.properties().name, t.Scale())
	default:
		return t.properties().name
	}
}

// Layout says which of a vector's slices holds its values. Code that moves, hashes or
// measures values switches on this, and then serves every type.
type Layout uint8

// The layouts.
const (
	IntLayout     Layout = iota // Ints
	FloatLayout                 // Floats
	DecimalLayout               // Decimals
	TextLayout                  // Spans of Bytes
	ListLayout                  // Spans of Elems
)

// Layout returns how a vector holds values of t.
func (t Type) Layout() Layout {
	if t.IsList() {
		return ListLayout
	}
	return t.properties().layout
}

// HasSpans reports whether values vary in size, and so are held in Spans.
func (l Layout) HasSpans() bool { return l >= TextLayout }

package tuple

import "testing"

// State folders hold these numbers and names, so they must never change.
func TestStoredTypes(t *testing.T) {
	for _, c := range []struct {
		typ    Type
		number uint16
		name   string
		layout Layout
	}{
		{Nil, 0, "nil", IntLayout}, {String, 1, "string", TextLayout}, {Int, 2, "int", IntLayout},
		{Float, 3, "float", FloatLayout}, {Bool, 4, "bool", IntLayout}, {Time, 5, "time", IntLayout},
		{JSON, 6, "json", TextLayout}, {List, 14, "list", ListLayout},
		{ListOf(ListOf(Int)), 18, "list of list of int", ListLayout},
		{DecimalOf(0), 0x8000, "decimal(0)", DecimalLayout}, {DecimalOf(38), 0x8026, "decimal(38)", DecimalLayout},
		{Bytes, 0x8040, "bytes", TextLayout}, {ListOf(Bytes), 0x80c0, "list of bytes", ListLayout},
		{ListOf(DecimalOf(2)), 0x8082, "list of decimal(2)", ListLayout},
	} {
		if uint16(c.typ) != c.number || c.typ.String() != c.name || c.typ.Layout() != c.layout || !c.typ.IsValid() {
			t.Errorf("%s is %#x with layout %d, want %+v", c.typ, uint16(c.typ), c.typ.Layout(), c)
		}
	}
	for _, number := range []Type{7, 15, 0x8027, 0x8041, 0xffff} {
		if number.IsValid() {
			t.Errorf("%#x is a type", uint16(number))
		}
	}
}

func TestListsNestWithoutChangingTheirScalar(t *testing.T) {
	for scalar, want := range map[Type]int{JSON: 4095, DecimalOf(38): 255} {
		typ, depth := scalar, 0
		for ; typ.CanNest(); depth++ {
			list := ListOf(typ)
			if !list.IsList() || list.Elem() != typ || list.Scalar() != scalar || list.IsNumber() || list.IsDecimal() {
				t.Fatalf("%s, %d deep", scalar, depth+1)
			}
			typ = list
		}
		if depth != want {
			t.Errorf("%s nests %d deep, want %d", scalar, depth, want)
		}
	}
}

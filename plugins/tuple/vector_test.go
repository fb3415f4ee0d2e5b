package tuple

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"strings"
	"testing"
)

// samples has values of each type as FormatPlain writes them, in rising order.
var samples = map[Type][]string{
	String:                 {"", "a \"b\"\n", "ab", "é"},
	Int:                    {"-9223372036854775808", "-1", "0", "300"},
	Float:                  {"-1e+21", "-0.5", "1e-07", "2"},
	Bool:                   {"false", "true"},
	Time:                   {"1969-12-31T23:59:59.5Z", "2024-03-05T14:30:00Z"},
	JSON:                   {`"a"`, `1.50`, `{"a":[null]}`},
	DecimalOf(2):           {"-999999999999999999999999999999999999.99", "-0.05", "0.00", "1.10", "184467440737095516.16"},
	List:                   {`[]`, `[null]`, `["a",1]`},
	ListOf(Time):           {`[]`, `["2024-03-05T14:30:00Z"]`},
	ListOf(DecimalOf(1)):   {`[-1.0,2.0]`, `[1.5]`, `[1.5,null]`},
	ListOf(ListOf(String)): {`[[],["b"]]`, `[["a\""]]`},
}

// parsed returns a nil, and then the given values.
func parsed(t testing.TB, typ Type, texts ...string) *Vector {
	t.Helper()
	v := NewVector(typ)
	v.AppendNil()
	for i, text := range texts {
		v.AppendNil()
		if err := v.ParsePlain(i+1, []byte(text)); err != nil {
			t.Fatalf("%s as %s: %v", text, typ, err)
		}
	}
	return v
}

func TestTextReadsBackAndValuesKeepTheirOrder(t *testing.T) {
	for typ, texts := range samples {
		v := parsed(t, typ, texts...)
		for i, want := range append([]string{""}, texts...) {
			if got := string(v.FormatPlain(nil, i)); got != want {
				t.Errorf("%s: got %s, want %s", typ, got, want)
			}
			for j := range v.Len() {
				if got := Compare(v, i, v, j); got != cmp.Compare(i, j) {
					t.Errorf("%s: rows %d and %d compare as %d", typ, i, j, got)
				}
			}
		}
	}
}

func TestParsePlainRefusesOtherText(t *testing.T) {
	for typ, text := range map[Type]string{
		Nil: "0", Int: "1.5", Float: "NaN", Bool: "1", Time: "1500-01-01T00:00:00Z", JSON: "{",
		DecimalOf(2): "1.105", List: "null", ListOf(Int): `[1,"a"]`,
	} {
		if err := parsed(t, typ).ParsePlain(0, []byte(text)); err == nil {
			t.Errorf("%s was read as %s", text, typ)
		}
	}
}

func TestEveryWayToCopyKeepsTheValues(t *testing.T) {
	for typ, texts := range samples {
		src := parsed(t, typ, texts...)
		n := src.Len()
		viewed, appended, set, decoded := NewVector(typ), NewVector(typ), NewVector(typ), NewVector(typ)
		viewed.View(src, Sequence(n)[:n-1])
		viewed.AppendFrom(src, n-1)
		appended.AppendRows(src, Sequence(n))
		appended.Reset()
		appended.AppendRows(new(src.Window(0, n)), Sequence(n))
		for i := range n {
			set.AppendFrom(src, n-1-i)
			set.SetFrom(i, src, i)
		}
		set.Compact()
		if rest, err := decoded.Decode(append(src.Encode(nil), '>'), n); err != nil || string(rest) != ">" {
			t.Errorf("%s: decoding left %q, %v", typ, rest, err)
		}
		want := show(src)
		clear(src.Bytes) // no copy may still borrow
		for i, v := range []*Vector{viewed, appended, set, decoded} {
			if got := show(v); got != want {
				t.Errorf("%s, copy %d: got %s, want %s", typ, i, got, want)
			}
		}
	}
}

// State folders hold these bytes, so they must never change.
func TestStoredValues(t *testing.T) {
	for _, c := range []struct {
		typ        Type
		text, want string
	}{
		{Int, "-2", "0103"}, {Bool, "true", "0102"}, {Float, "1", "01000000000000f03f"}, {String, "ab", "036162"},
		{DecimalOf(2), "1.10", "01dc01"}, {ListOf(Int), "[1,null]", "03010200"},
	} {
		if got := hex.EncodeToString(parsed(t, c.typ, c.text).Encode(nil)); got != "00"+c.want {
			t.Errorf("%s %s: got %s, want 00%s", c.typ, c.text, got, c.want)
		}
	}
}

func TestBothZerosAreOneKey(t *testing.T) {
	v := parsed(t, ListOf(Float), "[0]", "[-0]")
	if !math.Signbit(v.Elems.Floats[1]) || !bytes.Equal(v.EncodeKey(nil, 1), v.EncodeKey(nil, 2)) {
		t.Errorf("got %x and %x", v.EncodeKey(nil, 1), v.EncodeKey(nil, 2))
	}
}

func TestRowsAsJSON(t *testing.T) {
	schema := Schema{{"a\"", String}, {"unread", Int}, {"at", Time}, {"price", DecimalOf(2)}}
	chunk := &Chunk{Len: 2, Columns: []*Vector{
		parsed(t, String, "<\xff>"), nil, parsed(t, Time, "2024-03-05T15:30:00+01:00"), parsed(t, DecimalOf(2), "1.1"),
	}}
	got := strings.ReplaceAll(string(chunk.FormatObject(chunk.FormatObject(nil, schema, 0), schema, 1)), `\ufffd`, "\ufffd")
	if want := `{"a\"":null,"at":null,"price":null}{"a\"":"<` + "\ufffd" + `>","at":"2024-03-05T14:30:00Z","price":1.10}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for typ, texts := range samples {
		stored := parsed(f, typ, texts...).EncodeValue(nil, len(texts))
		f.Add(uint16(typ), stored)
		f.Add(uint16(typ), stored[:len(stored)-1])
	}
	f.Fuzz(func(t *testing.T, number uint16, src []byte) {
		if !Type(number).IsValid() {
			return
		}
		v := NewVector(Type(number))
		if _, err := v.DecodeValue(src); err != nil {
			return
		}
		if rest, err := v.DecodeValue(v.EncodeValue(nil, 0)); err != nil || len(rest) > 0 || Compare(v, 0, v, 1) != 0 {
			t.Errorf("%x as %s reads back as %s, %v", src, v.Type, show(v), err)
		}
	})
}

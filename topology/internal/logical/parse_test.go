package logical

import (
	"reflect"
	"testing"

	"tridentctl/plugins/tuple"
)

var (
	someKey   = tuple.Schema{{Name: "k", Type: tuple.String}}
	withCalls = Rows{Key: someKey, Calls: []Call{
		{Text: "count()"},
		{Text: `max_by(f(a, ") int, \"("), [1, 2][0])`, Arguments: tuple.Schema{
			{Name: `f(a, ") int, \"(")`, Type: tuple.ListOf(tuple.List)}, {Name: "[1, 2][0]", Type: tuple.DecimalOf(2)},
		}},
		{Text: "quantile(x, 0.9)", Arguments: tuple.Schema{{Name: "x", Type: tuple.Int}, {Name: "0.9", Type: tuple.Float}}},
	}}
	withValues = Rows{Key: someKey, Values: tuple.Schema{{Name: "a, b: c", Type: tuple.ListOf(tuple.Time)}, {Name: "int", Type: tuple.List}, {Name: "z", Type: tuple.Bytes}}}
)

func TestASignatureIsReadBack(t *testing.T) {
	for _, rows := range []Rows{withCalls, withValues, {Key: someKey}} {
		if got, err := rows.ParseAlike(rows.String()); err != nil || !reflect.DeepEqual(got, rows) {
			t.Errorf("%s is read as %s, %v", rows, got, err)
		}
	}
	for _, other := range []Signature{withValues, OfUpdates{withCalls}, Rows{Calls: withCalls.Calls}, Watermark{}} {
		if got, err := withCalls.ParseAlike(other.String()); err == nil {
			t.Errorf("%s is read as %s", other, got)
		}
	}
}

func FuzzParseAlike(f *testing.F) {
	f.Add(withCalls.String())
	f.Add(withValues.String())
	f.Fuzz(func(t *testing.T, text string) {
		for _, rows := range []Rows{withCalls, withValues} {
			if got, err := rows.ParseAlike(text); err == nil && got.String() != text {
				t.Errorf("%q is read as %q", text, got)
			}
		}
	})
}

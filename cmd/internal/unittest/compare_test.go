package unittest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// parseRows reads rows such as "a=1 b=2; a=3".
func parseRows(text string) (rows []row) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		var r row
		for entry := range strings.FieldsSeq(part) {
			name, value, _ := strings.Cut(entry, "=")
			r = append(r, newCell(tuple.Field{Name: name}, []byte(value)))
		}
		rows = append(rows, r)
	}
	return rows
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ expected, actual, difference string }{
		{"a=1; a=2", "a=2; a=1", ""},
		{"a=1; a=1 b=2", "a=1 b=2; a=1 b=3", ""},
		{"x=0.3; x=0; x=3", "x=0.30000000000000004; x=-0; x=2.9999999999999996", ""},
		{`j={"a":1.0,"b":[2]}`, `j={"b":[2],"a":1}`, ""},
		{"a=1", "a=1; a=1", "unexpected  {a: 1}"},
		{"a=1; a=1", "a=1", "missing     {a: 1}"},
		{"a=null", "b=1", "expected    {a: null}|but got     {b: 1}  # differs in a"},
		{"n=9007199254740993", "n=9007199254740992", "expected    {n: 9007199254740993}|but got     {n: 9007199254740992}  # differs in n"},
		{"k=1 n=1; k=2 n=1", "k=3 n=1; k=1 n=2",
			"expected    {k: 1, n: 1}|but got     {k: 1, n: 2}  # differs in n|missing     {k: 2, n: 1}|unexpected  {k: 3, n: 1}"},
		{"", strings.Repeat("a=1;", 12), strings.Repeat("unexpected  {a: 1}|", 10) + "and 2 more unexpected"},
	} {
		if got := strings.Join(compare(parseRows(c.expected), parseRows(c.actual)), "|"); got != c.difference {
			t.Errorf("%s against %s:\n got %s\nwant %s", c.expected, c.actual, got, c.difference)
		}
	}
}

func TestRowsMatchWhicheverFieldsAreLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var expected, actual []row
		for range random.IntN(12) {
			var r row
			for _, name := range []string{"a", "b", "c"} {
				r = append(r, newCell(tuple.Field{Name: name}, []byte{byte('0' + random.IntN(2))}))
			}
			actual = append(actual, r)
			expected = append(expected, slices.DeleteFunc(slices.Clone(r), func(cell) bool { return random.IntN(2) == 0 }))
		}
		random.Shuffle(len(actual), func(i, j int) { actual[i], actual[j] = actual[j], actual[i] })
		if lines := compare(expected, actual); lines != nil {
			t.Fatalf("%v against %v: %q", expected, actual, lines)
		}
	}
}

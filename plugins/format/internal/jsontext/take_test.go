package jsontext

import (
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// FuzzKernels holds the kernels in use to the plain ones.
func FuzzKernels(f *testing.F) {
	for _, size := range []int{0, 1, 2, 31, 32, 33, 63, 64, 127, 128, 191, 192, 400} {
		for _, end := range []string{"", ",", "}", ".5,", `"`, `\"`, "\x01"} {
			f.Add(`{"a":`, `{"a":`+strings.Repeat("1", size)+end)
			f.Add(`{"a":`, `{"a":0`+strings.Repeat("0", size)+end)
			f.Add(strings.Repeat(" ", size), strings.Repeat(" ", size)+`"`+strings.Repeat("é", size)+end)
		}
	}
	f.Fuzz(func(t *testing.T, before, line string) {
		if strings.ContainsAny(before, "\r\n") {
			return
		}
		w, l := newWalker(line), newLiteral([]byte(before))
		text := w.text[:cap(w.text)]
		type outcome struct {
			taken  int
			places [1]uint32
			values [1]tuple.Span
		}
		var got, want outcome
		got.taken = takeStrings(&l, text, w.stops, got.places[:], got.values[:])
		want.taken = takeStringsPlain(&l, text, w.stops, want.places[:], want.values[:])
		if got != want {
			t.Fatalf("as a string: got %v, want %v", got, want)
		}
		got, want = outcome{}, outcome{}
		got.taken = takeWholes(&l, text, got.places[:], got.values[:])
		want.taken = takeWholesPlain(&l, text, want.places[:], want.values[:])
		if got != want && want.values[0].Len() <= vectorBytes {
			t.Fatalf("as a number: got %v, want %v", got, want)
		}
	})
}

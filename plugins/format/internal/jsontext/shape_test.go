package jsontext

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

var paths = []string{"a", "b", "b", "c.d", "c.e[0]", "f", "f.g", "a_rather_long_name_indeed"}

var root = func() *Member {
	root := NewPaths()
	for field, path := range paths {
		root.Add(path, field)
	}
	return root
}()

func newWalker(lines ...string) *Walker {
	text := []byte(strings.Join(lines, "\n") + "\n")
	w := &Walker{Found: make([]tuple.Span, len(paths))}
	w.Reset(append(text, make([]byte, 64)...)[:len(text)])
	return w
}

// checkShape reports whether the second line has the shape of the first. If so, it must give what the plain walk does.
func checkShape(t *testing.T, first, second string) bool {
	w := newWalker(first, second)
	if w.anyObject(0, root) == 0 || strings.ContainsAny(first, "\r\n") {
		return false
	}
	want := slices.Clone(w.Found)
	clear(w.Found)
	s := w.learn(0, root)
	if !slices.Equal(w.Found, want) || w.follow(s, 0) == 0 {
		t.Fatalf("%s does not have its own shape", first)
	}
	start := uint32(len(first) + 1)
	wantEnd := w.anyObject(start, root)
	want = slices.Clone(w.Found)
	clear(w.Found)
	end := w.follow(s, start)
	if end != 0 && (end != wantEnd || !slices.Equal(w.Found, want)) {
		t.Fatalf("in the shape of %s, %s ends at %d with %v, want %d with %v", first, second, end, w.Found, wantEnd, want)
	}
	if s.isPlain && !strings.ContainsAny(second, "\r\n") {
		checkGroup(t, w, s, start, wantEnd == uint32(len(w.text)-1) && end != 0, want)
	}
	return end != 0
}

// checkGroup walks both lines as a group, which must take the second just if follow does.
func checkGroup(t *testing.T, w *Walker, s *shape, start uint32, wantMatch bool, want []tuple.Span) {
	cells := make([][]tuple.Span, len(paths))
	for field := range cells {
		cells[field] = []tuple.Span{{End: 1}, {End: 1}}
	}
	w.speculation.shape = s
	if matched := w.Group(0, []uint32{start - 1, uint32(len(w.text) - 1)}, cells)>>1 == 1; matched != wantMatch {
		t.Fatalf("in %q, the group takes the second line: %v", w.text, matched)
	}
	for field := range cells {
		if wantMatch && cells[field][1] != want[field] {
			t.Fatalf("in %q, field %d is at %v, want %v", w.text, field, cells[field][1], want[field])
		}
	}
}

var records = []string{
	`{}`, `{"a":1,"b":"x"}`, `{ "a" : 10 , "z" : [1, {"a": 2}] , "b" : null }`, `{"c":{"d":12,"e":[3,4],"x":{}},"a":"q\"q"}`,
	`{"c.d":1,"c":{"e":[5]},"c":{"x":7}}`, `{"f":{"g":1},"f":2,"a":1,"a":2.5e3}`, `{"a_rather_long_name_indeed":31,"\u0061":-1}`,
	`{"x":{"y":{"z":1}                   }}`, `{"a":0,"x":12345678901234567,"c":{"d":"` + strings.Repeat("long ", 50) + `"},"y":""}`,
	`{"a_name_that_fills_a_vector_1":"x","a_name_that_is_longer_than_a_vector":70,"a":"y"}`,
}

func TestAShapeGivesWhatThePlainWalkDoes(t *testing.T) {
	random, matched := rand.New(rand.NewPCG(1, 0)), 0
	edits := []string{"", "0", "1", ".", "e", "-", " ", `"`, `\`, ",", "}", "{", "\t", "\x01", "null", `{"d":9}`, `"s"`, "NaN"}
	for range 20_000 {
		first := records[random.IntN(len(records))]
		second := first
		for range 1 + random.IntN(2) {
			at := random.IntN(len(second) + 1)
			second = second[:at] + edits[random.IntN(len(edits))] + second[min(len(second), at+random.IntN(3)):]
		}
		if checkShape(t, first, second) {
			matched++
		}
	}
	if matched < 1000 {
		t.Errorf("only %d records had the shape", matched)
	}
}

func TestShapesAreLearntRarelyWhereRecordsDiffer(t *testing.T) {
	var lines []string
	for i := range 10_000 {
		lines = append(lines, records[1+i%5])
	}
	w := newWalker(lines...)
	shapes := map[*shape]bool{}
	for at := uint32(0); at < uint32(len(w.text)); at = w.Object(at, root) + 1 {
		shapes[w.speculation.shape] = true
	}
	if len(shapes) < 3 || len(shapes) > 20 {
		t.Errorf("%d shapes were learnt", len(shapes))
	}
}

func FuzzShape(f *testing.F) {
	for _, record := range records {
		f.Add(record, record)
	}
	f.Fuzz(func(t *testing.T, first, second string) { checkShape(t, first, second) })
}

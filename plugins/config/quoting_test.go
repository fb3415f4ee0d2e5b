package config

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomExpression(random *rand.Rand, depth int) string {
	shapes := []string{"n", "1", `"a"`, `'b'`, `"a, b: #"`, `"]"`}
	if depth > 0 {
		shapes = []string{"_", "!_", "! _", "_ * _", "_ ?? _", "_ ? _ : _", "max(_, _)", "(_)", "[_, _]", "n[_]", "any(_, # > _)", "{k: _}.k"}
	}
	text := shapes[random.IntN(len(shapes))]
	for strings.Contains(text, "_") {
		text = strings.Replace(text, "_", randomExpression(random, random.IntN(depth)), 1)
	}
	return text
}

// An expression is either read as it was typed, or refused with a form that is.
func TestQuotedFormIsWhatWasMeant(t *testing.T) {
	shape := Object(Field{Name: "a", Shape: Expression}, Field{Name: "z", Shape: Int})
	check := func(layout, written string) (Value, []Diagnostic) {
		doc := Parse("t.yaml", []byte(strings.Replace(layout, "_", written, 1)), Options{})
		return doc.Root().As(shape), doc.Diagnostics()
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		meant := randomExpression(random, 1+random.IntN(2))
		if quote := meant[:1]; strings.ContainsAny(quote, `"'`) && strings.Count(meant, quote) == 2 && strings.HasSuffix(meant, quote) {
			continue // YAML's own quotes, as far as anyone can tell
		}
		for _, layout := range []string{"a: _\nz: 1", "z: 1\na: _  # note\n", "{a: _, z: 1}", "{z: 1, a: _}"} {
			v, diagnostics := check(layout, meant)
			if len(diagnostics) > 0 && diagnostics[0].Rule == "quotes" && strings.HasPrefix(diagnostics[0].Hint, "write "+quoted(meant)) {
				v, diagnostics = check(layout, quoted(meant))
			}
			if len(diagnostics) > 0 || v.Get("a").Text() != meant || v.Get("z").Int() != 1 {
				t.Fatalf("%s in %q was read as %s, with %v", meant, layout, v.Get("a").Text(), diagnostics)
			}
		}
	}
}

func FuzzTraps(f *testing.F) {
	for _, seed := range []string{"a: !b\nc: {d: f(x, y), e: [1][0]}", "- &a 'x\n  y'\n- *a\n- |\n  a: b: c\n", "? a\n: {\"b\":[c,\n d]} # e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc := Parse("t.yaml", []byte(text), Options{})
		doc.Root().As(MapOf(OneOf(Expression, ListOf(String), MapOf(Path))))
		doc.Diagnostics()
		for _, found := range findTraps(doc.source) {
			if found.start >= found.end || found.end > len(doc.source.text) || slices.Contains([]rune(" \n"), doc.source.text[found.start]) {
				t.Fatalf("%+v is no value", found)
			}
		}
	})
}

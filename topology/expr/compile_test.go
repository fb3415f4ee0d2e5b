package expr

import (
	"slices"
	"strings"
	"testing"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/parser/operator"

	"tridentctl/plugins/tuple"
)

func TestCompileErrors(t *testing.T) {
	for _, c := range []struct{ source, marked, says string }{
		{`"é" + string(cont)`, "cont", `did you mean "count"? | this stream has: n, count, x`},
		{`s == view`, "view", `a string needs quotes: "view"`},
		{`s = "view"`, "=", "compare with =="},
		{`n == null`, "null", "written nil"},
		{`ok AND ok`, "AND", "lower case"},
		{`unit price > 1`, "price", `$env["unit price"]`},
		{`s + 1`, "+", "+ cannot take a string and an int | convert one side"},
		{`at + 1`, "+", "duration("},
		{`n && ok`, "n", "must be a bool, but n is an int"},
		{`ok ? 1 : "a"`, `"a"`, "must have one type"},
		{`word(s)`, "word", `did you mean "words"?`},
		{`lower(n)`, "lower", "lower takes (string)"},
		{`sum(n)`, "sum", "operation such as aggregate"},
		{`at.hour()`, "hour", `did you mean "Hour"?`},
		{`at.Hour`, "Hour", "needs brackets"},
		{`at - at`, "-", ".Seconds()"},
		{`n + 1 / 0`, "/", "division by zero"},
		{`s matches "("`, `"("`, "missing closing )"},
		{`at < "01/02/2024"`, `"01/02/2024"`, "ambiguous"},
		{`parse_time(s, "%F", "Paris")`, `"Paris"`, "unknown time zone"},
		{`format_time(at, s)`, "s", "must be a constant"},
		{`truncate_time(at, "0s")`, `"0s"`, "positive"},
		{`1..1000000000`, "..", "16 MiB"},
		{`repeat("ab", 1000000000000)`, "repeat", "16 MiB"},
		{`let r = repeat("a", 9000000); [r, r]`, "[", "16 MiB"},
		{`let r = 1..1100000; concat(r, r)`, "concat", "16 MiB"},
		{`len(s`, "(", "never closed"},
		{` `, "", "empty"},
		{`a + len(b) > lower(1)`, "a b lower", "unknown field"},
		{`1 < zz < 2`, "zz", "unknown field"},
		{`let v = zz; v + 1`, "zz", "unknown field"},
		{strings.Repeat("(", 1<<20), "(", "nested more than 256"},
		{strings.Repeat("!", 300) + "ok", "!", "nested more than 256"},
		{strings.Repeat("(", 99) + "ok" + strings.Repeat(" ?: ok)", 99), "*", "more than 10000 parts"},
	} {
		program, errs := Compile(c.source, testSchema)
		if program != nil {
			t.Errorf("%s compiles", shorten(c.source))
			continue
		}
		var marked []string
		for _, e := range errs {
			marked = append(marked, c.source[e.Offset:e.Offset+e.Length])
		}
		says := errs[0].Message + " | " + errs[0].Hint
		if c.marked != "*" && strings.Join(marked, " ") != c.marked || !strings.Contains(says, c.says) {
			t.Errorf("%s: marks %q and says %q", shorten(c.source), marked, says)
		}
	}
}

func TestLongIsNotDeep(t *testing.T) {
	mustCompile(t, strings.Repeat("n == 1 || ", 1000)+"ok")
}

// State folders hold these strings: a change would refuse every existing store.
func TestStringIsStable(t *testing.T) {
	for source, want := range map[string]string{
		`n+(2*x)`:                   `n + (2 * x)`,
		`not ok or s=='a'`:          `(!ok) || (s == "a")`,
		`$env["n"] ?? 1.0`:          `n ?? 1.0`,
		`$env["unit price"]`:        `$env["unit price"]`,
		`j?.u.name`:                 `j["u"]["name"]`,
		`if ok {1} else {-1}`:       `ok ? 1 : (-1)`,
		`s|words()|map({ len(#) })`: `map(words(s), len(#))`,
	} {
		if got := mustCompile(t, source).String(); got != want {
			t.Errorf("%s prints as %s, want %s", source, got, want)
		}
	}
}

func TestCompileCall(t *testing.T) {
	call, errs := CompileCall(" count( )", testSchema)
	if errs != nil || call.Name != "count" || call.NameOffset != 1 || len(call.Arguments) != 0 {
		t.Errorf("got %v, %v", call, errs)
	}
	call, errs = CompileCall("quantile(x + count, 1 / 2)", testSchema)
	if errs != nil || !slices.Equal(call.Arguments[0].Reads(), []int{1, 2}) || call.Arguments[1].Constant().Floats[0] != 0.5 {
		t.Errorf("got %v, %v", call, errs)
	}
	for _, source := range []string{"n", "sum(n) + 1", "sum(n) | f()", "sum(zz)", "count(*)", "sum(n).a()", ""} {
		if _, errs := CompileCall(source, testSchema); len(errs) != 1 {
			t.Errorf("%s: got %v", source, errs)
		}
	}
}

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		source string
		to     tuple.Type
		want   string
	}{
		{"nil", tuple.String, "null null null"},
		{"n", tuple.Float, "7 0 null"},
		{"j.id", tuple.Int, "9007199254740993 1 null"},
		{"j.v[1]", tuple.Int, "! null null"},
		{"j.v", tuple.List, "[1,2.5,null] null null"},
	} {
		program, err := mustCompile(t, c.source).Convert(c.to)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(results(program.NewEvaluator(), testChunk(t)), " "); got != c.want || program.Type() != c.to {
			t.Errorf("%s as %s: got %s", c.source, c.to, got)
		}
	}
	if _, err := mustCompile(t, "s").Convert(tuple.Int); err == nil {
		t.Error("a string converts to an int")
	}
}

func FuzzCompileAndEval(f *testing.F) {
	for line := range strings.Lines(evalCases) {
		source, _, _ := strings.Cut(line, " => ")
		f.Add(source)
	}
	chunk := testChunk(f)
	f.Fuzz(func(t *testing.T, source string) {
		_, callErrs := CompileCall(source, testSchema)
		program, errs := Compile(source, testSchema)
		for _, e := range append(errs, callErrs...) {
			if e.Offset < 0 || e.Length < 0 || e.Offset+e.Length > len(source) {
				t.Fatalf("%+v is outside the source", e)
			}
		}
		if errs != nil {
			return
		}
		e := program.NewEvaluator()
		first := results(e, chunk)
		if second := results(e, chunk); len(first) != chunk.Len || !slices.Equal(first, second) {
			t.Fatalf("got %v, then %v", first, second)
		}
	})
}

// Whatever compiles must give a value of its type on each row, and every
// built-in of the library must compile with some arguments.
func TestEveryOperationOnEveryType(t *testing.T) {
	operands := []string{"n", "x", "s", "ok", "at", "j", "j.v", "tags", "nil", "[]", "[[n]]", "words(s)", "(at - at)", `"1h"`}
	shapes := []string{"$1[$2]", "$1[$2:]", "[$1, $2]", "{a: $1, ($2): 1}", "ok ? $1 : $2", "reduce($1, #acc ?? #, $2)"}
	for op := range operator.Binary {
		if op != "|" {
			shapes = append(shapes, "$1 "+op+" $2")
		}
	}
	for _, name := range builtin.Names {
		shapes = append(shapes, name+"($1)", name+"($1, $2)")
	}
	// These do not fit the shapes above, or give what no field holds.
	chunk, compiled := testChunk(t), map[string]bool{"timezone": true, "now": true, "duration": true, "replace": true}
	for _, shape := range shapes {
		for _, source := range fillOperands(shape, operands) {
			program, errs := Compile(source, testSchema)
			if errs != nil {
				continue
			}
			name, _, _ := strings.Cut(shape, "(")
			compiled[name] = true
			e := program.NewEvaluator()
			results(e, tuple.NewChunk(testSchema))
			if values, _ := e.Eval(chunk, 0); values.Type != program.Type() || len(results(e, chunk)) != chunk.Len {
				t.Errorf("%s gives %d rows of %s", source, values.Len(), values.Type)
			}
		}
	}
	for _, name := range builtin.Names {
		if !compiled[name] {
			t.Errorf("%s never compiles", name)
		}
	}
}

func fillOperands(shape string, operands []string) (sources []string) {
	for _, a := range operands {
		for _, b := range operands {
			sources = append(sources, strings.NewReplacer("$1", a, "$2", b).Replace(shape))
		}
	}
	return slices.Compact(sources)
}

package expr

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// model is an expression with a naive evaluator, which gives nil, an int64, a
// bool or a string, and panics where the row should fail.
type model struct {
	source string
	eval   func(row []any) any
}

var (
	modelTypes  = types{tuple.Int, tuple.Bool, tuple.String}
	modelSchema = tuple.Schema{{Name: "a", Type: tuple.Int}, {Name: "p", Type: tuple.Bool}, {Name: "s", Type: tuple.String},
		{Name: "b", Type: tuple.Int}, {Name: "q", Type: tuple.Bool}, {Name: "t", Type: tuple.String}}
	modelValues = [][]any{
		{nil, int64(0), int64(1), int64(-1), int64(3), int64(1) << 32, int64(math.MaxInt64), int64(-math.MaxInt64)},
		{nil, true, false},
		{nil, "", "a", "a b", " É ", "abcdefgh", "abcdefghi", "abcdefghj"},
	}
)

const modelInt, modelBool, modelString = 0, 1, 2

func choose[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func strict[T any](format string, a, b model, f func(x, y T) any) model {
	return model{fmt.Sprintf(format, a.source, b.source), func(row []any) any {
		x, y := a.eval(row), b.eval(row)
		if x == nil || y == nil {
			return nil
		}
		return f(x.(T), y.(T))
	}}
}

func randomModel(r *rand.Rand, kind, depth int) model {
	sub := func(kind int) model { return randomModel(r, kind, depth-1-r.IntN(2)) }
	if depth <= 0 {
		if value := choose(r, modelValues[kind][1:]...); r.IntN(3) == 0 {
			return model{fmt.Sprintf("(%#v)", value), func([]any) any { return value }}
		}
		field := kind + 3*r.IntN(2)
		return model{modelSchema[field].Name, func(row []any) any { return row[field] }}
	}
	a, b := sub(kind), sub(kind)
	switch r.IntN(7) {
	case 0:
		test := sub(modelBool)
		return model{fmt.Sprintf("(%s ? %s : %s)", test.source, a.source, b.source), func(row []any) any {
			if test.eval(row) == true {
				return a.eval(row)
			}
			return b.eval(row)
		}}
	case 1:
		return model{fmt.Sprintf("(%s ?? %s)", a.source, b.source), func(row []any) any {
			if x := a.eval(row); x != nil {
				return x
			}
			return b.eval(row)
		}}
	case 2: // a variable that hides a field
		return model{fmt.Sprintf("(let %s = %s; %s)", modelSchema[kind].Name, a.source, b.source), func(row []any) any {
			inner := slices.Clone(row)
			inner[kind] = a.eval(row)
			return b.eval(inner)
		}}
	case 3:
		return model{fmt.Sprintf("map([1, 2], %s)[1]", a.source), a.eval}
	}
	switch kind {
	case modelInt:
		return arithmeticModel(choose(r, "+", "-", "*", "%"), a, b)
	case modelString:
		return strict("(trim(%s) + upper(%s))", a, b, func(x, y string) any { return strings.TrimSpace(x) + strings.ToUpper(y) })
	}
	compared := r.IntN(3)
	c, d := sub(compared), sub(compared)
	return choose(r, logicalModel("&&", a, b), logicalModel("||", a, b),
		strict("(%s <= %s)", sub(modelInt), sub(modelInt), func(x, y int64) any { return x <= y }),
		strict("(%s > %s)", sub(modelString), sub(modelString), func(x, y string) any { return x > y }),
		model{fmt.Sprintf("(%s == %s)", c.source, d.source), func(row []any) any { return c.eval(row) == d.eval(row) }})
}

func arithmeticModel(op string, a, b model) model {
	f := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "%": (*big.Int).Rem}[op]
	return strict("(%s "+strings.ReplaceAll(op, "%", "%%")+" %s)", a, b, func(x, y int64) any {
		z := f(new(big.Int), big.NewInt(x), big.NewInt(y))
		if !z.IsInt64() {
			panic("overflow")
		}
		return z.Int64()
	})
}

func logicalModel(op string, a, b model) model {
	decisive := op == "||"
	return model{fmt.Sprintf("(%s %s %s)", a.source, op, b.source), func(row []any) any {
		x := a.eval(row)
		if x == decisive {
			return x
		}
		if y := b.eval(row); x != nil || y == decisive {
			return y
		}
		return nil
	}}
}

func showModel(value any) string {
	if value == nil {
		return "null"
	}
	return fmt.Sprintf("%#v", value)
}

func (m model) result(row []any) (shown string) {
	defer func() {
		if recover() != nil {
			shown = "!"
		}
	}()
	return showModel(m.eval(row))
}

func randomRows(r *rand.Rand) (*tuple.Chunk, [][]any) {
	chunk, rows := tuple.NewChunk(modelSchema), make([][]any, r.IntN(24))
	chunk.Len = len(rows)
	for k, column := range chunk.Columns {
		values := modelValues[k%3][r.IntN(2):] // half of the columns have no nil
		for i := range rows {
			rows[i] = append(rows[i], choose(r, values...))
			_ = setFromJSON(column, addRow(column), []byte(showModel(rows[i][k])))
		}
	}
	return chunk, rows
}

func TestAgreesWithRowAtATimeModel(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		kind := r.IntN(3)
		m := randomModel(r, kind, 1+r.IntN(4))
		program, errs := Compile(m.source, modelSchema)
		if errs != nil {
			if message := errs[0].Message; !strings.Contains(message, "overflow") && !strings.Contains(message, "by zero") {
				t.Fatalf("seed %d: %s: %s", seed, m.source, message)
			}
			continue
		}
		if program.Type() != modelTypes[kind] {
			t.Fatalf("seed %d: %s has type %s", seed, m.source, program.Type())
		}
		e := program.NewEvaluator()
		for range 3 {
			chunk, rows := randomRows(r)
			got := results(e, chunk)
			for i, row := range rows {
				if want := m.result(row); got[i] != want {
					t.Fatalf("seed %d: %s on %v: got %s, want %s", seed, m.source, row, got[i], want)
				}
			}
		}
	}
}

// lines returns the lines of text as rows of field s that borrow it.
func lines(text []byte) *tuple.Chunk {
	column, start := tuple.NewVector(tuple.String), 0
	column.Borrow(text)
	for line := range strings.SplitSeq(string(text), "\n") {
		column.Spans = append(column.Spans, span(start, start+len(strings.TrimSuffix(line, "\r"))))
		start += len(line) + 1
	}
	return &tuple.Chunk{Len: column.Len(), Columns: []*tuple.Vector{3: column}}
}

func TestWordsAgreesWithFieldsFunc(t *testing.T) {
	e := mustCompile(t, "words(s)").NewEvaluator()
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		text, letters := make([]byte, r.IntN(400)), r.IntN(100)
		for i := range text {
			if text[i] = choose(r, []byte(" \t\n\v\f\r")...); r.IntN(100) < letters {
				text[i] = byte(r.IntN(256))
			}
		}
		chunk := lines(text)
		column := chunk.Columns[3]
		for range r.IntN(4) { // rows that overlap, touch, repeat or cut a word
			start := r.IntN(len(text) + 1)
			column.Spans[r.IntN(chunk.Len)] = span(start, start+r.IntN(len(text)+1-start))
		}
		lists, _ := e.Eval(chunk, 0)
		for i, list := range lists.Spans {
			var got []string
			for k := list.Start; k < list.End; k++ {
				got = append(got, string(lists.Elems.Text(int(k))))
			}
			want := strings.FieldsFunc(string(column.Text(i)), func(c rune) bool { return strings.ContainsRune(" \t\n\v\f\r", c) })
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, row %d: got %q, want %q", seed, i, got, want)
			}
		}
	}
}

func TestKernelsThatTakeEightBytesAgreeWithStrings(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 0)), ""
	for range 5000 {
		text += choose(r, "@", "A", "Z", "[", "`", "a", "z", "{", "/", "/", ".", "0", "\x00", "\x7f", "Mixed", choose(r, "É", "ï", "\n"), "\n")
	}
	chunk := lines([]byte(text))
	for source, plain := range map[string]func(string) string{
		"lower(s)": strings.ToLower, "upper(s)": strings.ToUpper,
		"string(len(s))":           func(s string) string { return strconv.Itoa(len([]rune(s))) },
		`join(split(s, "/"), "|")`: func(s string) string { return strings.ReplaceAll(s, "/", "|") },
	} {
		got, _ := mustCompile(t, source).NewEvaluator().Eval(chunk, 0)
		for i := range chunk.Len {
			if line := string(chunk.Columns[3].Text(i)); string(got.Text(i)) != plain(line) {
				t.Fatalf("%s of %q is %q, want %q", source, line, got.Text(i), plain(line))
			}
		}
	}
}

func BenchmarkWords(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 0))
	var text []byte
	for range 16 * tuple.ChunkRows {
		for range 5 + r.IntN(11) {
			text = append(append(text, "abcdefghij"[:2+r.IntN(8)]...), ' ')
		}
		text[len(text)-1] = '\n'
	}
	all, e := lines(text).Columns[3], mustCompile(b, "words(s)").NewEvaluator()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for start := 0; start+tuple.ChunkRows <= all.Len(); start += tuple.ChunkRows {
			window := all.Window(start, start+tuple.ChunkRows)
			e.Eval(&tuple.Chunk{Len: tuple.ChunkRows, Columns: []*tuple.Vector{3: &window}}, 0)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	r, chunk := rand.New(rand.NewPCG(1, 0)), tuple.NewChunk(testSchema)
	for chunk.Len = 0; chunk.Len < tuple.ChunkRows; chunk.Len++ {
		chunk.Columns[0].AppendInt(r.Int64N(100))
		chunk.Columns[3].AppendText([]byte(choose(r, "view", "click", "purchase")))
		chunk.Columns[6].AppendText([]byte(`{"name":"Ann","id":` + strconv.Itoa(chunk.Len) + "}"))
	}
	for _, source := range []string{`s == "view"`, `n * 2 + 1`, `n > 50 && s != "view"`, `n > 50 ? n : 0`, `upper(s)`, `int(j.id)`} {
		e := mustCompile(b, source).NewEvaluator()
		b.Run(source, func(b *testing.B) {
			for b.Loop() {
				e.Eval(chunk, 0)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*chunk.Len), "ns/row")
		})
	}
}

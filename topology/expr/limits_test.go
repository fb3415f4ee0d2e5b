package expr

import (
	"strconv"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

// numberedRows returns a chunk of testSchema in which n counts from 0.
func numberedRows(count int) *tuple.Chunk {
	chunk := tuple.NewChunk(testSchema)
	for row := range count {
		chunk.AppendNilRow()
		chunk.Columns[0].SetFrom(row, intLiteral(int64(row)).value, 0)
	}
	return chunk
}

func TestNoRowFailsForTheSizeOfOthers(t *testing.T) {
	const rows = 140
	for _, c := range []struct {
		source string
		base   int // the result less n
	}{
		{`count(1..40000, # > 0 || n < 0) + n`, 40000},
		{`indexOf(repeat("x" + string(n % 10), 500000), "x") + n`, 0},
		{`len(map(1..10, n < 0 ? "" : repeat("x", 100000))) + n`, 10},
		{`len(words(n < 0 ? "" : repeat("x ", 130000))) + n`, 130000},
		{`indexOf(reduce([n], #acc, repeat("x", 1000000)), "x") + n`, 0},
	} {
		e, chunk := mustCompile(t, c.source).NewEvaluator(), numberedRows(rows)
		if _, _, fits := e.TryEval(chunk, 0); fits {
			t.Errorf("%s fits uncut, so it tests nothing", c.source)
		}
		for row, got := range results(e, chunk) {
			if want := strconv.Itoa(c.base + row); got != want {
				t.Fatalf("%s: row %d is %s, want %s", c.source, row, got, want)
			}
		}
	}
}

func TestARowThatIsTooLargeFailsAlone(t *testing.T) {
	e := mustCompile(t, `let xs = n == 2 ? 1..3000 : [1]; count(1..3000, any(xs, # == n))`).NewEvaluator()
	if got := strings.Join(results(e, numberedRows(4)), " "); got != "0 3000 ! 0" {
		t.Errorf("got %s", got)
	}
}

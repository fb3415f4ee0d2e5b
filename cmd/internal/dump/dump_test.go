package dump

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

var schema = tuple.Schema{{Name: "word", Type: tuple.String}, {Name: "n", Type: tuple.Int}}

func add(rows *tuple.Chunk, word string, n int64) {
	rows.Columns[0].AppendText([]byte(word))
	rows.Columns[1].AppendInt(n)
	rows.Len++
}

func TestFormats(t *testing.T) {
	rows := tuple.NewChunk(schema)
	add(rows, "=1+1", -5)
	add(rows, "a\x1b,", 100)
	add(rows, "日本", 7)
	for name, want := range map[string]string{
		JSONL: `{"word":"=1+1","n":-5}` + "\n" + `{"word":"a\u001b,","n":100}` + "\n" + `{"word":"日本","n":7}` + "\n",
		CSV:   "word,n\n'=1+1,-5\n\"a\x1b,\",100\n日本,7\n",
		Table: "word      n\n=1+1     -5\na\\x1b,  100\n日本      7\n",
	} {
		var got strings.Builder
		if err := Write(&got, name, schema, rows, tuple.Sequence(rows.Len)); err != nil || got.String() != want {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", name, err, &got, want)
		}
	}
}

func TestSelectAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		rows := tuple.NewChunk(schema)
		for range random.IntN(60) {
			add(rows, "", random.Int64N(9))
		}
		order := Order{Column: 1, Descending: random.IntN(2) == 0, Limit: random.IntN(70)}
		values := rows.Columns[1].Ints
		want := slices.Clone(tuple.Sequence(rows.Len))
		slices.SortStableFunc(want, func(i, j uint32) int {
			if order.Descending {
				i, j = j, i
			}
			return cmp.Compare(values[i], values[j])
		})
		if got := order.Select(rows); !slices.Equal(got, want[:min(order.Limit, rows.Len)]) {
			t.Fatalf("%+v of %v gave %v", order, values, got)
		}
	}
}

func BenchmarkFiveMillionRows(b *testing.B) {
	rows, random := tuple.NewChunk(schema), rand.New(rand.NewPCG(1, 2))
	for i := range 5_000_000 {
		add(rows, fmt.Sprintf("acct-%09d", i), random.Int64N(1e6))
	}
	for _, order := range []Order{{-1, false, rows.Len}, {1, true, 10}, {1, true, rows.Len}} {
		b.Run(fmt.Sprintf("%+v", order), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, JSONL, schema, rows, order.Select(rows)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package extsort

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor/internal/memory"
	"tridentctl/plugins/tuple"
)

var schema = tuple.Schema{
	{Name: "word", Type: tuple.String}, {Name: "n", Type: tuple.Int}, {Name: "x", Type: tuple.Float},
	{Name: "list", Type: tuple.ListOf(tuple.Int)}, {Name: "arrival", Type: tuple.Int},
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomRows(random *rand.Rand, n int) *tuple.Chunk {
	rows, start := tuple.NewChunk(schema), pick(random, "", "a common start")
	for rows.Len = 0; rows.Len < n; rows.Len++ {
		rows.Columns[0].AppendText([]byte(start + pick(random, "", "\x00", "a", "12345678", "123456789", fmt.Sprint(random.IntN(999)))))
		rows.Columns[1].AppendInt(pick(random, math.MinInt64, math.MaxInt64, random.Int64N(9)-4))
		rows.Columns[2].AppendFloat(pick(random, 0, math.Copysign(0, -1), random.NormFloat64()))
		first := rows.Columns[3].Elems.Len()
		for range random.IntN(3) {
			rows.Columns[3].Elems.AppendInt(random.Int64N(2))
		}
		rows.Columns[3].AppendList(first)
		rows.Columns[4].AppendInt(int64(rows.Len))
		if random.IntN(5) == 0 {
			rows.Columns[random.IntN(4)].SetNil(rows.Len)
		}
	}
	return rows
}

func fill(t testing.TB, s *Sorter, rows *tuple.Chunk, step int) {
	t.Helper()
	for start := 0; start < rows.Len; start += step {
		if err := s.Add(rows.Window(start, min(start+step, rows.Len))); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Finish(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestASorterAgreesWithAStableSort(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows := randomRows(random, pick(random, 0, 1, 60, 4000))
		var order Order
		for _, i := range random.Perm(4)[:random.IntN(3)] {
			order.Columns = append(order.Columns, Column{i, random.IntN(2) == 0})
		}
		places := slices.Clone(tuple.Sequence(rows.Len))
		slices.SortStableFunc(places, func(i, j uint32) int {
			for _, c := range order.Columns {
				a, b := int(i), int(j)
				if c.Descending {
					a, b = b, a
				}
				if result := tuple.Compare(rows.Columns[c.Index], a, rows.Columns[c.Index], b); result != 0 {
					return result
				}
			}
			return 0
		})
		if random.IntN(2) == 0 {
			order = order.Reversed()
			slices.Reverse(places)
		}
		limit, budget := pick(random, 0, 1, 50, 1200, NoLimit, NoLimit), memory.NewBudget(pick[int64](random, 1, 200_000, memory.Unbounded))
		var want []byte
		for _, row := range places[:min(limit, rows.Len)] {
			want = rows.FormatArray(want, int(row))
		}
		s := New(schema, order, limit, budget.NewSortShare())
		fill(t, s, rows, 1+random.IntN(300))
		for range 2 {
			var got []byte
			err := s.Each(t.Context(), func(chunk *tuple.Chunk) error {
				for row := range chunk.Len {
					got = chunk.FormatArray(got, row)
				}
				return nil
			})
			if err != nil || string(got) != string(want) || s.Added() != rows.Len {
				t.Fatalf("seed %d: %+v, limit %d, budget %d: error %v, got\n%.300s\nwant\n%.300s", seed, order, limit, budget.Total(), err, got, want)
			}
		}
		s.Close()
		if budget.Used() != 0 {
			t.Fatalf("seed %d: %d bytes were not given back", seed, budget.Used())
		}
	}
}

func TestTheFirstFewRowsNeedNoFile(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/absent")
	rows, share := randomRows(rand.New(rand.NewPCG(1, 2)), 50_000), memory.NewBudget(4<<20).NewSortShare()
	few := New(schema, ByKey(2), 10, share)
	fill(t, few, rows, tuple.ChunkRows)
	few.Close()
	all := New(schema, ByKey(2), NoLimit, share)
	defer all.Close()
	if err := all.Add(rows); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("sorting them all gave %v", err)
	}
}

func TestReadingEndsWithItsContext(t *testing.T) {
	for _, budget := range []int64{1, memory.Unbounded} {
		s := New(schema, ByKey(1), NoLimit, memory.NewBudget(budget).NewSortShare())
		fill(t, s, randomRows(rand.New(rand.NewPCG(1, 2)), 5000), 2000)
		ctx, cancel := context.WithCancel(t.Context())
		chunks := 0
		err := s.Each(ctx, func(*tuple.Chunk) error {
			cancel()
			chunks++
			return nil
		})
		if !errors.Is(err, context.Canceled) || chunks != 1 {
			t.Errorf("budget %d: %v after %d chunks", budget, err, chunks)
		}
		cancel()
		s.Close()
	}
}

func BenchmarkFiveMillionRows(b *testing.B) {
	rows, random := tuple.NewChunk(schema[:2]), rand.New(rand.NewPCG(1, 2))
	for _, i := range random.Perm(5_000_000) {
		rows.Columns[0].AppendText(fmt.Appendf(nil, "acct-%09d", i))
		rows.Columns[1].AppendInt(random.Int64N(1e6))
		rows.Len++
	}
	for name, limit := range map[string]int{"top ten": 10, "all": NoLimit} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := New(schema[:2], Order{Columns: []Column{{1, true}, {0, false}}}, limit, memory.NewBudget(256<<20).NewSortShare())
				fill(b, s, rows, tuple.ChunkRows)
				if err := s.Each(b.Context(), func(*tuple.Chunk) error { return nil }); err != nil {
					b.Fatal(err)
				}
				s.Close()
			}
		})
	}
}

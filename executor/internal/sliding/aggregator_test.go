package sliding

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
)

func builtIn(t *testing.T, name string) plugins.Aggregate {
	args := []plugins.Argument{{Type: tuple.Int}}
	if name == "quantile" {
		args = append(args, plugins.Argument{Type: tuple.Float, Constant: &tuple.Vector{Type: tuple.Float, Floats: []float64{0.5}}})
	}
	a, err := plugins.NewRegistry(aggregate.All()...).Aggregates[name].Bind(args)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func addValues(a plugins.Accumulator, group uint32, values ...int64) {
	a.Grow(int(group) + 1)
	a.Update(slices.Repeat([]uint32{group}, len(values)), []*tuple.Vector{{Type: tuple.Int, Ints: values}})
}

// merged returns the result of merging parts one by one.
func merged(a plugins.Aggregate, parts plugins.Accumulator, queue []uint32) string {
	total, out := a.New(), tuple.NewVector(a.Result)
	total.Grow(1)
	total.Merge(make([]uint32, len(queue)), parts, queue)
	total.Result(out, []uint32{0})
	return string(out.FormatJSON(nil, 0))
}

func TestResultsAreThoseOfMergingTheQueue(t *testing.T) {
	const keys = 3
	for _, name := range []string{"sum", "first", "last", "collect", "count_distinct", "approx_distinct", "quantile"} {
		for seed := range uint64(10) {
			r, a := rand.New(rand.NewPCG(seed, 0)), builtIn(t, name)
			parts, out := a.New(), []*tuple.Vector{tuple.NewVector(a.Result)}
			sliding := New([]plugins.Aggregate{a}, []plugins.Accumulator{parts})
			var model [keys][]uint32
			var want []string
			for part := range uint32(1500) {
				key := uint32(r.IntN(keys))
				queue := &model[key]
				switch step := r.IntN(20); {
				case step < 7 && len(*queue) > 0 || len(*queue) > 20:
					sliding.Pop(key)
					*queue = (*queue)[1:]
				case step == 7 && len(*queue) > 0:
					addValues(parts, (*queue)[r.IntN(len(*queue))], r.Int64N(30))
					sliding.Changed(key)
				case step < 15:
					values := []int64{r.Int64N(30), r.Int64N(30)}
					if name == "quantile" && r.IntN(30) == 0 {
						values = slices.Repeat(values, 100) // a sketch, which the queue refuses
					}
					addValues(parts, part, values...)
					at := max(0, len(*queue)-r.IntN(12)/9*r.IntN(5))
					sliding.Insert(key, part, func(other uint32) bool { return slices.Contains((*queue)[:at], other) })
					*queue = slices.Insert(*queue, at, part)
				default:
					asked := []uint32{key, (key + 1) % keys}
					sliding.Results(asked, out)
					want = append(want, merged(a, parts, model[asked[0]]), merged(a, parts, model[asked[1]]))
				}
			}
			sliding.Flush(out)
			for row := range want {
				if got := string(out[0].FormatJSON(nil, row)); got != want[row] {
					t.Fatalf("%s, seed %d, result %d: got %s, want %s", name, seed, row, got, want[row])
				}
			}
		}
	}
}

// counted is a user's aggregate: a count that records the work asked of it.
type counted struct {
	plugins.Accumulator
	merges *int
}

func (c counted) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	*c.merges += len(groups)
	if slidable, ok := later.(slidableCounted); ok {
		later = slidable.counted
	}
	c.Accumulator.Merge(groups, later.(counted).Accumulator, sources)
}

type slidableCounted struct{ counted }

func (slidableCounted) NewQueue() plugins.Queue { return new(partCounts) }

type partCounts []int64

func (q *partCounts) Grow(n int) { *q = extend(*q, n) }
func (q *partCounts) Reset()     { *q = nil }

func (q *partCounts) Push(g uint32, _ plugins.Accumulator, _ uint32) bool {
	(*q)[g]++
	return true
}

func (q *partCounts) Pop(g uint32, _ plugins.Accumulator, _ uint32) { (*q)[g]-- }

func (q *partCounts) Result(out *tuple.Vector, groups []uint32) {
	out.AppendRows(&tuple.Vector{Type: tuple.Int, Ints: *q}, groups)
}

func TestWorkDoesNotDependOnTheQueuesLength(t *testing.T) {
	const steps, length = 5000, 1000
	for slidable, mostMerges := range map[bool]int{false: 6 * steps, true: 0} {
		merges, count := 0, builtIn(t, "count")
		a := plugins.Aggregate{Result: tuple.Int, New: func() plugins.Accumulator {
			if slidable {
				return slidableCounted{counted{count.New(), &merges}}
			}
			return counted{count.New(), &merges}
		}}
		parts, out := a.New(), []*tuple.Vector{tuple.NewVector(tuple.Int)}
		sliding := New([]plugins.Aggregate{a}, []plugins.Accumulator{parts})
		for part := range uint32(steps) {
			addValues(parts, part, 1)
			sliding.Push(0, part)
			if part >= length {
				sliding.Pop(0)
			}
			sliding.Results([]uint32{0}, out)
			if got, want := out[0].Ints[part], min(int64(part)+1, length); got != want {
				t.Fatalf("step %d: got %d, want %d", part, got, want)
			}
		}
		if merges > mostMerges {
			t.Errorf("slidable %t: %d merges for %d parts", slidable, merges, steps)
		}
	}
}

func TestOverflowsAreFoundByRow(t *testing.T) {
	a := builtIn(t, "sum")
	parts := a.New()
	sliding := New([]plugins.Aggregate{a}, []plugins.Accumulator{parts})
	for part := range uint32(3) {
		addValues(parts, part, 1<<62)
		sliding.Push(min(part, 1), part)
	}
	if got := sliding.Results([]uint32{0, 1}, []*tuple.Vector{nil}); !slices.Equal(got, []Overflow{{Aggregate: 0, Row: 1}}) {
		t.Errorf("got %v, want row 1", got)
	}
}

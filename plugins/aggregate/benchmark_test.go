package aggregate

import (
	"math/rand/v2"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const (
	benchmarkRows   = 64 * tuple.ChunkRows
	benchmarkGroups = 1000
)

var benchmarkCalls = []call{
	of("count"), of("sum", tuple.Int), of("sum", tuple.Float), of("avg", tuple.Int), of("avg", tuple.Float),
	of("sum", tuple.DecimalOf(2)), of("max", tuple.DecimalOf(2)),
	of("min", tuple.Int), of("max", tuple.Float), of("last", tuple.String), of("max_by", tuple.String, tuple.Float),
	of("collect", tuple.Int), of("count_distinct", tuple.Int), of("approx_distinct", tuple.Int), of("quantile", tuple.Float),
}

// benchmarkEach times a step, which handles the given number of rows or groups.
func benchmarkEach(b *testing.B, count int, unit string, prepare func(plugins.Aggregate, input) (step func())) {
	for _, c := range benchmarkCalls {
		b.Run(c.String(), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 0))
			in := randomInput(r, c, benchmarkRows, benchmarkGroups, 0)
			for _, arg := range in.args {
				for i := range arg.Ints {
					arg.Ints[i] = r.Int64N(1e6)
				}
			}
			step := prepare(c.bind(b), in)
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), unit)
		})
	}
}

func BenchmarkUpdate(b *testing.B) {
	benchmarkEach(b, benchmarkRows, "ns/row", func(aggregate plugins.Aggregate, in input) func() {
		a := aggregate.New()
		return func() {
			a.Reset()
			a.Grow(in.groupCount)
			a.Update(in.groups, in.args)
		}
	})
}

func BenchmarkMerge(b *testing.B) {
	benchmarkEach(b, benchmarkGroups, "ns/group", func(aggregate plugins.Aggregate, in input) func() {
		a, later, groups := aggregate.New(), in.whole(aggregate), tuple.Sequence(in.groupCount)
		return func() {
			a.Reset()
			a.Grow(in.groupCount)
			a.Merge(groups, later, groups)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	benchmarkEach(b, benchmarkGroups, "ns/group", func(aggregate plugins.Aggregate, in input) func() {
		a := in.whole(aggregate)
		var stored []byte
		return func() { stored = a.Encode(stored[:0]) }
	})
}

package operator

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// BenchmarkWindow has 100 keys and 1,000 tuples a second. The sliding windows of a pair give
// the same number of tuples, so any difference between them is the cost of their overlap.
func BenchmarkWindow(b *testing.B) {
	const rows, sums = 64 * tuple.ChunkRows, "n: count(), sum: sum(v), max: max(v)"
	for _, c := range []struct{ name, window, calls string }{
		{"tumbling", "tumbling: 10s, time: at", sums},
		{"sliding-2", "sliding: {size: 2s, every: 1s}, time: at", sums},
		{"sliding-600", "sliding: {size: 10m, every: 1s}, time: at", sums},
		{"distinct-2", "sliding: {size: 2s, every: 1s}, time: at", "n: count_distinct(v)"},
		{"distinct-600", "sliding: {size: 10m, every: 1s}, time: at", "n: count_distinct(v)"},
		{"last-2", "sliding: {size: 2s, every: 1s}, time: at", "n: last(v)"},
		{"last-600", "sliding: {size: 10m, every: 1s}, time: at", "n: last(v)"},
		{"count-2", "sliding: {size: 20, every: 10}", sums},
		{"count-600", "sliding: {size: 6000, every: 10}", sums},
		{"session", "session: 300ms, time: at", sums},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newWindowRig(b, rigTopology("delay: 1s", "group_by: [k]", "window: {"+c.window+", aggregate: {"+c.calls+"}}", "filter: n < 0"), 1)
			random, events := rand.New(rand.NewPCG(1, 5)), make([]timedEvent, rows)
			for i := range events {
				events[i] = timedEvent{key: fmt.Sprint(random.IntN(100)), at: int64(i)*sec/1000 - random.Int64N(sec/10), value: random.Int64N(1000)}
			}
			spout, pieces := r.plan.Spouts[0], eventPieces(events, tuple.ChunkRows)
			for b.Loop() {
				if _, err := r.try(map[*topology.Spout][]pipeline.Piece{spout: pieces}, map[*topology.Spout]pipeline.Source{spout: caughtUp("")}); err != nil {
					b.Fatal(err)
				}
				clear(r.log)
				for _, piece := range pieces {
					times := piece.Piece.(heavyPiece).chunk.Columns[1].Ints
					for i := range times {
						times[i] += rows * sec / 1000
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/tuple")
		})
	}
}

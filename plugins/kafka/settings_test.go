package kafka

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Whatever is changed between runs, and wherever each one ends, every record is read once.
func TestSettingsChangeBetweenRuns(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			_, first := fakeTopic(t, 2)
			second := newTopic(t, first.broker).create(1)
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			r := (&topic{t: t, broker: first.broker}).reader()
			var want []string
			for run := range 6 {
				for i, tp := range []*topic{first, first, second} {
					messages := numbered(fmt.Sprintf("%d-%d-", run, i), 1+random.IntN(5))
					tp.produce(int32(i%2), messages...)
					want = append(want, messages...)
				}
				r.name, r.limit.Rows = pick(first.name, second.name, fmt.Sprintf("[%s, %s]", second.name, first.name)), random.IntN(3)
				r.open(strings.Join([]string{
					pick("kind: opaque", "kind: partitioned"), pick("on_gap: fail", "on_gap: skip"),
					pick("format: lines", "format: csv, fields: {line: string}"),
				}, ", "))
				batches := random.IntN(5)
				must(t, r.until(func(isCaughtUp bool) bool {
					batches--
					return isCaughtUp || batches < 0
				}))
				positions, rows := maps.Clone(r.positions), len(r.rows)
				r.isCaughtUp() // a batch that is never committed
				r.positions, r.rows = positions, r.rows[:rows]
			}
			r.name = fmt.Sprintf("[%s, %s]", first.name, second.name)
			expect(t, slices.Sorted(slices.Values(r.open("").all())), slices.Sorted(slices.Values(want))...)
		})
	}
}

package operator

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFirstNOfLargeGroupsIsThatOfAFullSort(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		n, ties, values := oneOf(random, 1, 3, 70), seed%2 == 0, oneOf[int64](random, 2, 50, 10_000)
		events, group := make([]timedEvent, 3000), "k"
		if seed%3 == 0 { // an int key in long runs, as after a window
			events, group = make([]timedEvent, 12_000), "g"
		}
		for i := range events {
			events[i] = timedEvent{partition: "p", key: fmt.Sprint("k", random.IntN(2)), at: int64(i) * sec, value: random.Int64N(values)}
			if group == "g" {
				events[i].key = strings.Repeat("k", 1+i/3500%2)
			}
		}
		operation := fmt.Sprintf("first_n: {n: %d, sort_by: v, ties: %t}", n, ties)
		rig := newWindowRig(t, rigTopology("delay: 0s", "each: {g: len(k)}", "group_by: ["+group+"]", operation, "map: {k: k, i: at.Unix()}"), 1+random.IntN(3))
		got := rig.feed(caughtUp("p"), events...)["stdout"]

		slices.SortStableFunc(events, func(a, b timedEvent) int { return cmp.Compare(a.value, b.value) })
		var want []string
		taken, last := map[string]int{}, map[string]int64{}
		for _, e := range events {
			if taken[e.key] < n || ties && e.value == last[e.key] {
				taken[e.key], last[e.key] = taken[e.key]+1, e.value
				want = append(want, fmt.Sprintf(`{"k":%q,"i":%d}`, e.key, e.at/sec))
			}
		}
		wantSameLines(t, operation, got, want)
	}
}

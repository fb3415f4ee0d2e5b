package state

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTimersComeOutByTimeAndThenID(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var timers Timers
	var want []Timer
	for step := 0; step < 2000 || len(want) > 0; step++ {
		if len(want) == 0 || step < 2000 && random.IntN(5) < 3 {
			timer := Timer{At: random.Int64N(50) - 25, ID: random.Uint32N(20)}
			timers.Push(timer)
			want = append(want, timer)
			continue
		}
		slices.SortFunc(want, func(a, b Timer) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) })
		if got := timers.Pop(); got != want[0] {
			t.Fatalf("got %v, want %v", got, want[0])
		}
		want = want[1:]
	}
}

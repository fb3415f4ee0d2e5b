package operator

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"tridentctl/executor/internal/pipeline"
)

var windowSeeds = flag.Uint64("window-seeds", 20, "how many seeded inputs each window property takes")

var seededPartitions = []string{"a", "b", "c"}

func oneOf[T int | int64](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

func seededWindows(random *rand.Rand, seed uint64) naiveWindows {
	n := naiveWindows{size: oneOf[int64](random, 2, 6, 7, 20), delay: oneOf[int64](random, 0, 3, 10, 200) * sec, ordered: seed/5%2 == 0}
	n.every = []int64{n.size, 1 + random.Int64N(n.size-1), 0}[seed%5%3]
	if n.counts = seed%5 > 2; !n.counts {
		n.size, n.every = n.size*sec, n.every*sec
	}
	return n
}

// seededEvents starts before 1970, and has no time more than disorder behind an earlier one.
func seededEvents(random *rand.Rand, count int, disorder int64) []timedEvent {
	keys, step := oneOf(random, 1, 3, 40), oneOf[int64](random, 2, 3, 12)
	events, at := make([]timedEvent, count), -100*sec
	for i := range events {
		if at += random.Int64N(step) * sec / 2; random.IntN(200) == 0 {
			at += 300 * sec
		}
		events[i] = timedEvent{
			partition: seededPartitions[random.IntN(3)], key: fmt.Sprint("a-key-too-long-to-inline-"[:25*(i%2)], random.IntN(keys)),
			at: at - random.Int64N(2*disorder/sec+1)*sec/2, value: random.Int64N(12) - 1,
		}
	}
	return events
}

func wantSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%s: %d lines, want %d; they part at\n got %v\nwant %v", what, len(got), len(want), got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

// disturb sometimes takes a snapshot, and sometimes restarts.
func (r *windowRig) disturb(random *rand.Rand, oneIn int) {
	if random.IntN(oneIn) == 0 {
		r.compact()
	}
	if random.IntN(oneIn) == 0 {
		r.restart()
	}
}

func TestWindowsMatchTheReferenceBatchByBatch(t *testing.T) {
	var outputs, lates int
	for seed := range *windowSeeds {
		random := rand.New(rand.NewPCG(seed, 1))
		naive := seededWindows(random, seed)
		operation, keepsLate := naive.operation("time: at,"), random.IntN(3) > 0
		if keepsLate {
			operation = naive.operation("time: at, late: late,")
		}
		source := rigTopology("delay: "+time.Duration(naive.delay).String(), "group_by: [k]", operation)
		one, many := newWindowRig(t, source, 1), newWindowRig(t, source, 2+random.IntN(3))
		events := seededEvents(random, 2500, oneOf[int64](random, 0, 8, 40)*sec)
		largest, calm, wantLate := oneOf(random, 5, 40, 600), oneOf(random, 8, 1000), 0
		for len(events) > 0 {
			batch := events[:min(random.IntN(largest), len(events))]
			events = events[len(batch):]
			input := caughtUp(seededPartitions...)
			if len(events) == 0 || random.IntN(100) == 0 {
				input = pipeline.Source{Ended: true}
			}
			what := fmt.Sprintf("seed %d, %s, %d events from the end", seed, operation, len(events))
			out, late := naive.batch(input, batch)
			got, other := one.feed(input, batch...), many.feed(input, batch...)
			wantSameLines(t, what, got["stdout"], out)
			if keepsLate && !slices.Equal(got["late"], late) {
				t.Fatalf("%s: late\n got %v\nwant %v", what, got["late"], late)
			}
			if !slices.Equal(got["stdout"], other["stdout"]) || !slices.Equal(got["late"], other["late"]) {
				t.Fatalf("%s: %d workers give other lines, or another order, than one", what, many.workers)
			}
			outputs, wantLate = outputs+len(out), wantLate+len(late)
			disturbance := random.Uint64()
			one.disturb(rand.New(rand.NewPCG(disturbance, 0)), calm)
			many.disturb(rand.New(rand.NewPCG(disturbance, 0)), calm)
		}
		if lates += wantLate; one.late != int64(wantLate) || many.late != one.late {
			t.Fatalf("seed %d: counted %d and %d late tuples, want %d", seed, one.late, many.late, wantLate)
		}
	}
	if outputs == 0 || lates == 0 {
		t.Errorf("the inputs gave %d windows and %d late tuples, so prove little", outputs, lates)
	}
}

func TestDisorderWithinTheDelayChangesNothing(t *testing.T) {
	seconds := []string{"tumbling: 1m, time: window_start", "sliding: {size: 50s, every: 20s}, time: window_end", "session: 9s, time: window_start"}
	for seed := range *windowSeeds / 2 {
		random := rand.New(rand.NewPCG(seed, 2))
		naive := seededWindows(random, seed)
		operations := []string{"group_by: [k]", naive.operation("time: at,")}
		events := seededEvents(random, 1500, naive.delay)
		want, _ := naive.batch(pipeline.Source{Ended: true}, events)
		source := rigTopology("delay: "+time.Duration(naive.delay).String(), operations...)
		if !naive.counts && seed%2 == 0 {
			operations = append(operations, "window: {"+seconds[random.IntN(3)]+", aggregate: {windows: count(), n: sum(n)}}")
			source = rigTopology("delay: "+time.Duration(naive.delay).String(), operations...)
			want = newWindowRig(t, source, 1).feed(pipeline.Source{Ended: true}, events...)["stdout"]
		}
		var inOrder []string
		for _, size := range []int{1, 37, 700} {
			r := newWindowRig(t, source, 1+random.IntN(4))
			var got []string
			for batch := range slices.Chunk(events, size) {
				got = append(got, r.feed(caughtUp(seededPartitions...), batch...)["stdout"]...)
				r.disturb(random, 1+100/size)
			}
			what := fmt.Sprintf("seed %d, %v, batches of %d", seed, operations, size)
			if len(got) < len(want)/2 {
				t.Fatalf("%s: only %d of %d windows closed before the end", what, len(got), len(want))
			}
			got = append(got, r.feed(pipeline.Source{Ended: true})["stdout"]...)
			wantSameLines(t, what, got, want)
			if inOrder != nil && !slices.Equal(got, inOrder) {
				t.Fatalf("%s: the same lines come in another order", what)
			}
			inOrder = got
			if warned := r.warned(); warned != "" {
				t.Fatalf("%s: %s", what, warned)
			}
		}
	}
}

// From its second compaction on, a table reuses the memory that it had before the one before.
func TestWindowsMatchTheReferenceAcrossCompactions(t *testing.T) {
	for _, seed := range []uint64{0, 6, 2, 8, 4} { // one of each kind
		random := rand.New(rand.NewPCG(seed, 4))
		naive := seededWindows(random, seed)
		naive.delay = 3 * sec
		operation := naive.operation("time: at,")
		r := newWindowRig(t, rigTopology("delay: 3s", "group_by: [k]", operation), 1)
		for batch := range slices.Chunk(seededEvents(random, 5000, 8*sec), 100) {
			want, _ := naive.batch(caughtUp(seededPartitions...), batch)
			wantSameLines(t, operation, r.feed(caughtUp(seededPartitions...), batch...)["stdout"], want)
		}
	}
}

// Many open sessions of one key, met in no order, take the path that sorts.
func TestShuffledSessions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	naive := naiveWindows{size: 2 * sec, ordered: true}
	events := make([]timedEvent, 5000)
	for i := range events {
		events[i] = timedEvent{key: "k", at: random.Int64N(8000) * sec, value: int64(i)}
	}
	r := newWindowRig(t, rigTopology("delay: 1d", "group_by: [k]", naive.operation("time: at,")), 2)
	r.feed(caughtUp(""), events[:2500]...)
	want, _ := naive.batch(pipeline.Source{Ended: true}, events)
	wantSameLines(t, "sessions", r.feed(pipeline.Source{Ended: true}, events[2500:]...)["stdout"], want)
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Keys and values never come back, and some tuples are late or miss some of their windows.
func TestWindowsLevelOff(t *testing.T) {
	const batches, rows = 16, 400
	for _, naive := range []naiveWindows{
		{size: 10 * sec, every: 10 * sec}, {size: 20 * sec, every: 4 * sec}, {size: 20 * sec, every: 4 * sec, ordered: true},
		{size: 3 * sec, ordered: true}, {size: 4, every: 4, counts: true}, {size: 30, every: 2, counts: true},
	} {
		operation := naive.operation("time: at,")
		r := newWindowRig(t, rigTopology("delay: 1s", "group_by: [k]", operation), 1)
		base := heapInUse()
		var heap, stored [2]int // the most in the first tenth, and in the last
		for batch := range 10 * batches {
			events := make([]timedEvent, rows)
			for i := range events {
				n := int64(batch*rows + i)
				events[i] = timedEvent{key: fmt.Sprint(n / 16), at: n * sec / 100, value: n}
				if naive.counts && naive.size != naive.every { // a key's last tuples are held for ever
					events[i].key = fmt.Sprint(n % 50)
				} else if i%50 == 0 {
					events[i].at -= n % 7 * 5 * sec
				}
			}
			r.feed(caughtUp(""), events...)
			r.warned()
			if tenth := batch / batches; tenth%9 == 0 && batch%2 == 0 {
				stored[tenth/9] = max(stored[tenth/9], r.compact())
				heap[tenth/9] = max(heap[tenth/9], heapInUse()-base)
			}
		}
		t.Logf("%.50s: heap %d then %d, snapshot %d then %d", operation, heap[0], heap[1], stored[0], stored[1])
		if heap[1] > heap[0]*3/2+100<<10 || stored[1] > stored[0]*3/2+100 {
			t.Errorf("%s grows", operation)
		}
	}
}

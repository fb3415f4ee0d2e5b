package historytest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// boundedTopologies are topologies that must not grow without bound, by name.
var boundedTopologies = map[string]string{
	"ttl":         withTTL(20, counting),
	"ttl upserts": withTTL(20, upserting),
	"dedupe":      source(5, "streams: {x: {from: a, operations: [{dedupe: {key: [k], ttl: 20s}}, {project: [id]}, {sink: out}]}}"),
	"over within": overCase{grouped: true, timed: true, within: 20, delay: 5}.source(),
	"over":        source(5, "streams: {x: {from: a, operations: [{group_by: [s]}, {over: {time: at, aggregate: {n: count()}}}, {project: [n]}, {sink: out}]}}"),
	"inner join":  joinCase{"inner", 0, 20, 5}.source(joinOutput),
	"outer join":  joinCase{"outer", 0, 20, 5}.source(joinOutput),
}

// feedSecond feeds both spouts one second's events, with keys that soon go out of use.
func (r *rig) feedSecond(random *rand.Rand, at int64, n int) {
	var batch [2]input
	for side := range batch {
		for i := range int64(n) {
			key := fmt.Sprint("a key of some length ", at/4, "-", random.IntN(4*n))
			batch[side].events = append(batch[side].events, event{id: i, at: at - random.Int64N(6), v: 1 + i, k: key, s: fmt.Sprint("s", i%8)})
		}
	}
	r.now += second
	r.must(r.batch(batch[0], batch[1]))
}

func (r *rig) estimateBytes() (size int64) {
	for _, stored := range r.states {
		size += stored.EstimateBytes()
	}
	for _, held := range r.operatorStates {
		size += held.EstimateBytes()
	}
	return size
}

func heapBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestWhatIsHeldLevelsOff(t *testing.T) {
	const span = 40 // seconds
	for name, text := range boundedTopologies {
		t.Run(name, func(t *testing.T) {
			random, base := rand.New(rand.NewPCG(1, 0)), heapBytes()
			r := newRig(t, text, 2)
			var stored, heap [10]int
			for at := range int64(len(stored) * span) {
				if r.feedSecond(random, at, 60); at%20 == 19 {
					stored[at/span] = max(stored[at/span], r.compact())
					clear(r.stored)
					clear(r.written)
					heap[at/span] = max(heap[at/span], heapBytes()-base)
				}
			}
			t.Logf("stored %d, heap %d", stored, heap)
			if slices.Max(stored[:]) > stored[0]*5/4 || heap[9] > heap[0]*3/2+256<<10 {
				t.Error("it grows over ten times the input")
			}
			if estimate, size := r.estimateBytes(), int64(r.compact()); estimate < size/3 || estimate > size*3 {
				t.Errorf("%d bytes were estimated of a snapshot of %d", estimate, size)
			}
		})
	}
}

func TestAMovingHotKeyLeavesNoBuffers(t *testing.T) {
	r := newRig(t, source(0, "streams: {x: {from: a, operations: [{dedupe: {key: [k]}}]}}"), 1)
	base, first := heapBytes(), 0
	for key := range 80 {
		batch := slices.Repeat([]event{{k: fmt.Sprint(key)}}, 10_000)
		if r.feed(batch...); key == 7 {
			first = heapBytes() - base
		}
	}
	if last := heapBytes() - base; last > first*3/2 {
		t.Errorf("the heap grew from %d to %d bytes", first, last)
	}
	runtime.KeepAlive(r)
}

func TestDamagedPartsAreRefusedOrHarmless(t *testing.T) {
	for name, text := range boundedTopologies {
		random, r := rand.New(rand.NewPCG(1, 0)), newRig(t, text, 1)
		for at := range int64(30) {
			r.feedSecond(random, at, 8)
		}
		r.compact()
		refused := 0
		for name, parts := range r.stored {
			load := func(part []byte) error { return r.states[name].NewLoader().Load(part) }
			if held := r.operatorStates[name]; held != nil {
				load = held.Load
			}
			for range 300 {
				part := slices.Clone(parts[random.IntN(len(parts))])
				part[random.IntN(len(part))] = byte(random.Uint32())
				if load(part[:len(part)-random.IntN(2)]) != nil {
					refused++
				}
			}
		}
		if refused < 100 {
			t.Errorf("%s: only %d damaged parts were refused", name, refused)
		}
	}
}

// BenchmarkHistory gives the time for one tuple of each spout, with many keys and with
// one. On a hot key it must not grow with -benchtime, though the reach then holds more.
func BenchmarkHistory(b *testing.B) {
	const join = `right: {from: b, operations: [{map: {bid: id, bt: at, k: k}}]}, x: {join: {streams: [a, right], key: [k], type: outer, within: [1000d, 1001d]}, operations: [{aggregate: {n: count()}}]}`
	grouped := func(operations string) string {
		return "x: {from: a, operations: [" + operations + ", {aggregate: {n: count()}}]}"
	}
	for _, c := range [][2]string{
		{"dedupe", grouped("{dedupe: {key: [k], ttl: 1h}}")},
		{"over", grouped("{group_by: [k]}, {over: {aggregate: {p: last(s), t: sum(v)}}}")},
		{"over_time", grouped("{group_by: [k]}, {over: {time: at, aggregate: {p: last(s), t: sum(v)}}}")},
		{"over_within", grouped("{group_by: [k]}, {over: {time: at, within: 10m, aggregate: {p: last(s), t: sum(v)}}}")},
		{"over_distinct", grouped("{group_by: [k]}, {over: {time: at, within: 10m, aggregate: {d: count_distinct(id), q: 'quantile(id, 0.9)'}}}")},
		{"join", join},
	} {
		for _, keys := range []int{1, 100_000} {
			b.Run(fmt.Sprintf("%s/keys=%d", c[0], keys), func(b *testing.B) {
				r, list := newRig(b, source(5, "streams: {"+c[1]+"}"), runtime.GOMAXPROCS(0)), events(rand.New(rand.NewPCG(1, 0)), b.N, keys, 1000, 5)
				b.ResetTimer()
				for batch := range slices.Chunk(list, 50_000) {
					r.must(r.batch(input{events: batch}, input{events: batch}))
					clear(r.stored)
				}
			})
		}
	}
}

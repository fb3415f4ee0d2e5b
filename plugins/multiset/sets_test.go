package multiset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func entriesOf(counts map[string]int64) (entries []byte) {
	for _, member := range slices.Sorted(maps.Keys(counts)) {
		if counts[member] != 0 {
			entries = appendEntry(entries, []byte(member), counts[member])
		}
	}
	return entries
}

func TestSetsEqualMaps(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		var sets Sets
		var model []map[string]int64
		for step := range 400 {
			for len(model) < 8 {
				model = append(model, map[string]int64{})
			}
			sets.Grow(len(model))
			id, change := r.IntN(len(model)), map[string]int64{}
			for range r.IntN(2 << seed) {
				n := r.IntN(4 << seed)
				member := fmt.Sprint(n, strings.Repeat("x", n*n%(1<<(2*seed+1))))
				change[member] = max(r.Int64N(200)-120, -model[id][member])
			}
			if r.IntN(10) == 0 {
				clear(change)
				for member, count := range model[id] {
					change[member] = -count
				}
			}
			for member, count := range change {
				model[id][member] += count
			}
			if entries := entriesOf(change); !AreEntries(entries) || !sets.Merge(uint32(id), entries, false) {
				t.Fatalf("seed %d, step %d: the change is refused", seed, step)
			}
			if r.IntN(30) == 0 {
				sets.DropEmpty()
				model = slices.DeleteFunc(model, func(counts map[string]int64) bool { return len(entriesOf(counts)) == 0 })
			}
			size := 0
			for id, counts := range model {
				set, want := sets.Get(uint32(id)), entriesOf(counts)
				if !slices.Equal(set.appendLeaves(nil), want) || sets.IsEmpty(uint32(id)) != (len(want) == 0) {
					t.Fatalf("seed %d, step %d: set %d differs", seed, step, id)
				}
				size += len(want)
			}
			if sets.EntryBytes() != size || sets.blockBytes > 4*size+mostPacked {
				t.Fatalf("seed %d, step %d: %d bytes of entries count as %d, in blocks of %d", seed, step, size, sets.EntryBytes(), sets.blockBytes)
			}
		}
	}
}

func TestSetsRefuseANegativeCount(t *testing.T) {
	for _, size := range []int{0, 1, 2 * mostRewritten, 2 * mostPacked} {
		counts := map[string]int64{}
		for i := 0; i < size; i += 100 {
			counts[fmt.Sprintf("%0100d", i)] = 1
		}
		var sets Sets
		sets.Grow(1)
		if !sets.Fill(0, Entries(entriesOf(counts)).All) || sets.EntryBytes() != len(entriesOf(counts)) {
			t.Errorf("a set of %d bytes is not filled", size)
		}
		if sets.Merge(0, entriesOf(map[string]int64{"absent": -1}), false) {
			t.Errorf("a set of %d bytes gave up what it lacks", size)
		}
	}
}

func TestSetsFreeTheSpaceOfReplacedEntries(t *testing.T) {
	var sets Sets
	sets.Grow(1)
	for step := range 10_000 {
		sets.Merge(0, entriesOf(map[string]int64{"a member": int64(1 - step%2*2)}), false)
	}
	if sets.MemoryBytes() > 4*leastBlock {
		t.Errorf("an empty set takes %d bytes", sets.MemoryBytes())
	}
}

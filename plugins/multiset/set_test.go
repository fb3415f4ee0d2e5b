package multiset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, s *Set, model map[string]int64) {
	t.Helper()
	var members []string
	var total int64
	for member, count := range s.All {
		members, total = append(members, string(member)), total+count
		if count != model[string(member)] || count != s.Count(member) {
			t.Fatalf("%q has the count %d or %d, want %d", member, count, s.Count(member), model[string(member)])
		}
	}
	if want := slices.Sorted(maps.Keys(model)); !slices.Equal(members, want) || total != s.Total() || s.IsEmpty() != (len(want) == 0) {
		t.Fatalf("got %d members in all, want %d; the total is %d, want %d", len(members), len(want), s.Total(), total)
	}
}

func TestSetEqualsAMap(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var s Set
		model := map[string]int64{}
		add := func(member string, n int64) {
			model[member] += n
			if got := s.Add([]byte(member), n); got != model[member] {
				t.Fatalf("seed %d: %q has the count %d, want %d", seed, member, got, model[member])
			}
			if model[member] == 0 {
				delete(model, member)
			}
		}
		for range 20000 {
			n := random.IntN(3 << (2 * seed))
			add(fmt.Sprint(n)[1:]+strings.Repeat("x", n%7*n%11*int(seed)*5), random.Int64N(201)-100)
		}
		check(t, &s, model)

		var loaded, twice Set
		if rest, err := loaded.Decode(append(s.Encode(nil), 7)); err != nil || len(rest) != 1 {
			t.Fatal(rest, err)
		}
		check(t, &loaded, model)
		twice.Merge(&s)
		twice.Merge(&s)
		doubled := map[string]int64{}
		for member, count := range maps.Clone(model) {
			doubled[member] = 2 * count
			add(member, -count)
		}
		check(t, &s, model)
		check(t, &twice, doubled)
	}
}

func TestAtCountsRepeats(t *testing.T) {
	var s Set
	var sorted []string
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(5000) {
		member := fmt.Sprintf("%05d", n)
		s.Add([]byte(member), int64(n%3))
		sorted = append(sorted, slices.Repeat([]string{member}, n%3)...)
	}
	slices.Sort(sorted)
	for place, want := range append(sorted, "") {
		if got := s.At(int64(place)); string(got) != want {
			t.Fatalf("place %d has %q, want %q", place, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{1, 'a', 2, 0, 0})
	f.Fuzz(func(t *testing.T, stored []byte) {
		var s, again Set
		if _, err := s.Decode(stored); err != nil {
			return
		}
		if _, err := again.Decode(s.Encode(nil)); err != nil || !slices.Equal(again.Encode(nil), s.Encode(nil)) {
			t.Fatalf("%x does not come back as it was stored: %v", stored, err)
		}
	})
}

func TestABuiltSetCanBeChanged(t *testing.T) {
	var b Builder
	for _, size := range []int{0, 1, 30, 3000, 20000, 2} {
		model := map[string]int64{}
		for n := range size {
			member := fmt.Sprintf("%06d", 2*n)
			model[member] = int64(1 + n%3)
			b.Add([]byte(member), model[member])
		}
		s := b.Set()
		for n := -1; n < 2*size; n += 501 {
			member := fmt.Sprintf("%06d", n)
			model[member]++
			s.Add([]byte(member), 1)
		}
		check(t, &s, model)
	}
}

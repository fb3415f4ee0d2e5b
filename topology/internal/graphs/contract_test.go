package graphs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// contractSlowly follows the rule to the letter, starting from the top after each merge.
func contractSlowly(n int, edges []Edge) []int {
	var list [][]int
	for v := range n {
		list = append(list, []int{v})
	}
	placeOf := func(v int) int {
		return slices.IndexFunc(list, func(group []int) bool { return slices.Contains(group, v) })
	}
	partner := func(place int) int {
		var out, in []int
		for _, e := range edges {
			switch from, to := placeOf(e.From), placeOf(e.To); {
			case from == place && to != place:
				out = append(out, to)
			case to == place && from != place:
				in = append(in, from)
			}
		}
		for _, ends := range [][]int{out, in} {
			if len(ends) > 0 && slices.Min(ends) == slices.Max(ends) && ends[0] != Outside {
				return ends[0]
			}
		}
		return Outside
	}
	for place := 0; place < len(list); place++ {
		if other := partner(place); other != Outside {
			list = append(list, slices.Concat(list[place], list[other]))
			list = slices.Delete(list, max(place, other), max(place, other)+1)
			list = slices.Delete(list, min(place, other), min(place, other)+1)
			place = -1
		}
	}
	places := make([]int, n)
	for v := range places {
		places[v] = placeOf(v)
	}
	return places
}

func TestContractFollowsTheRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n := 1 + random.IntN(14)
		edges := make([]Edge, random.IntN(3*n))
		for i := range edges {
			edges[i] = Edge{random.IntN(n+1) - 1, random.IntN(n+1) - 1}
		}
		got, count := Contract(n, edges)
		if want := contractSlowly(n, edges); !slices.Equal(got, want) || count != slices.Max(want)+1 {
			t.Fatalf("%d vertices with edges %v:\n got %v\nwant %v", n, edges, got, want)
		}
	}
}

func TestStrongComponentsFindACycleThroughVertexZero(t *testing.T) {
	for range 50 { // the library starts from a vertex of its own choice
		got := StrongComponents(4, []Edge{{0, 2}, {2, 0}, {2, 1}, {3, 3}})
		if want := []int{0, 1, 0, 2}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// Package graphs holds the planner's algorithms on graphs whose vertices are numbered from 0.
package graphs

import "github.com/dominikbraun/graph"

// Edge leads from one vertex to another. Repeats and loops are allowed.
type Edge struct{ From, To int }

// Components returns the connected component of each of n vertices, whatever the
// direction of the edges. Components are numbered in order of their first vertex.
func Components(n int, edges []Edge) []int {
	// The library finds only strong components, and its searches copy the whole graph
	// on each call. With every edge doubled, one call finds them all.
	both := make([]Edge, 0, 2*len(edges))
	for _, e := range edges {
		both = append(both, e, Edge{e.To, e.From})
	}
	return StrongComponents(n, both)
}

// StrongComponents is Components for vertices that can each reach the other.
func StrongComponents(n int, edges []Edge) []int {
	// The library can miss a cycle through vertex 0, so it is given numbers from 1.
	// Its only errors here are repeated edges, which change nothing.
	g := graph.New(graph.IntHash, graph.Directed())
	for v := range n {
		_ = g.AddVertex(v + 1)
	}
	for _, e := range edges {
		_ = g.AddEdge(e.From+1, e.To+1)
	}
	found, _ := graph.StronglyConnectedComponents(g)

	members := make([][]int, n)
	for _, component := range found {
		for _, v := range component {
			members[v-1] = component
		}
	}
	numbers, next := make([]int, n), 0
	for v := range n {
		component := members[v]
		for _, member := range component {
			numbers[member-1], members[member-1] = next, nil
		}
		if component != nil {
			next++
		}
	}
	return numbers
}

package yaml

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/graphs"
)

// Dependency is a reason to build one stream before another.
type Dependency struct {
	Stream  int // the one to build first, by its place in the file
	At      config.Value
	How     string // such as `reads "b"`
	IsQuery bool
}

// BuildOrder returns the places of the named streams, each after its dependencies and
// otherwise in file order. It reports each cycle once, and ignores its dependencies.
func (f *File) BuildOrder(names []string, dependencies [][]Dependency) []int {
	var edges []graphs.Edge
	for stream, list := range dependencies {
		for _, d := range list {
			edges = append(edges, graphs.Edge{From: d.Stream, To: stream})
		}
	}
	component := graphs.StrongComponents(len(names), edges)
	reported := map[int]bool{}
	for stream, list := range dependencies {
		inCycle := func(d Dependency) bool { return component[d.Stream] == component[stream] }
		if !reported[component[stream]] && slices.ContainsFunc(list, inCycle) {
			reported[component[stream]], f.Uncertain = true, true
			reportCycle(stream, names, func(from int) Dependency { return dependencies[from][slices.IndexFunc(dependencies[from], inCycle)] })
		}
	}
	edges = slices.DeleteFunc(edges, func(e graphs.Edge) bool { return component[e.From] == component[e.To] })
	return graphs.StableOrder(len(names), edges)
}

// reportCycle follows dependencies from a stream until it comes to one for the second time.
func reportCycle(stream int, names []string, next func(stream int) Dependency) {
	var path []Dependency
	var steps []string
	visited := map[int]int{}
	for {
		if start, again := visited[stream]; again {
			path, steps = path[start:], steps[start:]
			break
		}
		visited[stream] = len(path)
		d := next(stream)
		path, steps = append(path, d), append(steps, fmt.Sprintf("%q %s", names[stream], d.How))
		stream = d.Stream
	}
	if len(path) == 1 && path[0].IsQuery {
		steps = append(steps, "move the query after the write, or into a stream of its own")
	}
	const longest = 8
	if len(steps) > longest {
		steps = append(steps[:longest], fmt.Sprintf("and %d more", len(steps)-longest))
	}
	diag.Errorf(path[0].At, "cycle", strings.Join(steps, "; "), "stream %q depends on itself, in a cycle", names[stream])
}

package trident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology/internal/graphs"
)

// Bolt is the vertices that share tasks.
type Bolt struct {
	Index    int
	Vertices []*Vertex // in order of creation
}

// groupIntoBolts merges processors into bolts, in the order that Trident does.
func (l *Layout) groupIntoBolts() {
	seed, seeds := l.seedGroups()
	var edges []graphs.Edge
	for _, v := range l.Vertices {
		for _, in := range v.Inputs {
			edges = append(edges, graphs.Edge{From: seed[in.Index], To: seed[v.Index]})
		}
	}
	merged, count := graphs.Contract(seeds, edges)
	for range count {
		l.addBolt()
	}
	for _, v := range l.Vertices {
		if seed[v.Index] != graphs.Outside {
			l.Bolts[merged[seed[v.Index]]].add(v)
		}
	}
}

// seedGroups returns the place of each vertex in the list that merging starts from:
// first the owners of state, each with its queries, then every other processor.
func (l *Layout) seedGroups() (seed []int, count int) {
	seed = make([]int, len(l.Vertices))
	for i, v := range l.Vertices {
		seed[i] = graphs.Outside
		if v.Commits() || v.Role == Static {
			seed[i] = count
			count++
		}
	}
	for i, v := range l.Vertices {
		switch owner := l.stateOwner(v); {
		case v.Role != Processor && v.Role != Reply || v.Commits():
		case owner != nil:
			seed[i] = seed[owner.Index]
		default:
			seed[i] = count
			count++
		}
	}
	return seed, count
}

func (l *Layout) addBolt() *Bolt {
	b := &Bolt{Index: len(l.Bolts)}
	l.Bolts = append(l.Bolts, b)
	return b
}

func (b *Bolt) add(v *Vertex) { v.Bolt, b.Vertices = b, append(b.Vertices, v) }

// ID returns Trident's id for the bolt, such as b-2-count.
func (b *Bolt) ID() string {
	var names []string
	for _, v := range b.Vertices {
		if v.name != "" {
			names = append(names, v.name)
		}
	}
	return strings.Join(append([]string{fmt.Sprintf("b-%d", b.Index)}, slices.Compact(names)...), "-")
}

// Operations lists a bolt's operations. It marks those that end in another bolt, and those
// whose output is updating.
func (l *Layout) Operations(b *Bolt) []string {
	labels := []string{}
	var previous *Vertex
	for _, v := range b.Vertices {
		if v.label == "" || previous != nil && previous.Node == v.Node && previous.label == v.label {
			continue
		}
		previous = v
		switch {
		case v.label == v.Node.Label && l.main[v.Node.Index].Bolt != b:
			labels = append(labels, v.label+" (partial)")
		case v.Node.Updating:
			labels = append(labels, v.label+" (updating)")
		default:
			labels = append(labels, v.label)
		}
	}
	return labels
}

// Inputs returns a partition for each stream that the bolt reads, in order of stream id.
func (b *Bolt) Inputs() []*Vertex {
	partitions := b.partitionsRead()
	slices.SortFunc(partitions, func(x, y *Vertex) int { return cmp.Compare(x.StreamID, y.StreamID) })
	return slices.CompactFunc(partitions, func(x, y *Vertex) bool { return x.StreamID == y.StreamID })
}

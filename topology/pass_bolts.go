package topology

import (
	"tridentctl/topology/internal/graphs"
)

// bolt is the vertices that share tasks.
type bolt struct {
	index    int
	vertices []*vertex // in order of creation
}

// groupIntoBolts merges processors into bolts, in the order that Trident does.
func (p *planner) groupIntoBolts() {
	seed, seeds := p.seedGroups()
	var edges []graphs.Edge
	for _, v := range p.vertices {
		for _, in := range v.inputs {
			edges = append(edges, graphs.Edge{From: seed[in.index], To: seed[v.index]})
		}
	}
	merged, count := graphs.Contract(seeds, edges)
	for range count {
		p.addBolt()
	}
	for _, v := range p.vertices {
		if seed[v.index] != graphs.Outside {
			p.bolts[merged[seed[v.index]]].add(v)
		}
	}
}

// seedGroups returns the place of each vertex in the list that merging starts from:
// first the holders of state, each with its queries, then every other processor.
func (p *planner) seedGroups() (seed []int, count int) {
	seed = make([]int, len(p.vertices))
	for i, v := range p.vertices {
		seed[i] = graphs.Outside
		if v.commits || v.role == staticRole {
			seed[i] = count
			count++
		}
	}
	for i, v := range p.vertices {
		switch {
		case v.role != processorRole || v.commits:
		case v.state != nil && v.state.vertex != nil:
			seed[i] = seed[v.state.vertex.index]
		default:
			seed[i] = count
			count++
		}
	}
	return seed, count
}

func (p *planner) addBolt() *bolt {
	b := &bolt{index: len(p.bolts)}
	p.bolts = append(p.bolts, b)
	return b
}

func (b *bolt) add(v *vertex) { v.bolt, b.vertices = b, append(b.vertices, v) }

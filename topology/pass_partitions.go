package topology

import (
	"cmp"
	"slices"
)

// addIdentityPartitions puts a partition on each edge into a bolt that has none.
func (p *planner) addIdentityPartitions() {
	for _, v := range p.vertices {
		for i, in := range v.inputs {
			if v.role != partitionRole && in.role != partitionRole && in.bolt != v.bolt {
				v.inputs[i] = p.addPartition(in, Identity, nil)
			}
		}
	}
}

// separateGroupings gives a stream a second id where one bolt reads it under two
// groupings, since a bolt cannot tell by which grouping a tuple came.
func (p *planner) separateGroupings() {
	for _, b := range p.bolts {
		first := map[int]*vertex{}
		for _, x := range b.partitionsRead() {
			if other := first[x.streamID]; other == nil {
				first[x.streamID] = x
			} else if !sameGrouping(x, other) {
				p.reroute(x)
			}
		}
	}
}

func (p *planner) reroute(x *vertex) {
	parent := x.inputs[0]
	home := parent.bolt
	if parent.role == spoutRole {
		parent, home = p.addPartition(parent, Identity, nil), p.addBolt()
	}
	pass := p.addPass(parent)
	home.add(pass)
	x.inputs[0], x.streamID = pass, pass.streamID
}

func sameGrouping(a, b *vertex) bool {
	return a.grouping == b.grouping && slices.Equal(a.fields, b.fields)
}

// partitionsRead returns the bolt's inputs in order of creation.
func (b *bolt) partitionsRead() []*vertex {
	var partitions []*vertex
	for _, v := range b.vertices {
		for _, in := range v.inputs {
			if in.role == partitionRole {
				partitions = append(partitions, in)
			}
		}
	}
	slices.SortFunc(partitions, func(x, y *vertex) int { return cmp.Compare(x.index, y.index) })
	return slices.Compact(partitions)
}

package trident

import (
	"cmp"
	"slices"

	"tridentctl/topology/internal/logical"
)

// addIdentityPartitions puts a partition on each edge into a bolt that has none.
func (l *Layout) addIdentityPartitions() {
	for _, v := range l.Vertices {
		for i, in := range v.Inputs {
			if v.Role != Partition && in.Role != Partition && in.Bolt != v.Bolt {
				v.Inputs[i] = l.addPartition(in, logical.Identity, nil)
			}
		}
	}
}

// separateGroupings gives a stream a second id where one bolt reads it under two
// groupings, since a bolt cannot tell by which grouping a tuple came.
func (l *Layout) separateGroupings() {
	for _, b := range l.Bolts {
		first := map[int]*Vertex{}
		for _, x := range b.partitionsRead() {
			if other := first[x.StreamID]; other == nil {
				first[x.StreamID] = x
			} else if !sameGrouping(x, other) {
				l.reroute(x)
			}
		}
	}
}

func (l *Layout) reroute(x *Vertex) {
	parent := x.Inputs[0]
	home := parent.Bolt
	if parent.Role == Spout {
		parent, home = l.addPartition(parent, logical.Identity, nil), l.addBolt()
	}
	pass := l.add(Processor, parent)
	home.add(pass)
	x.Inputs[0], x.StreamID = pass, pass.StreamID
}

func sameGrouping(a, b *Vertex) bool {
	return a.Grouping == b.Grouping && slices.Equal(a.Fields, b.Fields)
}

// partitionsRead returns the bolt's inputs in order of creation.
func (b *Bolt) partitionsRead() []*Vertex {
	var partitions []*Vertex
	for _, v := range b.Vertices {
		for _, in := range v.Inputs {
			if in.Role == Partition {
				partitions = append(partitions, in)
			}
		}
	}
	slices.SortFunc(partitions, func(x, y *Vertex) int { return cmp.Compare(x.Index, y.Index) })
	return slices.Compact(partitions)
}

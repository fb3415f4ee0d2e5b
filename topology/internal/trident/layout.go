// Package trident lays a logical plan out as Storm's Trident would: it finds the batch
// groups, the bolts, the groupings between them and their parallelisms.
package trident

import (
	"slices"

	"tridentctl/topology/internal/logical"
)

// Layout is Trident's graph of a topology.
type Layout struct {
	Vertices []*Vertex // in order of creation, on which Trident's numbering depends
	Groups   []*BatchGroup
	Bolts    []*Bolt

	uncertain bool      // as for the logical plan
	main      []*Vertex // for each logical node, the vertex that does its work
	streamIDs int       // how many have been given out
}

// Role is what a vertex is in Trident's graph.
type Role uint8

// The roles.
const (
	Processor Role = iota
	Spout
	Partition
	Static // holds a read-only state
	Reply  // the processor that answers a DRPC call
)

// Vertex is a node of Trident's graph, where one operation may take several.
type Vertex struct {
	Index int // in the layout's Vertices
	Role  Role
	// Node is the operation that the vertex was made for, or else the one before it.
	// IsMain is set if it does that operation's work. Other processors pass tuples on.
	Node     *logical.Node
	IsMain   bool
	Inputs   []*Vertex
	StreamID int
	Grouping logical.Grouping // of a partition
	Fields   []int            // of a partition by fields
	Group    *BatchGroup
	Bolt     *Bolt // nil for a spout or a partition
	Tasks    int   // 0 for a partition

	name  string // for bolt ids
	label string // empty if a rendered plan does not list it
}

// New lays a plan out, and reports what cannot be laid out at its place in the file.
func New(plan *logical.Plan) *Layout {
	l := &Layout{uncertain: plan.Uncertain}
	for _, n := range plan.Nodes {
		l.expand(n)
	}
	l.findBatchGroups()
	l.completeDRPC()
	l.refuseGroupCycles()
	l.groupIntoBolts()
	l.addIdentityPartitions()
	l.separateGroupings()
	l.setParallelisms()
	return l
}

func (l *Layout) add(role Role, inputs ...*Vertex) *Vertex {
	v := &Vertex{Index: len(l.Vertices), Role: role, Inputs: slices.Clip(inputs)}
	if role == Partition {
		v.StreamID = inputs[0].StreamID
	} else {
		v.StreamID = l.streamIDs
		l.streamIDs++
	}
	if len(inputs) > 0 {
		v.Group, v.Node = inputs[0].Group, inputs[0].Node
	}
	l.Vertices = append(l.Vertices, v)
	return v
}

// addPartition adds a partition. Trident puts a processor between two that would be adjacent.
func (l *Layout) addPartition(after *Vertex, grouping logical.Grouping, fields []int) *Vertex {
	if after.Role == Partition {
		after = l.add(Processor, after)
	}
	v := l.add(Partition, after)
	v.Grouping, v.Fields = grouping, fields
	return v
}

// Commits reports whether the vertex commits.
func (v *Vertex) Commits() bool { return v.IsMain && v.Node.Commits }

// stateOwner returns the vertex that holds the state that v uses, or nil. It may be v.
func (l *Layout) stateOwner(v *Vertex) *Vertex {
	if !v.IsMain || v.Node.State == nil || v.Node.State.Node == nil {
		return nil
	}
	return l.main[v.Node.State.Node.Index]
}

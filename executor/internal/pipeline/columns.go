package pipeline

import (
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// After its node's fields, a chunk has two hidden columns.
//
// The first has each tuple's weight: 1 if the row is added, and -1 if it is withdrawn. It
// is nil on an append-only stream, and never nil on an updating one.
//
// The second has each tuple's task. It is nil unless a later node can tell tasks apart.
const hiddenColumns = 2

// Width returns the number of fields.
func (n *Node) Width() int { return len(n.Schema) }

// Columns returns the number of columns in a chunk of the node's output.
func (n *Node) Columns() int { return n.Width() + hiddenColumns }

// WeightColumn returns the place of the weights in a chunk of the node's output.
func (n *Node) WeightColumn() int { return n.Width() }

// TaskColumn returns the place of the tasks in a chunk of the node's output.
func (n *Node) TaskColumn() int { return n.Width() + 1 }

// FieldsOf returns a chunk's columns less the hidden ones.
func FieldsOf(chunk *tuple.Chunk) []*tuple.Vector {
	return chunk.Columns[:len(chunk.Columns)-hiddenColumns]
}

// HiddenOf returns a chunk's hidden columns.
func HiddenOf(chunk *tuple.Chunk) []*tuple.Vector {
	return chunk.Columns[len(chunk.Columns)-hiddenColumns:]
}

// WeightsOf returns a chunk's column of weights, which is nil on an append-only stream.
func WeightsOf(chunk *tuple.Chunk) *tuple.Vector { return HiddenOf(chunk)[0] }

// TasksOf returns a chunk's column of tasks, which may be nil.
func TasksOf(chunk *tuple.Chunk) *tuple.Vector { return HiddenOf(chunk)[1] }

// The weights of a row that is added, and of one that is withdrawn.
const (
	Added     = 1
	Withdrawn = -1
)

// FillWeights makes a vector n copies of a weight, and returns it.
func FillWeights(weights *tuple.Vector, weight int64, n int) *tuple.Vector {
	weights.Type, weights.Ints = tuple.Int, state.Resized(weights.Ints, n)
	for row := range weights.Ints {
		weights.Ints[row] = weight
	}
	return weights
}

// TracksTask reports whether the node must fill in its tuples' tasks.
func (n *Node) TracksTask() bool { return n.Tasks != 1 && n.Live[n.TaskColumn()] }

// NewChunk returns an empty chunk with the fields of the node's output that are read.
func (n *Node) NewChunk() *tuple.Chunk {
	chunk := n.NewFrame()
	for i, field := range n.Schema {
		if n.Live[i] {
			chunk.Columns[i] = tuple.NewVector(field.Type)
		}
	}
	return chunk
}

// NewFrame returns a chunk of the node's width, to be filled with others' columns.
func (n *Node) NewFrame() *tuple.Chunk {
	return &tuple.Chunk{Columns: make([]*tuple.Vector, n.Columns())}
}

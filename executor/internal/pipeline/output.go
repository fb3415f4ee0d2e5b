package pipeline

import (
	"bytes"
	"slices"

	"tridentctl/topology"
)

// Output is a batch's encoded tuples for one sink.
type Output struct {
	Sink  *topology.Sink
	Parts [][]byte
}

// Buffer is the tuples that one node has encoded in one instance.
type Buffer struct {
	Bytes []byte

	sink *topology.Sink
	rank [3]int
}

// The buffers of one sink are delivered in this order, then by node, then by instance.
const (
	mainOutput = iota
	sideOutput
	deadLetterOutput
)

// OutputBuffer returns a new buffer whose bytes go to a sink, or with no sink to the
// caller of a DRPC function. The run empties it before each batch.
func (inst *Instance) OutputBuffer(n *Node, sink *topology.Sink) *Buffer {
	if inst.source == nil {
		return inst.Run.addBuffer(sink, [3]int{sideOutput, n.index, inst.order})
	}
	return inst.Run.addBuffer(sink, [3]int{mainOutput, n.index, inst.order})
}

func (r *Run) addBuffer(sink *topology.Sink, rank [3]int) *Buffer {
	b := &Buffer{sink: sink, rank: rank}
	r.buffers = append(r.buffers, b)
	slices.SortStableFunc(r.buffers, func(a, b *Buffer) int { return slices.Compare(a.rank[:], b.rank[:]) })
	return b
}

// Outputs returns the batch's output, dead letters included, with one entry for each sink that has any.
func (r *Run) Outputs() []Output {
	var outputs []Output
	for _, b := range r.buffers {
		if b.sink == nil || len(b.Bytes) == 0 {
			continue
		}
		at := slices.IndexFunc(outputs, func(o Output) bool { return o.Sink == b.sink })
		if at < 0 {
			at, outputs = len(outputs), append(outputs, Output{Sink: b.sink})
		}
		outputs[at].Parts = append(outputs[at].Parts, b.Bytes)
	}
	return outputs
}

// Reply returns a DRPC batch's answer, as a JSON array of arrays. Each tuple in the
// buffers is followed by a comma.
func (r *Run) Reply() []byte {
	answer := []byte{'['}
	for _, b := range r.buffers {
		if b.sink == nil {
			answer = append(answer, b.Bytes...)
		}
	}
	return append(bytes.TrimSuffix(answer, []byte{','}), ']')
}

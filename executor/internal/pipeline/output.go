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

// Arrays holds the memory of a batch's output, apart from any run.
type Arrays struct{ byBuffer [][]byte }

// KeepOutputs moves what Outputs refers to into some arrays, and gives the run what those held before.
func (r *Run) KeepOutputs(in *Arrays) {
	for i, b := range r.buffers {
		if i == len(in.byBuffer) {
			in.byBuffer = append(in.byBuffer, nil)
		}
		spare := in.byBuffer[i][:0]
		if size := len(b.Bytes); cap(spare) < size {
			spare = make([]byte, 0, size+size/4) // Growing by steps would leave several times that as garbage.
		}
		in.byBuffer[i], b.Bytes = b.Bytes, spare
	}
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

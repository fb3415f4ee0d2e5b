package operator

import (
	"bytes"

	"tridentctl/plugins/tuple"
)

// reply gathers the answer to a DRPC request.
type reply struct {
	node    *node
	buffers perLane[*buffer]
}

func (r *reply) open(l *lane, side int) consumer {
	if side != len(r.node.inputs)-1 {
		// The return address is of no use in-process: the caller is waiting.
		return func(*tuple.Chunk) error { return nil }
	}
	tuples := new(buffer)
	r.buffers.add(l, tuples)
	return func(in *tuple.Chunk) error {
		fields := tuple.Chunk{Len: in.Len, Columns: in.Columns[:len(in.Columns)-1]}
		for row := range in.Len {
			tuples.bytes = append(fields.FormatArray(tuples.bytes, row), ',')
		}
		return nil
	}
}

func (r *reply) seal() error { return nil }
func (r *reply) reset()      { resetBuffers(r.buffers.values) }

func (r *reply) json() []byte {
	answer := []byte{'['}
	for _, tuples := range r.buffers.values {
		answer = append(answer, tuples.bytes...)
	}
	return append(bytes.TrimSuffix(answer, []byte{','}), ']')
}

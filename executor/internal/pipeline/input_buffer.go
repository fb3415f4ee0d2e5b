package pipeline

import "tridentctl/plugins/tuple"

// InputBuffer is the base of a pipeline breaker that keeps copies of its input chunks, in input
// order. Each is a part of the output.
type InputBuffer struct {
	Base
	instances PerInstance[*bufferedChunks]
	Chunks    []*tuple.Chunk // once sealed
	origins   []string       // by chunk, once sealed
}

// What an operator needs for the chunks in its buffer, if it copies and indexes them as a join does.
const (
	bufferedCopies   = 2
	bufferedRowBytes = 16
)

type bufferedChunks struct {
	chunks  []*tuple.Chunk
	origins []string
	used    int
}

// Open implements Operator.
func (h *InputBuffer) Open(inst *Instance, _ int) Consumer {
	own := new(bufferedChunks)
	h.instances.Add(inst, own)
	return func(in *tuple.Chunk) error {
		if own.used == len(own.chunks) {
			own.chunks = append(own.chunks, new(tuple.Chunk))
		}
		own.origins = append(own.origins[:own.used], inst.Origin())
		own.used++
		own.chunks[own.used-1].Reset()
		AppendCopies(own.chunks[own.used-1], in, tuple.Sequence(in.Len))
		if inst.Run.IsRequest() {
			return inst.Run.Hold(bufferedCopies*own.chunks[own.used-1].Size() + bufferedRowBytes*in.Len)
		}
		return nil
	}
}

// Seal implements Operator.
func (h *InputBuffer) Seal() error {
	for _, own := range h.instances.Values {
		h.Chunks = append(h.Chunks, own.chunks[:own.used]...)
		h.origins = append(h.origins, own.origins[:own.used]...)
	}
	return nil
}

// Reset implements Operator.
func (h *InputBuffer) Reset() {
	h.Chunks, h.origins = h.Chunks[:0], h.origins[:0]
	for _, own := range h.instances.Values {
		own.used = 0
	}
}

// Parts implements Operator.
func (h *InputBuffer) Parts() int { return len(h.Chunks) }

// Cost implements Operator.
func (h *InputBuffer) Cost(part int) int { return KeyCost * h.Chunks[part].Len }

// Origin implements Operator.
func (h *InputBuffer) Origin(part int) string { return h.origins[part] }

// Deferred defines an operator that holds nothing of its own but reads states. Its input
// is buffered until Apply, where it also sees the batch's own writes.
func Deferred(open func(inst *Instance, side int) Consumer) Definition {
	return Definition{ReadsState: true, New: func(*Run) Operator { return &deferredInput{consumer: open} }}
}

type deferredInput struct {
	InputBuffer
	consumer func(*Instance, int) Consumer
}

func (w *deferredInput) Emitter(inst *Instance) func(int) error {
	next := w.consumer(inst, 0)
	return func(part int) error { return next(w.Chunks[part]) }
}

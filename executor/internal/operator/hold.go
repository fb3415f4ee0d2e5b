package operator

import "tridentctl/plugins/tuple"

// held is copies of the chunks that reached a node, in input order.
type held struct {
	lanes   perLane[*heldChunks]
	chunks  []*tuple.Chunk // once sealed
	origins []string       // by chunk, once sealed
}

type heldChunks struct {
	chunks  []*tuple.Chunk
	origins []string
	used    int
}

func (h *held) open(l *lane, _ int) consumer {
	own := new(heldChunks)
	h.lanes.add(l, own)
	return func(in *tuple.Chunk) error {
		if own.used == len(own.chunks) {
			own.chunks = append(own.chunks, new(tuple.Chunk))
		}
		own.origins = append(own.origins[:own.used], l.origin())
		own.used++
		own.chunks[own.used-1].Reset()
		keep(own.chunks[own.used-1], in, tuple.Sequence(in.Len))
		return nil
	}
}

func (h *held) seal() error {
	for _, own := range h.lanes.values {
		h.chunks = append(h.chunks, own.chunks[:own.used]...)
		h.origins = append(h.origins, own.origins[:own.used]...)
	}
	return nil
}

func (h *held) reset() {
	h.chunks, h.origins = h.chunks[:0], h.origins[:0]
	for _, own := range h.lanes.values {
		own.used = 0
	}
}

// origin makes an originator of a source that embeds held, whose parts must be its chunks.
func (h *held) origin(part int) string { return h.origins[part] }

// waiting is an operator whose input waits for the batch's turn at the states, and
// for the batch's own writes.
type waiting struct {
	held
	inner operator
}

func (w *waiting) parts() int          { return len(w.chunks) }
func (w *waiting) weight(part int) int { return keyWeight * w.chunks[part].Len }

func (w *waiting) emitter(l *lane) func(int) error {
	next := w.inner.open(l, 0)
	return func(part int) error { return next(w.chunks[part]) }
}

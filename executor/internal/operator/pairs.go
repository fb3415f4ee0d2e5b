package operator

import "tridentctl/plugins/tuple"

// pairs collects pairs of rows that make an output tuple, and hands them over a
// chunk at a time, so that one-to-many nodes use bounded memory.
type pairs struct {
	left, right []uint32
	emit        func(left, right []uint32) error
	err         error
}

func (p *pairs) start(emit func(left, right []uint32) error) {
	p.left, p.right, p.emit, p.err = p.left[:0], p.right[:0], emit, nil
}

func (p *pairs) add(left, right uint32) {
	p.left, p.right = append(p.left, left), append(p.right, right)
	if len(p.left) == tuple.ChunkRows {
		p.flush()
	}
}

func (p *pairs) flush() {
	if p.err == nil && len(p.left) > 0 {
		p.err = p.emit(p.left, p.right)
	}
	p.left, p.right = p.left[:0], p.right[:0]
}

// finish hands over the rest, and returns the first error of emit.
func (p *pairs) finish() error {
	p.flush()
	return p.err
}

package pipeline

import "tridentctl/plugins/tuple"

// Pairs collects pairs of rows that make an output tuple, and hands them over a
// chunk at a time, so that one-to-many nodes use bounded memory.
type Pairs struct {
	left, right []uint32
	Emit        func(left, right []uint32) error
	err         error
}

// Start drops any pairs, and sets the function that takes the next ones.
func (p *Pairs) Start(emit func(left, right []uint32) error) {
	p.left, p.right, p.Emit, p.err = p.left[:0], p.right[:0], emit, nil
}

// Add adds a pair.
func (p *Pairs) Add(left, right uint32) {
	p.left, p.right = append(p.left, left), append(p.right, right)
	if len(p.left) == tuple.ChunkRows {
		p.flush()
	}
}

func (p *Pairs) flush() {
	if p.err == nil && len(p.left) > 0 {
		p.err = p.Emit(p.left, p.right)
	}
	p.left, p.right = p.left[:0], p.right[:0]
}

// Finish hands over the rest, and returns the first error of emit.
func (p *Pairs) Finish() error {
	p.flush()
	return p.err
}

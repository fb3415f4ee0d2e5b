package layers

import (
	"math"

	"tridentctl/executor/internal/store/sstable"
)

// windowBytes is about how much of the runs is combined at a time. Its entries then stay in
// the processor's cache.
const windowBytes = 64 << 10

// input is a run that is being scanned, with copies of the blocks in the window.
type input struct {
	run    *sstable.Run
	cursor *sstable.Cursor // nil at the end
	effect Effect
	blocks []sstable.Block
	data   []byte
}

// Scan combines adjacent runs, followed by a last effect, in bounded memory. It resolves the
// stack for one range of hashes after another, and calls visit with the end of each.
func (s *Stack) Scan(runs []*sstable.Run, last Effect, bottom bool, visit func(end uint64) error) error {
	s.inputs = resized(s.inputs, len(runs))
	defer s.releaseInputs()
	for i, run := range runs {
		note, err := NoteOf(run)
		if err != nil {
			return err
		}
		s.inputs[i] = input{run: run, cursor: run.Scan(0, math.MaxUint64), effect: note.Effect, data: s.inputs[i].data}
	}
	for from := uint64(0); ; {
		end, err := s.fillWindow(from)
		if err != nil {
			return err
		}
		if err := s.pushWindow(); err != nil {
			return err
		}
		s.Push(s.In.Len(), last)
		s.resolveRange(from, end, bottom)
		if err := visit(end); err != nil || end == math.MaxUint64 {
			return err
		}
		from = end + 1
	}
}

func (s *Stack) releaseInputs() {
	for i := range s.inputs {
		s.inputs[i] = input{data: s.inputs[i].data}
	}
}

// fillWindow reads blocks, and returns the last hash up to which it has those of every run.
func (s *Stack) fillWindow(from uint64) (end uint64, err error) {
	for i := range s.inputs {
		s.inputs[i].dropBefore(from)
	}
	for size := 0; ; {
		var behind *input
		for i := range s.inputs {
			if in := &s.inputs[i]; in.cursor != nil && (behind == nil || len(in.blocks) == 0 || in.reach() < behind.reach()) {
				behind = in
			}
		}
		if behind == nil {
			return math.MaxUint64, nil
		}
		if size >= windowBytes && len(behind.blocks) > 0 {
			return behind.reach(), nil
		}
		if !behind.cursor.Next() {
			if err := behind.cursor.Err(); err != nil {
				return 0, err
			}
			behind.cursor = nil
			continue
		}
		block := behind.cursor.Block()
		size += len(block.Data)
		behind.add(block)
	}
}

// reach returns the last hash that has been read.
func (in *input) reach() uint64 {
	if len(in.blocks) == 0 {
		return 0
	}
	return in.blocks[len(in.blocks)-1].Last
}

func (in *input) add(block sstable.Block) {
	in.data = append(in.data, block.Data...)
	block.Data = in.data[len(in.data)-len(block.Data):]
	in.blocks = append(in.blocks, block)
}

// dropBefore keeps the blocks that reach a hash. Each is decoded again, for its keys from there on.
func (in *input) dropBefore(hash uint64) {
	blocks := in.blocks
	in.blocks, in.data = blocks[:0], in.data[:0]
	for _, block := range blocks {
		if block.Last >= hash {
			in.add(block)
		}
	}
}

func (s *Stack) pushWindow() error {
	s.Reset()
	for _, in := range s.inputs {
		start := s.In.Len()
		for _, block := range in.blocks {
			if err := s.In.decodeBlock(block.Data, in.run); err != nil {
				return block.Damaged(err)
			}
		}
		s.Push(start, in.effect)
	}
	return nil
}

// PushRun adds a whole run as a layer.
func (s *Stack) PushRun(run *sstable.Run) error {
	note, err := NoteOf(run)
	if err != nil {
		return err
	}
	start := s.In.Len()
	err = run.Each(func(block sstable.Block) error { return block.Damaged(s.In.decodeBlock(block.Data, run)) })
	s.Push(start, note.Effect)
	return err
}

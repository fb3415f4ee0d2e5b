package layers

import "tridentctl/executor/internal/store/sstable"

// mostBlockEntries keeps the search of a block short where entries are tiny.
const mostBlockEntries = 64

// Writer writes combined keys as one run.
type Writer struct {
	out         *sstable.Writer
	note        Note
	entries     int // for the next block, going by the sizes of those before
	hashes      []uint64
	keys, block []byte
}

// NewWriter returns a writer that fills out.
func NewWriter(out *sstable.Writer) *Writer {
	return &Writer{out: out, note: emptyNote, entries: 1}
}

// Write adds the keys of a resolved stack. Their hashes must be above those written before.
func (w *Writer) Write(s *Stack) (err error) {
	w.note.Effect = s.Effect()
	for start, end := 0, 0; start < s.Len(); start = end {
		w.hashes = w.hashes[:0]
		for ; end < s.Len() && (end-start < w.entries || s.hash(end) == s.hash(end-1)); end++ {
			w.hashes = append(w.hashes, s.hash(end))
		}
		entries := s.Gather(start, end)
		w.note.include(entries)
		w.keys = entries.Keys.EncodePacked(w.keys[:0])
		w.block, err = entries.appendBlock(w.block[:0], w.keys, w.out)
		if err != nil {
			return err
		}
		if err := w.out.Add(w.hashes, w.block); err != nil {
			return err
		}
		w.entries = max(1, min(entries.Len()*sstable.BlockBytes/len(w.block), 4*w.entries, mostBlockEntries))
	}
	return nil
}

// Finish ends the run.
func (w *Writer) Finish() { w.out.SetNote(w.note.encode()) }

package extsort

import (
	"container/heap"
	"context"
	"fmt"
	"math"
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins/tuple"
)

const (
	blockBytes = 16 << 10
	// cursorBytes is about what reading one run takes: its read-ahead and a decoded block.
	cursorBytes = 256 << 10
	leastFanIn  = 4
	mostFanIn   = 512
)

// runFile is a temporary file of sorted runs, in the order in which their rows were added.
type runFile struct {
	schema  tuple.Schema
	file    vfs.File
	builder *sstable.Builder
	runs    []*sstable.Run
}

func newRunFile(schema tuple.Schema) *runFile {
	file := vfs.NewTemp(0).Unnamed()
	return &runFile{schema: schema, file: file, builder: sstable.NewBuilder(file, "a temporary file", sstable.Salt{}, nil)}
}

func (f *runFile) close() { _ = f.file.Close() } // its contents are not wanted

// add appends the run that write fills.
func (f *runFile) add(write func(*runWriter) error) error {
	run, err := f.builder.AddRun(0, func(out *sstable.Writer) error {
		w := &runWriter{out: out}
		if err := write(w); err != nil {
			return err
		}
		return w.flush()
	})
	if err != nil {
		return explain(err)
	}
	if run != nil {
		f.runs = append(f.runs, run)
	}
	return nil
}

// finish comes after the last add, and before the runs are read.
func (f *runFile) finish() error {
	if _, err := f.builder.Finish(); err != nil {
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	return fmt.Errorf("sorting in the temporary folder, which TMPDIR names: %w", err)
}

// mergeGroups returns a new file with one run for each fanIn of these. It is to be closed
// even after an error.
func (f *runFile) mergeGroups(ctx context.Context, order Order, fanIn, limit int) (*runFile, error) {
	merged := newRunFile(f.schema)
	for group := range slices.Chunk(f.runs, fanIn) {
		err := merged.add(func(out *runWriter) error { return merge(ctx, f.schema, order, group, limit, out.add) })
		if err != nil {
			return merged, err
		}
	}
	return merged, merged.finish()
}

// runWriter writes blocks of rows, each row's values in turn.
type runWriter struct {
	out   *sstable.Writer
	block []byte
	rows  int
}

func (w *runWriter) add(rows *tuple.Chunk, row int) error {
	w.block, w.rows = rows.EncodeRow(w.block, row), w.rows+1
	if len(w.block) < blockBytes && w.rows < tuple.ChunkRows {
		return nil
	}
	return w.flush()
}

func (w *runWriter) flush() error {
	if w.rows == 0 {
		return nil
	}
	err := w.out.AddRange(0, 0, w.rows, w.block)
	w.block, w.rows = w.block[:0], 0
	return err
}

// cursor is a place in a run.
type cursor struct {
	blocks *sstable.Cursor
	run    int
	rows   *tuple.Chunk
	row    int
}

// advance moves to the next row, and reports whether there is one.
func (c *cursor) advance() (bool, error) {
	c.row++
	if c.row < c.rows.Len {
		return true, nil
	}
	if !c.blocks.Next() {
		return false, c.blocks.Err()
	}
	c.rows.Reset()
	c.row = 0
	block := c.blocks.Block()
	_, err := c.rows.DecodeRows(block.Data, block.Entries)
	return true, block.Damaged(err)
}

// cursorHeap has the cursor with the first row on top.
type cursorHeap struct {
	order   Order
	cursors []*cursor
}

func (h *cursorHeap) Len() int      { return len(h.cursors) }
func (h *cursorHeap) Swap(i, j int) { h.cursors[i], h.cursors[j] = h.cursors[j], h.cursors[i] }
func (h *cursorHeap) Push(c any)    { h.cursors = append(h.cursors, c.(*cursor)) }

func (h *cursorHeap) Less(i, j int) bool {
	a, b := h.cursors[i], h.cursors[j]
	return h.order.compare(a.rows, a.row, b.rows, b.row, a.run-b.run) < 0
}

func (h *cursorHeap) Pop() any {
	last := h.cursors[len(h.cursors)-1]
	h.cursors = h.cursors[:len(h.cursors)-1]
	return last
}

// merge visits the first limit rows of some runs, in order.
func merge(ctx context.Context, schema tuple.Schema, order Order, runs []*sstable.Run, limit int, visit func(rows *tuple.Chunk, row int) error) error {
	h := &cursorHeap{order: order}
	for i, run := range runs {
		c := &cursor{blocks: run.Scan(0, math.MaxUint64), run: i, rows: tuple.NewChunk(schema)}
		found, err := c.advance()
		if err != nil {
			return err
		}
		if found {
			heap.Push(h, c)
		}
	}
	for n := 0; n < limit && h.Len() > 0; n++ {
		if n%tuple.ChunkRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c := h.cursors[0]
		if err := visit(c.rows, c.row); err != nil {
			return err
		}
		found, err := c.advance()
		switch {
		case err != nil:
			return err
		case found:
			heap.Fix(h, 0)
		default:
			heap.Pop(h)
		}
	}
	return nil
}

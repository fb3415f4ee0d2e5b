// Package extsort sorts rows in bounded memory. What does not fit is written to a temporary
// file in sorted runs, which are merged as they are read.
package extsort

import (
	"context"
	"math"
	"slices"

	"tridentctl/executor/internal/memory"
	"tridentctl/plugins/tuple"
)

// NoLimit is the limit of a Sorter that keeps every row.
const NoLimit = math.MaxInt

const (
	// leastRunBytes is what a sorter may hold although others have taken the whole share.
	leastRunBytes = 1 << 20
	// mostRunBytes keeps a run's text within what a vector can address.
	mostRunBytes = 1 << 30
)

// Sorter takes rows, and gives back the first of them in order. One goroutine uses it.
type Sorter struct {
	schema tuple.Schema
	order  Order
	limit  int
	share  *memory.Share

	rows   *tuple.Chunk
	places []uint32 // of rows in order, after Finish
	held   int64    // taken from the share
	added  int
	// last is the row that a new one must come before to be within the limit, once that is known.
	last   *tuple.Chunk
	chosen []uint32
	runs   *runFile // nil until the rows outgrow the share
}

// New returns an empty sorter, which is to be closed. If limit rows fit in the share, it
// writes no file.
func New(schema tuple.Schema, order Order, limit int, share *memory.Share) *Sorter {
	return &Sorter{schema: schema, order: order, limit: limit, share: share, rows: tuple.NewChunk(schema)}
}

// Added returns the number of rows that were added, whatever the limit.
func (s *Sorter) Added() int { return s.added }

// Add copies rows in.
func (s *Sorter) Add(in *tuple.Chunk) error {
	s.added += in.Len
	if s.limit == 0 {
		return nil
	}
	s.rows.AppendRows(in, s.candidates(in))
	if s.rows.Len-s.limit > max(s.limit, tuple.ChunkRows) {
		s.trim()
	}
	s.charge()
	if s.held < mostRunBytes && (!s.share.IsExceeded() || s.held < min(leastRunBytes, s.share.Limit())) {
		return nil
	}
	return s.spill()
}

// candidates returns the places of the rows that may be within the limit.
func (s *Sorter) candidates(in *tuple.Chunk) []uint32 {
	if s.last == nil {
		return tuple.Sequence(in.Len)
	}
	s.chosen = s.chosen[:0]
	for row := range in.Len {
		if s.order.compare(in, row, s.last, 0, 1) < 0 {
			s.chosen = append(s.chosen, uint32(row))
		}
	}
	return s.chosen
}

// trim drops the rows in memory that are past the limit.
func (s *Sorter) trim() {
	places, kept := s.sortRows(), tuple.NewChunk(s.schema)
	slices.Sort(places) // so that the copy still tells which of a tie came first
	kept.AppendRows(s.rows, places)
	s.rows = kept
}

// sortRows returns the places of the rows in memory that are within the limit, in order.
func (s *Sorter) sortRows() []uint32 {
	places := s.order.sort(s.rows)
	if s.limit == 0 || len(places) < s.limit {
		return places
	}
	s.last = tuple.NewChunk(s.schema)
	s.last.AppendRows(s.rows, places[s.limit-1:s.limit])
	return places[:s.limit]
}

func (s *Sorter) charge() {
	held := int64(entryBytes*s.rows.Len + s.rows.Size())
	s.share.Add(held - s.held)
	s.held = held
}

func (s *Sorter) spill() error {
	if s.runs == nil {
		s.runs = newRunFile(s.schema)
	}
	err := s.runs.add(func(out *runWriter) error {
		for _, row := range s.sortRows() {
			if err := out.add(s.rows, int(row)); err != nil {
				return err
			}
		}
		return nil
	})
	s.rows.Reset()
	s.charge()
	return err
}

// Finish comes after the last Add, and before Each.
func (s *Sorter) Finish(ctx context.Context) error {
	if s.runs == nil {
		s.places = s.sortRows()
		return nil
	}
	if err := s.spill(); err != nil {
		return err
	}
	if err := s.runs.finish(); err != nil {
		return err
	}
	s.rows = nil
	fanIn := int(min(max(s.share.Limit()/cursorBytes, leastFanIn), mostFanIn))
	for len(s.runs.runs) > fanIn {
		merged, err := s.runs.mergeGroups(ctx, s.order, fanIn, s.limit)
		s.runs.close()
		s.runs = merged
		if err != nil {
			return err
		}
	}
	s.held = int64(len(s.runs.runs)) * cursorBytes
	s.share.Add(s.held)
	return nil
}

// Each lends visit the rows in order, a chunk at a time. It may be called again.
func (s *Sorter) Each(ctx context.Context, visit func(*tuple.Chunk) error) error {
	if s.runs != nil {
		return s.eachMerged(ctx, visit)
	}
	out := tuple.NewChunk(s.schema)
	for places := range slices.Chunk(s.places, tuple.ChunkRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		out.Len = len(places)
		for i, column := range out.Columns {
			column.View(s.rows.Columns[i], places)
		}
		if err := visit(out); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) eachMerged(ctx context.Context, visit func(*tuple.Chunk) error) error {
	out := tuple.NewChunk(s.schema)
	err := merge(ctx, s.schema, s.order, s.runs.runs, s.limit, func(rows *tuple.Chunk, row int) error {
		out.AppendRows(rows, []uint32{uint32(row)})
		if out.Len < tuple.ChunkRows && out.Size() < leastRunBytes {
			return nil
		}
		defer out.Reset()
		return visit(out)
	})
	if err != nil || out.Len == 0 {
		return err
	}
	return visit(out)
}

// Reset forgets all the rows.
func (s *Sorter) Reset() {
	s.Close()
	*s = *New(s.schema, s.order, s.limit, s.share)
}

// Close frees the sorter's memory and its file.
func (s *Sorter) Close() {
	if s.runs != nil {
		s.runs.close()
	}
	s.share.Add(-s.held)
	s.rows, s.places, s.runs, s.held = nil, nil, nil, 0
}

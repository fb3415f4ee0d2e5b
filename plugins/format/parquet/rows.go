package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// rows is a run of one row group's rows, with the pages that hold them.
type rows struct {
	*decoder
	sources    []*source
	pages      [][]*sharedPage // for each leaf of each source in turn
	groupStart int64
	start, end int // in the row group
}

// scratch is the memory in which a run becomes chunks.
type scratch struct {
	chunk     tuple.Chunk
	own       []*tuple.Vector // by field, like views
	views     []tuple.Vector
	causes    []error // by row; empty while all are good
	cursors   []cursor
	assembler assembler
	zeros     []uint32
}

func newScratch(schema tuple.Schema) *scratch {
	return &scratch{own: tuple.NewChunk(schema).Columns, views: make([]tuple.Vector, len(schema)), zeros: make([]uint32, tuple.ChunkRows)}
}

func (r *rows) decode(block plugins.Block, out plugins.Collector) error {
	s := r.scratches.Get().(*scratch)
	s.chunk.Columns, s.cursors = make([]*tuple.Vector, len(r.schema)), s.cursors[:0]
	defer func() {
		for i := range s.cursors {
			s.cursors[i].close(r.start, r.end)
		}
		r.scratches.Put(s)
	}()
	for _, pages := range r.pages {
		s.cursors = append(s.cursors, cursor{})
		if err := s.cursors[len(s.cursors)-1].open(pages, r.start); err != nil {
			return fmt.Errorf("%s: %w", block.Name, err)
		}
	}
	for start := r.start; start < r.end; start += tuple.ChunkRows {
		s.chunk.Len, s.causes = min(tuple.ChunkRows, r.end-start), s.causes[:0]
		first := r.groupStart + int64(start)
		if err := r.fill(s, first); err != nil {
			return fmt.Errorf("%s: %w", block.Name, err)
		}
		if err := r.emit(s, block.Name, first, out); err != nil {
			return err
		}
	}
	return nil
}

func (r *rows) fill(s *scratch, first int64) error {
	cursors := s.cursors
	for _, source := range r.sources {
		own := s.own[source.place]
		s.chunk.Columns[source.place] = own
		switch own.Reset(); {
		case source.constant != nil:
			own.View(source.constant, s.zeros[:s.chunk.Len])
			continue
		case source.node == nil: // meta: offset
			for row := range s.chunk.Len {
				own.AppendInt(first + int64(row))
			}
			continue
		case source.isFlat():
			s.fillFlat(source, &cursors[0])
		default:
			if err := s.fillNested(source, cursors[:len(source.node.Leaves)], r.recordBytes); err != nil {
				return err
			}
		}
		cursors = cursors[len(source.node.Leaves):]
	}
	return nil
}

// fillFlat copies values only if the chunk spans pages.
func (s *scratch) fillFlat(source *source, c *cursor) {
	own := s.own[source.place]
	for done := 0; done < s.chunk.Len; {
		d, start := c.page, c.entry
		count := min(s.chunk.Len-done, c.entries-start)
		part := own
		switch {
		case d.places == nil:
			part = &s.views[source.place]
			*part = d.values.Window(start, start+count)
		case count < s.chunk.Len:
			part = tuple.NewVector(source.Type)
			fallthrough
		default:
			part.View(&d.values, d.places[start:start+count])
		}
		for i := 0; i < count && len(d.Definitions) > 0; i++ {
			if d.Definitions[start+i] < source.node.Definition {
				part.SetNil(i)
			}
		}
		for i := 0; i < count && d.causes != nil; i++ {
			s.refuse(done+i, d.causes[d.placeOf(start+i)])
		}
		if count == s.chunk.Len {
			s.chunk.Columns[source.place] = part
		} else {
			own.AppendRows(part, tuple.Sequence(count))
		}
		c.advance(count)
		done += count
	}
}

// refuse makes a row a bad record, unless cause is nil.
func (s *scratch) refuse(row int, cause error) {
	if cause == nil {
		return
	}
	if len(s.causes) == 0 {
		s.causes = slices.Grow(s.causes, s.chunk.Len)[:s.chunk.Len]
		clear(s.causes)
	}
	s.causes[row] = cmp.Or(s.causes[row], cause)
}

// emit gives out the chunk's rows, good and bad, in order.
func (r *rows) emit(s *scratch, name string, first int64, out plugins.Collector) error {
	if len(s.causes) == 0 {
		return out.Emit(&s.chunk)
	}
	good := 0 // the first row that has not been given
	for row, cause := range append(s.causes, nil) {
		if cause == nil && row < s.chunk.Len {
			continue
		}
		if row > good {
			if err := out.Emit(s.chunk.Window(good, row)); err != nil {
				return err
			}
		}
		if good = row + 1; cause != nil {
			bad := &plugins.BadRecord{Where: fmt.Sprintf("%s, row %d", name, first+int64(row)+1), Cause: cause, Record: r.show(&s.chunk, row)}
			if err := out.Reject(bad); err != nil {
				return err
			}
		}
	}
	return nil
}

// show returns the fields of a row that are read, with null for those that could not be.
func (r *rows) show(chunk *tuple.Chunk, row int) string {
	var read tuple.Chunk
	var schema tuple.Schema
	for _, s := range r.sources {
		read.Columns, schema = append(read.Columns, chunk.Columns[s.place]), append(schema, r.schema[s.place])
	}
	return string(read.FormatObject(nil, schema, row))
}

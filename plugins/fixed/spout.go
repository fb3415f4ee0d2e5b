// Package fixed is the spout whose rows are written in the topology.
package fixed

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Spout is the spout type `fixed`.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "fixed",
		Doc:  "Emits the rows that are written in the topology, from task 0.",
		Options: slices.Concat(format.FieldOptions, []config.Field{
			{Name: "rows", Shape: config.ListOf(config.Raw), Required: true,
				Doc: "Each row is a list of values in the order of fields, or a map from field to value."},
			{Name: "cycle", Shape: config.Bool, Default: "false", Doc: "Whether to start again after the last row, without end."},
		}),
	},
	Configure: configure,
}

var errBadPosition = errors.New("the stored position is not that of a fixed spout; rename the spout without `was`, or run `state reset`")

type spout struct {
	schema tuple.Schema
	rows   *tuple.Chunk
	ends   []int // ends[i] is the size of the first i rows
	cycle  bool
}

func configure(def config.Value) plugins.Spout {
	fields := format.NewFields(def)
	if fields == nil {
		return nil
	}
	rows := readRows(def.Get("rows"), fields)
	return &spout{schema: fields.Schema(), rows: rows, ends: measure(rows), cycle: def.Get("cycle").Bool() && rows.Len > 0}
}

func measure(rows *tuple.Chunk) (ends []int) {
	ends = make([]int, rows.Len+1)
	var text []byte
	for i := range rows.Len {
		text = rows.FormatArray(text[:0], i)
		ends[i+1] = ends[i] + len(text)
	}
	return ends
}

func (s *spout) Schema() tuple.Schema { return s.schema }

func (s *spout) OpenBatches(_ context.Context, env plugins.SpoutEnv) (plugins.BatchSource, error) {
	return &source{spout: s, drain: env.Drain}, nil
}

// A source's position is the number of rows emitted so far, as a uvarint.
type source struct {
	*spout
	drain    bool
	drainEnd uint64 // where a draining cycle counts as caught up; 0 until the first batch
}

func (s *source) Emit(_ context.Context, _ uint64, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	emitted, size := binary.Uvarint(from)
	if size != len(from) {
		return plugins.Emission{}, errBadPosition
	}
	end, atEnd := s.end(emitted)
	if emitted >= end {
		return plugins.Emission{To: from, Progress: atEnd}, nil
	}
	first := int(emitted % uint64(s.rows.Len))
	last := s.cut(first, limit)
	emitted += uint64(last - first)
	emission := plugins.Emission{To: binary.AppendUvarint(nil, emitted)}
	if emitted == end {
		emission.Progress = atEnd
	}
	for ; first < last; first += tuple.ChunkRows {
		emission.Pieces = append(emission.Pieces, piece{s.spout, first, min(first+tuple.ChunkRows, last)})
	}
	return emission, nil
}

// end returns the position at which this run stops, and what it then reports.
func (s *source) end(emitted uint64) (uint64, plugins.Progress) {
	rows := uint64(s.rows.Len)
	switch {
	case !s.cycle:
		return rows, plugins.Finished
	case !s.drain:
		return math.MaxUint64, plugins.Finished
	case s.drainEnd == 0:
		s.drainEnd = emitted - emitted%rows + rows
	}
	return s.drainEnd, plugins.CaughtUp
}

// cut returns where a batch that starts at row first ends. As in Trident's
// FixedBatchSpout, no batch runs from the last row on to the first.
func (s *source) cut(first int, limit plugins.Limit) int {
	last := first + 1
	for last < s.rows.Len && last-first != limit.Rows && s.ends[last+1]-s.ends[first] <= limit.Bytes {
		last++
	}
	return last
}

func (*source) Ack(uint64)   {}
func (*source) Close() error { return nil }

type piece struct {
	spout      *spout
	start, end int
}

func (p piece) Size() int { return p.spout.ends[p.end] - p.spout.ends[p.start] }
func (p piece) Release()  {}

func (p piece) Decode(out plugins.Collector) error {
	chunk := tuple.Chunk{Len: p.end - p.start}
	for _, column := range p.spout.rows.Columns {
		window := column.Window(p.start, p.end)
		chunk.Columns = append(chunk.Columns, &window)
	}
	return out.Emit(&chunk)
}

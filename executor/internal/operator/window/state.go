package window

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// windowSpec is what a window's runs and memories share.
type windowSpec struct {
	*topology.Window
	grid       *grid // of tumbling and sliding time windows
	aggregates []plugins.Aggregate
	// numbered marks the aggregates that take each tuple's number in input order, as
	// they depend on that order and their cells are not merged in it.
	numbered []bool
	// The times from earliest to latest are in windows whose bounds a tuple can hold.
	earliest, latest int64
}

func newWindowSpec(step *topology.Window) *windowSpec {
	spec := &windowSpec{Window: step, earliest: math.MinInt64 + step.Size, latest: eventtime.Max - 1 - step.Size}
	if step.Measure != topology.ByCount && step.Every != 0 {
		spec.grid = newGrid(step)
		spec.earliest, spec.latest = spec.grid.earliest, spec.grid.latest
	}
	for _, call := range step.Calls {
		a, numbered := call.Aggregate, false
		if step.Size != step.Every {
			a, numbered = aggregate.Numbered(a, argumentTypes(call))
		}
		spec.aggregates, spec.numbered = append(spec.aggregates, a), append(spec.numbered, numbered)
	}
	return spec
}

func argumentTypes(call topology.Call) (types []tuple.Type) {
	for _, argument := range call.Arguments {
		types = append(types, argument.Type())
	}
	return types
}

func (s *windowSpec) newTable() cellTable { return cellTable{values: newValueSet(s.aggregates)} }

func (s *windowSpec) newOpen() openWindows {
	switch {
	case s.Measure == topology.ByCount:
		return newOpenCounts(s)
	case s.Every == 0:
		return newOpenSessions(s)
	}
	return newOpenPanes(s)
}

// signature is stored, so its wording must not change.
func (s *windowSpec) signature(input tuple.Schema) string {
	length := func(n int64) string {
		if s.Measure == topology.ByCount {
			return fmt.Sprint(n)
		}
		return eventtime.FormatDuration(time.Duration(n))
	}
	var b strings.Builder
	switch s.Every {
	case 0:
		fmt.Fprintf(&b, "session %s", length(s.Size))
	case s.Size:
		fmt.Fprintf(&b, "tumbling %s", length(s.Size))
	default:
		fmt.Fprintf(&b, "sliding %s every %s", length(s.Size), length(s.Every))
	}
	if fmt.Fprintf(&b, " by %s", s.Measure); s.Measure == topology.ByEventTime {
		fmt.Fprintf(&b, ` "%s"`, input[s.Time.Field].Name)
	}
	if s.Zone != nil {
		fmt.Fprintf(&b, " in %s", s.Zone.Location())
	}
	for _, field := range input.Pick(s.Key) {
		fmt.Fprintf(&b, `, key "%s" (%s)`, field.Name, field.Type)
	}
	for _, call := range s.Calls {
		fmt.Fprintf(&b, ", %s", call.Signature)
		for _, t := range argumentTypes(call) {
			fmt.Fprintf(&b, " (%s)", t)
		}
	}
	return b.String()
}

func describe(n *pipeline.Node, spec *windowSpec) *state.Descriptor {
	return &state.Descriptor{Name: n.StateName("window"), Signature: spec.signature(n.Inputs[0].Schema), New: func() state.Operator {
		return &windowState{spec: spec, Frontier: eventtime.NewFrontier(), open: spec.newOpen(), awaited: eventtime.Max}
	}}
}

// openWindows is the cells of one kind of window, and what it needs to close them.
type openWindows interface {
	table() *cellTable
	// absorb adds the given cells of another table, none of which is late.
	absorb(from *cellTable, sources []uint32)
	// close gives out and ends the windows that end after one watermark and by another.
	close(before, after int64, out *windowOutput) error
	// nextEnd returns the end of the first open window, or never.
	nextEnd(watermark int64) int64
	// lastEnd returns the end of the last open window, or dawn.
	lastEnd() int64
	// leastBounds returns the least start and end of any window that may yet close.
	leastBounds(watermark int64) (start, end int64)
	// kept returns the cells that an empty one must absorb to stand in for this one.
	kept(watermark int64) []uint32
	// isWasteful reports whether it is time for that.
	isWasteful() bool
}

// windowState is a window's open windows.
type windowState struct {
	spec *windowSpec
	eventtime.Frontier
	numbers int64 // how many tuples were numbered
	open    openWindows
	awaited int64 // by a later window, of a processing-time one; not stored
}

// compact frees what has closed, if that is worth its cost.
func (m *windowState) compact() error {
	if !m.open.isWasteful() {
		return nil
	}
	old := m.open
	m.open = m.spec.newOpen()
	m.open.absorb(old.table(), old.kept(m.At))
	return m.open.close(m.At, m.At, nil)
}

func (m *windowState) Due() int64 {
	if m.spec.Measure != topology.ByProcessingTime {
		return 0
	}
	if due := min(m.open.nextEnd(m.At), m.awaited); due != eventtime.Max {
		return due
	}
	return 0
}

func (m *windowState) Waiting() bool { return m.open.nextEnd(m.At) != eventtime.Max }

func (m *windowState) Snapshot() [][]byte {
	const cellsInPart = 1 << 16
	parts := [][]byte{m.encodeHead(nil, 0)}
	for ids := range slices.Chunk(m.open.kept(m.At), cellsInPart) {
		parts = append(parts, m.encodePart(nil, m.open.table(), ids))
	}
	return parts
}

func (m *windowState) EstimateBytes() int64 {
	const sampleSize = 256
	ids := m.open.kept(m.At)
	var sample []uint32
	for i := 0; i < len(ids); i += 1 + len(ids)/sampleSize {
		sample = append(sample, ids[i])
	}
	size := int64(len(m.encodePart(nil, m.open.table(), sample)))
	return size * int64(max(len(ids), 1)) / int64(max(len(sample), 1))
}

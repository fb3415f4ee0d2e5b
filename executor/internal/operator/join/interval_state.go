package join

// The memory of a join with within is stored in the parts of retained.go. The first byte
// is 0 for the first input and 1 for the second, and tuples have that input's fields.
//
// Nothing records which tuples have matched. Instead a tuple is kept for as long as one
// on the other side may need it to show that it had a match.

import (
	"fmt"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

type intervalState struct{ sides [2]heldSide }

type heldSide struct {
	sorted.Retained
	// A tuple matches those of the other side from low to high after it.
	low, high int64
	// keepsUnmatched is set if a tuple that matches nothing is given out.
	keepsUnmatched bool
}

func sideLayout(n *pipeline.Node, step *topology.JoinWithin, side int) *sorted.Layout {
	return &sorted.Layout{Fields: n.Inputs[side].Schema, Time: step.Times[side].Field, Key: step.Sides[side].Key}
}

func describeInterval(n *pipeline.Node, step *topology.JoinWithin) *state.Descriptor {
	var inputs [2]string
	for side := range inputs {
		fields := n.Inputs[side].Schema
		inputs[side] = state.FormatFields(fields) + " at " + fields[step.Times[side].Field].Name
		if step.Sides[1-side].Optional {
			inputs[side] += ", matched or not,"
		}
	}
	key := state.FormatFields(n.Schema[:len(step.Sides[0].Key)])
	return &state.Descriptor{
		Name:      n.StateName("join"),
		Signature: fmt.Sprintf("%s with %s by key %s, within [%s, %s]", inputs[0], inputs[1], key, step.Low, step.High),
		New:       func() state.Operator { return newIntervalState(n, step) },
	}
}

func newIntervalState(n *pipeline.Node, step *topology.JoinWithin) *intervalState {
	m := &intervalState{[2]heldSide{{low: int64(step.Low), high: int64(step.High)}, {low: -int64(step.High), high: -int64(step.Low)}}}
	for side := range m.sides {
		s := &m.sides[side]
		s.Retained, s.keepsUnmatched = sorted.NewRetained(sideLayout(n, step, side)), step.Sides[1-side].Optional
	}
	return m
}

// firstOpen returns the least time at which a side's tuples can still find a new match.
func (m *intervalState) firstOpen(side int) int64 {
	return eventtime.Add(m.sides[1-side].Frontier.At, -m.sides[side].high)
}

// closing returns the least frontier of the other side that rules out new matches for a time.
func (s *heldSide) closing(at int64) int64 { return eventtime.Add(eventtime.Add(at, s.high), 1) }

// floor returns the least time at which a side's tuples are still needed.
func (m *intervalState) floor(side int) int64 {
	floor, other := m.firstOpen(side), &m.sides[1-side]
	if open, found := other.Earliest(m.firstOpen(1 - side)); found && other.keepsUnmatched {
		floor = min(floor, eventtime.Add(open, other.low))
	}
	return floor
}

func (m *intervalState) Snapshot() [][]byte {
	return m.sides[1].Snapshot(m.sides[0].Snapshot(nil, 0), 1)
}

func (m *intervalState) Load(stored []byte) error {
	if len(stored) == 0 || int(stored[0]) >= len(m.sides) {
		return tuple.ErrMalformed
	}
	return m.sides[stored[0]].Load(stored[1:])
}

func (m *intervalState) EstimateBytes() int64 {
	return m.sides[0].EstimateBytes() + m.sides[1].EstimateBytes()
}

func (*intervalState) Due() int64 { return 0 }

func (m *intervalState) Waiting() bool {
	return len(m.sides[0].Runs())+len(m.sides[1].Runs()) > 0
}

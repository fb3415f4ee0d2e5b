package operator

// The memory of a join with within is stored in the parts of retained.go. The first byte
// is 0 for the first input and 1 for the second, and tuples have that input's fields.
//
// Nothing records which tuples have matched. Instead a tuple is kept for as long as one
// on the other side may need it to show that it had a match.

import (
	"fmt"

	"tridentctl/executor/internal/bytime"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

type joinMemory struct{ sides [2]heldSide }

type heldSide struct {
	retained
	// A tuple matches those of the other side from low to high after it.
	low, high int64
	// keepsUnmatched is set if a tuple that matches nothing is given out.
	keepsUnmatched bool
}

func joinShape(n *node, step *topology.JoinWithin, side int) *bytime.Shape {
	return &bytime.Shape{Fields: n.inputs[side].Schema, Time: step.Times[side].Field, Key: step.Sides[side].Key}
}

func joinWithinHolding(n *node, step *topology.JoinWithin) *Holding {
	var inputs [2]string
	for side := range inputs {
		fields := n.inputs[side].Schema
		inputs[side] = spellFields(fields) + " at " + fields[step.Times[side].Field].Name
		if step.Sides[1-side].Optional {
			inputs[side] += ", matched or not,"
		}
	}
	key := spellFields(n.Schema[:len(step.Sides[0].Key)])
	return &Holding{
		Name:      n.holdingName("join"),
		Signature: fmt.Sprintf("%s with %s by key %s, within [%s, %s]", inputs[0], inputs[1], key, step.Low, step.High),
		New:       func() Memory { return newJoinMemory(n, step) },
	}
}

func newJoinMemory(n *node, step *topology.JoinWithin) *joinMemory {
	m := &joinMemory{[2]heldSide{{low: int64(step.Low), high: int64(step.High)}, {low: -int64(step.High), high: -int64(step.Low)}}}
	for side := range m.sides {
		s := &m.sides[side]
		s.retained, s.keepsUnmatched = newRetained(joinShape(n, step, side)), step.Sides[1-side].Optional
	}
	return m
}

// firstOpen returns the least time at which a side's tuples can still find a new match.
func (m *joinMemory) firstOpen(side int) int64 {
	return shifted(m.sides[1-side].frontier.at, -m.sides[side].high)
}

// closing returns the least frontier of the other side that rules out new matches for a time.
func (s *heldSide) closing(at int64) int64 { return shifted(shifted(at, s.high), 1) }

// floor returns the least time at which a side's tuples are still needed.
func (m *joinMemory) floor(side int) int64 {
	floor, other := m.firstOpen(side), &m.sides[1-side]
	if open, found := other.Earliest(m.firstOpen(1 - side)); found && other.keepsUnmatched {
		floor = min(floor, shifted(open, other.low))
	}
	return floor
}

func (m *joinMemory) Snapshot() [][]byte { return m.sides[1].snapshot(m.sides[0].snapshot(nil, 0), 1) }

func (m *joinMemory) Load(stored []byte) error {
	if len(stored) == 0 || int(stored[0]) >= len(m.sides) {
		return tuple.ErrMalformed
	}
	return m.sides[stored[0]].load(stored[1:])
}

func (m *joinMemory) EstimateBytes() int64 {
	return m.sides[0].EstimateBytes() + m.sides[1].EstimateBytes()
}

func (*joinMemory) Due() int64 { return 0 }

func (m *joinMemory) Waiting() bool {
	return len(m.sides[0].Stretches())+len(m.sides[1].Stretches()) > 0
}

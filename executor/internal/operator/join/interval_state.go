package join

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/topology"
)

// intervalState has a buffer of each input's tuples, tagged 0 and 1. Nothing records which
// tuples have matched. Instead a tuple is kept for as long as one on the other side may
// need it to show that it had a match.
type intervalState struct {
	state.Tables
	sides [2]heldSide
}

type heldSide struct {
	*sorted.Buffer
	// A tuple matches those of the other side from low to high after it.
	low, high int64
	// keepsUnmatched is set if a tuple that matches nothing is given out.
	keepsUnmatched bool
}

func sideLayout(n *pipeline.Node, step *topology.JoinWithin, side int) *sorted.Layout {
	return &sorted.Layout{
		Fields: n.Inputs[side].Schema, Time: step.Times[side].Field, Key: step.Sides[side].Key,
		Width: eventtime.Distance(int64(step.Low), int64(step.High)), Scanned: step.Sides[1-side].Optional,
	}
}

func newIntervalState(n *pipeline.Node, step *topology.JoinWithin) *intervalState {
	m := &intervalState{sides: [2]heldSide{{low: int64(step.Low), high: int64(step.High)}, {low: -int64(step.High), high: -int64(step.Low)}}}
	for side := range m.sides {
		s := &m.sides[side]
		s.Buffer, s.keepsUnmatched = sorted.NewBuffer(sideLayout(n, step, side), byte(side)), step.Sides[1-side].Optional
		m.Tables = append(m.Tables, s.Buffer)
	}
	return m
}

// Frontiers returns that of each input.
func (m *intervalState) Frontiers() []eventtime.Frontier {
	return []eventtime.Frontier{m.sides[0].Frontier, m.sides[1].Frontier}
}

// firstOpen returns the least time at which a side's tuples can still find a new match.
func (m *intervalState) firstOpen(side int) int64 {
	return eventtime.Add(m.sides[1-side].Frontier.At, -m.sides[side].high)
}

// closing returns the least frontier of the other side that rules out new matches for a time.
func (s *heldSide) closing(at int64) int64 { return eventtime.Add(eventtime.Add(at, s.high), 1) }

// mayHaveBacklog reports whether a side's unmatched tuples can be left for later batches. That
// needs no mark if only this side gives them out, as each is then dropped once it is checked.
func (m *intervalState) mayHaveBacklog(side int) bool {
	return m.sides[side].keepsUnmatched && !m.sides[1-side].keepsUnmatched
}

// firstUnchecked returns the least time of a side's tuples that may yet come out unmatched.
func (m *intervalState) firstUnchecked(side int) int64 {
	if m.mayHaveBacklog(side) {
		return eventtime.Min
	}
	return m.firstOpen(side)
}

func (m *intervalState) hasBacklog() bool {
	for side := range m.sides {
		if first, holds := m.sides[side].First(); holds && m.mayHaveBacklog(side) && first < m.firstOpen(side) {
			return true
		}
	}
	return false
}

// Due implements state.Table.
func (m *intervalState) Due() int64 {
	if m.hasBacklog() {
		return state.AtOnce
	}
	return 0
}

// dropUnneeded drops each side's tuples before a time, unless they must show an old match.
func (m *intervalState) dropUnneeded(closed [2]int64) error {
	for side := range m.sides {
		floor, other := closed[side], &m.sides[1-side]
		if other.keepsUnmatched {
			open, found, err := other.Earliest(closed[1-side])
			if err != nil {
				return err
			}
			if found {
				floor = min(floor, eventtime.Add(open, other.low))
			}
		}
		if err := m.sides[side].DropBefore(floor); err != nil {
			return err
		}
	}
	return nil
}

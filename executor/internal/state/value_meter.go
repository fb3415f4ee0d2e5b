package state

import "tridentctl/plugins"

// Meter knows about how much memory some accumulators hold, for tables other than Keyed.
// The zero value is ready for use.
type Meter struct{ meter }

// NoteWrite records a change to so many groups.
func (m *Meter) NoteWrite(groups int) { m.noteWrite(groups) }

// Measure returns the memory of accumulators that have so many groups.
func (m *Meter) Measure(values []plugins.Accumulator, groups int) int {
	return m.measure(values, groups)
}

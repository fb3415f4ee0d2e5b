package layers

// A run's note is these numbers, in order:
//
//	varint   the cutoff of its effect
//	varint   the time that its effect gives to untimed entries
//	byte     1 if its effect forgets times, else 0
//	varint   the time that its effect then gives to timed entries
//	varint   the oldest and then the newest time of its entries, tombstones aside
//	byte     1 if any entry's mark is not Plain, else 0
//	uvarint  the bits of RangeUsed, as a 64-bit float

import (
	"encoding/binary"
	"math"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/internal/wire"
	"tridentctl/plugins"
)

// Note is what is known of a run without reading a block.
type Note struct {
	Effect Effect
	// Oldest and Newest bound the times of its entries. With none, they are Untimed and Dropped.
	Oldest, Newest int64
	// Marked is set if any entry's mark is not Plain.
	Marked bool
	// RangeUsed is the greatest that any of its values has.
	RangeUsed float64
}

// emptyNote is that of a run which changes nothing.
var emptyNote = Note{Effect: NoEffect, Oldest: Untimed, Newest: Dropped}

// NoteOf returns the note of a run.
func NoteOf(run *sstable.Run) (n Note, err error) {
	if len(run.Note) == 0 && !run.HasBlocks() { // the store writes such a run to void older ones
		return emptyNote, nil
	}
	in := wire.Reader{Rest: run.Note}
	n.Effect = Effect{cutoff: in.Varint(), untimed: in.Varint(), forgets: in.Flag(), forgotten: in.Varint()}
	n.Oldest, n.Newest, n.Marked, n.RangeUsed = in.Varint(), in.Varint(), in.Flag(), math.Float64frombits(in.Uvarint())
	return n, run.Damaged(in.End())
}

func (n Note) encode() []byte {
	dst := appendFlag(binary.AppendVarint(binary.AppendVarint(nil, n.Effect.cutoff), n.Effect.untimed), n.Effect.forgets)
	for _, time := range []int64{n.Effect.forgotten, n.Oldest, n.Newest} {
		dst = binary.AppendVarint(dst, time)
	}
	return binary.AppendUvarint(appendFlag(dst, n.Marked), math.Float64bits(n.RangeUsed))
}

func appendFlag(dst []byte, isSet bool) []byte {
	if isSet {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// include widens the note to cover some entries.
func (n *Note) include(e *Entries) {
	n.Marked, n.RangeUsed = n.Marked || len(e.marks) > 0, max(n.RangeUsed, RangeUsed(e.Values))
	if len(e.marks) == 0 {
		n.Newest = Untimed
	}
	for _, mark := range e.marks {
		if mark.Time != Dropped {
			n.Oldest, n.Newest = min(n.Oldest, mark.Time), max(n.Newest, mark.Time)
		}
	}
}

// RangeUsed returns the greatest share of its range that any value uses. It is infinite if an
// accumulator can overflow, and cannot tell.
func RangeUsed(values []plugins.Accumulator) (used float64) {
	for _, value := range values {
		switch value := value.(type) {
		case plugins.Bounded:
			used = max(used, value.RangeUsed())
		case plugins.Overflower:
			return math.Inf(1)
		}
	}
	return used
}

// Expired returns how many of a shard's oldest runs a ttl has emptied.
func (s Shape) Expired(runs []*sstable.Run) int {
	expired, later, outlived := 0, NoEffect, false
	for i := len(runs) - 1; i >= 0; i-- {
		note, err := NoteOf(runs[i])
		switch {
		case err != nil: // reading the run reports it
			return 0
		case later.Apply(note.Newest) != Dropped:
			// A later write keeps a key's older values alive, whatever their own times.
			expired, outlived = 0, len(s.Aggregates) > 0
		case expired == 0 && !outlived:
			expired = i + 1
		}
		later = note.Effect.Then(later)
	}
	return expired
}

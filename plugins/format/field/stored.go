package field

import (
	"time"

	"tridentctl/plugins/tuple"
)

// Stored is how a binary format holds a column, for a reader that must be told beforehand.
// It is the zero value for a column of anything but plain numbers, strings, bools or times.
type Stored struct {
	Type tuple.Type    // that keeps each value
	Bits int           // of a number or a time that is held as one, else 0
	Unit time.Duration // that a time counts
	// IsLocal is set for a time or a date with no zone.
	IsLocal bool
}

// Package corrupt has the error for damage to a stored file.
package corrupt

import "fmt"

// WholeFile is the offset of a fault that is in no one place.
const WholeFile = -1

// Error reports damage to data that had been made durable.
type Error struct {
	File   string
	Offset int64 // of the damaged record or block, or WholeFile
	Cause  string
}

// At returns the error for damage at an offset of a file.
func At(file string, offset int64, cause string) error { return &Error{file, offset, cause} }

func (e *Error) Error() string {
	place := e.File
	if e.Offset != WholeFile {
		place = fmt.Sprintf("%s at offset %d", e.File, e.Offset)
	}
	return fmt.Sprintf("stored state is corrupt: %s: %s; "+
		"keep a copy of the folder, then restore a backup, which loses what came after it unless that input can be read again; "+
		"or start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read", place, e.Cause)
}

package store

import (
	"errors"
	"fmt"

	"tridentctl/executor/internal/store/vfs"
)

var (
	// ErrLocked means that another process holds the state folder.
	ErrLocked = vfs.ErrLocked
	// ErrNoStore means that the folder is absent, was never used, or was reset.
	ErrNoStore = errors.New("no stored state")
	// ErrNewerFormat means that a later tridentctl wrote the store.
	ErrNewerFormat = errors.New("written by a newer tridentctl")
	// ErrClosed is the result of an append after Close.
	ErrClosed = errors.New("the store is closed")
)

// CorruptError reports damage to data that had been made durable.
type CorruptError struct {
	File   string
	Offset int64 // of the damaged record; -1 if the fault is the file as a whole
	Cause  string
}

const wholeFile = -1

func (e *CorruptError) Error() string {
	place := e.File
	if e.Offset != wholeFile {
		place = fmt.Sprintf("%s at offset %d", e.File, e.Offset)
	}
	return fmt.Sprintf("stored state is corrupt: %s: %s; "+
		"keep a copy of the folder, then restore a backup, which loses what came after it unless that input can be read again; "+
		"or start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read", place, e.Cause)
}

package store

import (
	"errors"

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

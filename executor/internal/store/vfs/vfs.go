// Package vfs is the little that the store asks of a filesystem, so that tests can
// put a simulation (package simfs) in its place.
package vfs

import (
	"errors"
	"io"
)

// ErrLocked is returned by FS.Lock when the lock has another holder.
var ErrLocked = errors.New("in use by another run")

// FS is a filesystem. A create, link, rename or remove is durable only after SyncDir.
// Errors name their path, and match fs.ErrNotExist when it is absent.
type FS interface {
	// MkdirAll durably creates a folder and its missing parents.
	MkdirAll(dir string) error
	// List returns the sorted names in a folder.
	List(dir string) ([]string, error)
	// Create opens a file for reading and writing, empty whether or not it existed.
	Create(path string) (File, error)
	// Open opens a file for reading and syncing. It stays readable once removed.
	Open(path string) (File, error)
	// OpenWrite opens an existing file for reading and writing.
	OpenWrite(path string) (File, error)
	// Rename atomically replaces to with from, in the same folder.
	Rename(from, to string) error
	// Link gives a file a second name, which must be new and on the same disk.
	Link(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
	// Lock takes a lock without waiting, until it is closed or the process ends.
	Lock(path string) (io.Closer, error)
}

// File is an open file. Writes and truncation are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

package folder

import (
	"context"
	"io"
	"iter"
	"os"
)

// Destination is a folder of files that are written once: a local one, or a prefix in a bucket.
// Names are relative to it, with / between folders. Its methods are called from many goroutines.
// An error that may pass is marked with plugins.Temporary.
type Destination interface {
	// Begin returns an empty draft of a file.
	Begin(name string) (Draft, error)
	// Open reads a file from its start.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// List gives the names of the files below a folder, or with "" of all, in any order. A folder
	// that is absent has none. Files that lie right in that folder are durable once they are listed.
	List(ctx context.Context, folder string) iter.Seq2[string, error]
	// Remove deletes files, which may be absent already. A crash may undo it.
	Remove(ctx context.Context, names []string) error
	// Scratch returns an empty local file that has no name, and so is gone once it is closed.
	Scratch() (*os.File, error)
	// String names the folder in messages.
	String() string
}

// Draft is a file that no reader sees yet. An error of Write is never temporary.
type Draft interface {
	io.Writer
	// Publish makes the file appear whole or not at all, and durable. If its name is taken, that
	// file stays, and the error wraps fs.ErrExist. It may be called again after a temporary error.
	Publish(ctx context.Context) error
	// Close frees the draft, which is lost unless it was published.
	Close()
}

// Locator returns the destination of a sink's path, which has no / at its end. It does no I/O.
type Locator func(path string) Destination

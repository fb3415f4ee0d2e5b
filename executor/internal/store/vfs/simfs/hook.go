package simfs

import (
	"errors"
	"fmt"
	"io/fs"
)

// Kind names an operation.
type Kind string

// The operations. Open stands for OpenWrite too.
const (
	Mkdir    Kind = "mkdir"
	Create   Kind = "create"
	Write    Kind = "write"
	Truncate Kind = "truncate"
	Sync     Kind = "sync"
	SyncDir  Kind = "syncdir"
	Rename   Kind = "rename"
	Link     Kind = "link"
	Remove   Kind = "remove"
	Lock     Kind = "lock"
	List     Kind = "list"
	Open     Kind = "open"
	Size     Kind = "size"
	Read     Kind = "read"
)

// Op is an operation that is about to happen.
type Op struct {
	Index int // from 0, among those of one FS
	Kind  Kind
	Path  string
}

func (o Op) String() string { return fmt.Sprintf("operation %d (%s %s)", o.Index, o.Kind, o.Path) }

// Changes reports whether the operation can change what a crash leaves.
func (o Op) Changes() bool {
	return o.Kind != List && o.Kind != Open && o.Kind != Size && o.Kind != Read
}

// Hook runs before each operation, on its goroutine and with no lock held, so it may
// wait, use the disk or call Crash. If it returns an error, the operation fails with it.
// A failed write stores its first half. A failed sync does as Linux does: the data stays
// readable, but no later sync writes it.
type Hook func(Op) error

// ErrSkip from a hook makes an operation report success without doing anything.
var ErrSkip = errors.New("skip the operation")

// run calls the hook and then, with the disk locked, either step or failed, which may be nil.
func (f *FS) run(kind Kind, path string, failed func(), step func() error) error {
	var err error
	if f.hook != nil {
		err = f.hook(Op{int(f.ops.Add(1) - 1), kind, path})
	}
	if errors.Is(err, ErrSkip) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		err = step()
	} else if failed != nil {
		failed()
	}
	if err != nil {
		return &fs.PathError{Op: string(kind), Path: path, Err: err}
	}
	return nil
}

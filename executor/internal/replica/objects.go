// Package replica keeps a copy of a store in a folder or in object storage, from which a
// run on another machine can go on. The copy is a set of immutable pieces of the store's
// files, and one head, which lists them and holds the lease. The head is only replaced by a
// conditional write, so a run that has lost the lease can commit nothing more.
// docs/internals/replica-format.md has the layout and the rules.
package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins/objectstore"
)

// errHeadChanged means that the head is not the version that a write was to replace.
var errHeadChanged = errors.New("the head has changed")

// objects is where a replica lies. Its methods are called from many goroutines. An error for
// something that is absent matches fs.ErrNotExist, and one that may pass is plugins.Temporary.
type objects interface {
	// readHead returns no version if there is no head yet.
	readHead(ctx context.Context) (data []byte, version string, err error)
	// swapHead replaces the head if it has that version. It may also give errHeadChanged
	// when it has succeeded.
	swapHead(ctx context.Context, version string, data []byte) (next string, err error)

	// putPiece makes a piece durable.
	putPiece(ctx context.Context, name string, content *io.SectionReader) error
	// copyPiece writes a piece that should have size bytes.
	copyPiece(ctx context.Context, name string, size int64, to io.Writer) error
	deletePiece(ctx context.Context, name string) error
	listPieces(ctx context.Context) iter.Seq2[string, error]
}

// The names below a replica's URL.
const (
	headName     = "head"
	piecesFolder = "pieces"
)

// CheckURL fails unless url can name a replica.
func CheckURL(url string) error {
	if objectstore.IsURL(url) {
		_, err := objectstore.Parse(url)
		return err
	}
	if scheme, _, isURL := strings.Cut(url, "://"); isURL {
		return fmt.Errorf("the scheme %s:// is not supported; give a folder, or %sBUCKET/PREFIX", scheme, objectstore.Scheme)
	}
	return nil
}

func connect(ctx context.Context, fs vfs.FS, url string) (objects, error) {
	if err := CheckURL(url); err != nil {
		return nil, err
	}
	if objectstore.IsURL(url) {
		return connectBucket(ctx, url)
	}
	return folder{fs, url}, nil
}

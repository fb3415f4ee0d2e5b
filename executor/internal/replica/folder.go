package replica

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
)

// folder is a replica on a file system, which several machines may share.
//
// A lock would stay with a run that is paused, so the conditional write is a rename instead.
// The folder head has a file for each version, and one empty file, current-VERSION. Only one
// writer can rename that away from a given version.
type folder struct {
	fs   vfs.FS
	root string
}

const (
	currentPrefix = "current-"
	// headAttempts is how often a reader looks for a head that is being replaced.
	headAttempts = 100
)

func (f folder) path(names ...string) string { return filepath.Join(f.root, filepath.Join(names...)) }

func (f folder) readHead(context.Context) ([]byte, string, error) {
	for range headAttempts {
		names, err := f.fs.List(f.path(headName))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, "", nil
		} else if err != nil {
			return nil, "", err
		}
		for _, name := range names {
			version, isCurrent := strings.CutPrefix(name, currentPrefix)
			if !isCurrent {
				continue
			}
			var data bytes.Buffer
			err := f.copyFile(f.path(headName, version), maxHeadBytes, &data)
			if !errors.Is(err, fs.ErrNotExist) {
				return data.Bytes(), version, err
			}
		}
	}
	return nil, "", plugins.Temporary(fmt.Errorf("%s names no current version", f.path(headName)))
}

func (f folder) swapHead(_ context.Context, version string, data []byte) (string, error) {
	next := rand.Text()
	if version == "" {
		return next, f.createHead(next, data)
	}
	dir := f.path(headName)
	if err := f.write(dir, next, bytes.NewReader(data)); err != nil {
		return "", err
	}
	// Whatever was there before this swap can never become current after it.
	obsolete, err := f.fs.List(dir)
	if err != nil {
		return "", err
	}
	err = f.fs.Rename(filepath.Join(dir, currentPrefix+version), filepath.Join(dir, currentPrefix+next))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errHeadChanged // The next swap removes the file.
	} else if err != nil {
		return "", err
	}
	if err := f.fs.SyncDir(dir); err != nil {
		return "", err
	}
	for _, name := range slices.DeleteFunc(obsolete, func(name string) bool { return name == next }) {
		_ = f.fs.Remove(filepath.Join(dir, name)) // The next swap tries again.
	}
	return next, nil
}

// createHead renames a whole folder into place, which fails if another is there.
func (f folder) createHead(version string, data []byte) error {
	draft := f.path(headName + "-" + version)
	defer func() {
		for _, path := range []string{filepath.Join(draft, version), filepath.Join(draft, currentPrefix+version), draft} {
			_ = f.fs.Remove(path) // They are gone already, unless this has failed.
		}
	}()
	if err := errors.Join(f.fs.MkdirAll(f.path(piecesFolder)), f.fs.MkdirAll(draft)); err != nil {
		return err
	}
	if err := errors.Join(f.write(draft, version, bytes.NewReader(data)), f.write(draft, currentPrefix+version, bytes.NewReader(nil))); err != nil {
		return err
	}
	err := f.fs.Rename(draft, f.path(headName))
	if errors.Is(err, fs.ErrExist) {
		return errHeadChanged
	} else if err != nil {
		return err
	}
	return f.fs.SyncDir(f.root)
}

func (f folder) putPiece(_ context.Context, name string, content *io.SectionReader) error {
	return f.write(f.path(piecesFolder), name, io.NewSectionReader(content, 0, content.Size()))
}

// write makes a durable file. It creates no folder, since one that is absent may be unmounted.
func (f folder) write(dir, name string, content io.Reader) error {
	file, err := f.fs.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(file, 0), content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return f.fs.SyncDir(dir)
}

func (f folder) copyPiece(_ context.Context, name string, size int64, to io.Writer) error {
	return f.copyFile(f.path(piecesFolder, name), size, to)
}

func (f folder) copyFile(path string, limit int64, to io.Writer) error {
	file, err := f.fs.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(file, 0, limit))
	return errors.Join(err, file.Close())
}

func (f folder) deletePiece(_ context.Context, name string) error {
	if err := f.fs.Remove(f.path(piecesFolder, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) listPieces(context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		names, err := f.fs.List(f.path(piecesFolder))
		if err != nil {
			names = []string{""}
		}
		for _, name := range names {
			if !yield(name, err) {
				return
			}
		}
	}
}

package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"tridentctl/internal/directio"
	"tridentctl/plugins/file/internal/disk"
)

// fileSystem is what a local folder asks of the disk, so that a test can simulate a power cut.
// A change to a folder is durable only after SyncDir.
type fileSystem interface {
	fs.ReadDirFS
	fs.StatFS
	MkdirAll(folder string) error
	Create(name string) (newFile, error)
	Rename(from, to string) error
	Remove(name string) error
	SyncDir(folder string) error
}

// newFile is written from start to end. Sync makes its content durable.
type newFile interface {
	io.WriteCloser
	Sync() error
}

// local is a Destination on a disk.
type local struct {
	root string
	disk fileSystem
}

// Local returns the destination of a local folder, which need not exist yet.
func Local(root string) Destination { return local{root, realDisk{}} }

func (l local) String() string { return strings.TrimSuffix(l.root, "/") + "/" }

// localDraft is a temporary file in the hidden folder.
type localDraft struct {
	local
	newFile
	temporary, final string
	isRenamed        bool
}

func (l local) Begin(name string) (Draft, error) {
	stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(name), "."), ".")
	hidden := filepath.Join(l.root, hiddenFolder)
	temporary := filepath.Join(hidden, "."+stem+"."+rand.Text()[:8]+"."+string(temporaryKind)) // A replaced run may be at the same file.
	if err := l.disk.MkdirAll(hidden); err != nil {
		return nil, err
	}
	file, err := l.disk.Create(temporary)
	if err != nil {
		return nil, err
	}
	return &localDraft{local: l, newFile: file, temporary: temporary, final: filepath.Join(l.root, name)}, nil
}

func (d *localDraft) Publish(context.Context) error {
	folder := filepath.Dir(d.final)
	_, err := d.disk.Stat(d.final)
	switch {
	case err == nil:
		// The run that put it there may have been killed before it was durable.
		if err := d.syncUpFrom(folder); err != nil {
			return err
		}
		return &fs.PathError{Op: "create", Path: d.final, Err: fs.ErrExist}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := d.Sync(); err != nil {
		return err
	}
	if err := d.disk.MkdirAll(folder); err != nil {
		return err
	}
	if err := d.disk.Rename(d.temporary, d.final); err != nil {
		return err
	}
	d.isRenamed = true
	if f, isHidden := parseHiddenName(d.final); isHidden && f.kind != markerKind {
		return d.disk.SyncDir(folder) // A marker came first, and made the folders above durable.
	}
	return d.syncUpFrom(folder)
}

func (d *localDraft) Close() {
	_ = d.newFile.Close() // It is synced, or not wanted.
	if !d.isRenamed {
		_ = d.disk.Remove(d.temporary) // The next run removes it otherwise.
	}
}

// syncUpFrom makes a folder's names durable, and the way to it. Folders above the root were
// made durable with the hidden folder.
func (l local) syncUpFrom(folder string) error {
	top := l.root
	if folder == filepath.Join(l.root, hiddenFolder) {
		top = ""
	}
	for ; ; folder = filepath.Dir(folder) {
		// A folder that may not be read or cannot be synced was not made by this sink.
		err := l.disk.SyncDir(folder)
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EROFS) {
			return err
		}
		if folder == top || folder == filepath.Dir(folder) {
			return nil
		}
	}
}

func (l local) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return l.disk.Open(filepath.Join(l.root, name))
}

func (l local) List(_ context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		top := filepath.Join(l.root, folder)
		err := l.syncUpFrom(top)
		if err == nil {
			err = fs.WalkDir(l.disk, top, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				name, err := filepath.Rel(l.root, file)
				if err == nil && !yield(name, nil) {
					return fs.SkipAll
				}
				return err
			})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield("", err)
		}
	}
}

func (l local) Remove(_ context.Context, names []string) error {
	for _, name := range names {
		if err := l.disk.Remove(filepath.Join(l.root, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Scratch is on the folder's own disk, since the system's temporary folder may be in memory.
func (l local) Scratch() (*os.File, error) {
	hidden := filepath.Join(l.root, hiddenFolder)
	if err := os.MkdirAll(hidden, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(hidden, ".scratch-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

type realDisk struct{}

func (realDisk) Open(name string) (fs.File, error)          { return os.Open(name) }
func (realDisk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }
func (realDisk) Stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (realDisk) MkdirAll(folder string) error               { return os.MkdirAll(folder, 0o777) }
func (realDisk) Remove(name string) error                   { return os.Remove(name) }
func (realDisk) Rename(from, to string) error               { return os.Rename(from, to) }
func (realDisk) SyncDir(folder string) error                { return disk.SyncFolder(folder) }

func (realDisk) Create(name string) (newFile, error) {
	file, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	return realFile{directio.NewWriter(file, 0), file}, nil
}

type realFile struct {
	*directio.Writer
	file *os.File
}

func (f realFile) Sync() error {
	if err := f.Flush(); err != nil {
		return err
	}
	return f.file.Sync()
}

func (f realFile) Close() error { return f.file.Close() }

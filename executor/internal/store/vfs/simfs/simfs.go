// Package simfs is a filesystem in memory that promises no more than POSIX does. A test
// can fail any operation, and at any moment take the disk that a crash would leave.
package simfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"tridentctl/executor/internal/store/vfs"
)

// FS is one process's access to a disk. It is safe from any goroutine.
type FS struct {
	*disk
	hook Hook
	ops  atomic.Int64
}

type disk struct {
	mu       sync.Mutex
	folders  map[string]*folder
	locks    map[string]bool
	handles  int
	capacity int64
}

type folder struct {
	names   map[string]*inode
	durable map[string]*inode
	pending []relink
}

// relink is a create (no from), a remove (no to) or a rename. It is atomic.
type relink struct {
	from, to string
	node     *inode
}

func (r relink) apply(names map[string]*inode) {
	delete(names, r.from)
	if r.to != "" {
		names[r.to] = r.node
	}
}

func newFolder() *folder { return &folder{names: map[string]*inode{}, durable: map[string]*inode{}} }

func (d *folder) change(r relink) {
	r.apply(d.names)
	d.pending = append(d.pending, r)
}

// New returns an empty disk of unlimited size.
func New() *FS {
	return &FS{disk: &disk{folders: map[string]*folder{}, locks: map[string]bool{}, capacity: math.MaxInt64}}
}

// With returns another access to the same disk, whose operations go through hook.
func (f *FS) With(hook Hook) *FS { return &FS{disk: f.disk, hook: hook} }

// SetFree makes writes fail with ENOSPC once the files have grown by this many bytes.
func (f *FS) SetFree(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.capacity = f.used() + bytes
}

// Used returns the size of all files that have a name.
func (f *FS) Used() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.used()
}

func (d *disk) used() (bytes int64) {
	for _, folder := range d.folders {
		for _, node := range folder.names {
			bytes += int64(len(node.cached))
		}
	}
	return bytes
}

// Handles counts the files and locks that are open.
func (f *FS) Handles() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handles + len(f.locks)
}

// inFolder runs an operation on a folder that exists.
func (f *FS) inFolder(kind Kind, path, dir string, step func(*folder) error) error {
	return f.run(kind, path, nil, func() error {
		d := f.folders[filepath.Clean(dir)]
		if d == nil {
			return fs.ErrNotExist
		}
		return step(d)
	})
}

// onFile runs an operation on a file that exists.
func (f *FS) onFile(kind Kind, path string, step func(d *folder, name string)) error {
	return f.inFolder(kind, path, filepath.Dir(path), func(d *folder) error {
		name := filepath.Base(path)
		if d.names[name] == nil {
			return fs.ErrNotExist
		}
		step(d, name)
		return nil
	})
}

// MkdirAll implements vfs.FS. Folders do not list their subfolders.
func (f *FS) MkdirAll(dir string) error {
	return f.run(Mkdir, dir, nil, func() error {
		for dir := filepath.Clean(dir); f.folders[dir] == nil; dir = filepath.Dir(dir) {
			f.folders[dir] = newFolder()
		}
		return nil
	})
}

// List implements vfs.FS.
func (f *FS) List(dir string) (names []string, err error) {
	err = f.inFolder(List, dir, dir, func(d *folder) error {
		names = slices.Sorted(maps.Keys(d.names))
		return nil
	})
	return names, err
}

// Create implements vfs.FS.
func (f *FS) Create(path string) (opened vfs.File, err error) {
	err = f.inFolder(Create, path, filepath.Dir(path), func(d *folder) error {
		node := d.ensure(filepath.Base(path))
		node.change(edit{truncate: true})
		opened = f.newFile(path, node, true)
		return nil
	})
	return opened, err
}

func (d *folder) ensure(name string) *inode {
	if d.names[name] == nil {
		d.change(relink{to: name, node: &inode{}})
	}
	return d.names[name]
}

// Open implements vfs.FS.
func (f *FS) Open(path string) (vfs.File, error) { return f.open(path, false) }

// OpenWrite implements vfs.FS.
func (f *FS) OpenWrite(path string) (vfs.File, error) { return f.open(path, true) }

func (f *FS) open(path string, writable bool) (opened vfs.File, err error) {
	err = f.onFile(Open, path, func(d *folder, name string) { opened = f.newFile(path, d.names[name], writable) })
	return opened, err
}

// Rename implements vfs.FS.
func (f *FS) Rename(from, to string) error {
	if filepath.Dir(from) != filepath.Dir(to) {
		return &fs.PathError{Op: string(Rename), Path: from, Err: syscall.EXDEV}
	}
	return f.onFile(Rename, from, func(d *folder, name string) { d.change(relink{name, filepath.Base(to), d.names[name]}) })
}

// Link implements vfs.FS.
func (f *FS) Link(from, to string) error {
	return f.inFolder(Link, to, filepath.Dir(to), func(d *folder) error {
		source := f.folders[filepath.Dir(from)]
		if source == nil || source.names[filepath.Base(from)] == nil {
			return fs.ErrNotExist
		}
		d.change(relink{to: filepath.Base(to), node: source.names[filepath.Base(from)]})
		return nil
	})
}

// Remove implements vfs.FS.
func (f *FS) Remove(path string) error {
	return f.onFile(Remove, path, func(d *folder, name string) { d.change(relink{from: name}) })
}

// SyncDir implements vfs.FS.
func (f *FS) SyncDir(dir string) error {
	return f.inFolder(SyncDir, dir, dir, func(d *folder) error {
		d.durable, d.pending = maps.Clone(d.names), nil
		return nil
	})
}

// Lock implements vfs.FS.
func (f *FS) Lock(path string) (io.Closer, error) {
	path = filepath.Clean(path)
	err := f.inFolder(Lock, path, filepath.Dir(path), func(d *folder) error {
		if f.locks[path] {
			return vfs.ErrLocked
		}
		d.ensure(filepath.Base(path))
		f.locks[path] = true
		return nil
	})
	if errors.Is(err, vfs.ErrLocked) {
		return nil, vfs.ErrLocked
	}
	if err != nil {
		return nil, err
	}
	return lock{f.disk, path}, nil
}

type lock struct {
	*disk
	path string
}

func (l lock) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.locks, l.path)
	return nil
}

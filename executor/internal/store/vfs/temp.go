package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Temp is a filesystem whose files do not outlast the process. They are in memory up to
// a total size. Past that, one that grows moves to a nameless file on disk.
type Temp struct {
	// Folder is where those files are, or empty for os.TempDir. It is set before the first use.
	Folder string

	spare atomic.Int64 // bytes of memory

	mu    sync.Mutex
	files map[string]*tempFile
}

// NewTemp returns an empty filesystem that keeps at most so many bytes in memory.
func NewTemp(memory int64) *Temp {
	t := &Temp{files: map[string]*tempFile{}}
	t.spare.Store(memory)
	return t
}

// Unnamed returns an empty file that is gone once it is closed.
func (t *Temp) Unnamed() File { return t.newFile().open() }

func (t *Temp) newFile() *tempFile { return &tempFile{spare: &t.spare, folder: t.Folder} }

// MkdirAll implements FS. Every folder exists.
func (*Temp) MkdirAll(string) error { return nil }

// SyncDir implements FS.
func (*Temp) SyncDir(string) error { return nil }

// Lock implements FS. No other process can reach the files, so it locks nothing. Closing
// the lock removes them all.
func (t *Temp) Lock(string) (io.Closer, error) { return t, nil }

// Close removes every file.
func (t *Temp) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for path := range t.files {
		err = errors.Join(err, t.replace(path, nil))
	}
	return err
}

// List implements FS.
func (t *Temp) List(dir string) (names []string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for path := range t.files {
		if filepath.Dir(path) == filepath.Clean(dir) {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return names, nil
}

// Create implements FS.
func (t *Temp) Create(path string) (File, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.newFile()
	if err := t.replace(path, f); err != nil {
		return nil, err
	}
	return f.open(), nil
}

// Open implements FS.
func (t *Temp) Open(path string) (opened File, err error) {
	err = t.onFile("open", path, func(f *tempFile) error {
		opened = f.open()
		return nil
	})
	return opened, err
}

// OpenWrite implements FS.
func (t *Temp) OpenWrite(path string) (File, error) { return t.Open(path) }

// Link implements FS.
func (t *Temp) Link(from, to string) error {
	return t.onFile("link", from, func(f *tempFile) error { return t.replace(to, f) })
}

// Rename implements FS.
func (t *Temp) Rename(from, to string) error {
	return t.onFile("rename", from, func(f *tempFile) error { return errors.Join(t.replace(to, f), t.replace(from, nil)) })
}

// Remove implements FS.
func (t *Temp) Remove(path string) error {
	return t.onFile("remove", path, func(*tempFile) error { return t.replace(path, nil) })
}

func (t *Temp) onFile(op, path string, step func(*tempFile) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.files[path] == nil {
		return &fs.PathError{Op: op, Path: path, Err: fs.ErrNotExist}
	}
	return step(t.files[path])
}

// replace gives a name to a file, or to none. The caller holds mu.
func (t *Temp) replace(path string, f *tempFile) error {
	old := t.files[path]
	delete(t.files, path)
	if f != nil {
		t.files[path] = f.open()
	}
	if old == nil {
		return nil
	}
	return old.Close()
}

// tempFile lasts until it has been closed as often as it was opened. A name counts as an opening.
type tempFile struct {
	spare  *atomic.Int64
	folder string
	opens  atomic.Int32

	mu     sync.RWMutex
	data   []byte
	disk   *os.File // if it has outgrown the memory
	closed bool
}

func (f *tempFile) open() *tempFile {
	f.opens.Add(1)
	return f
}

func (f *tempFile) ReadAt(dst []byte, offset int64) (int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	switch {
	case f.closed:
		return 0, fs.ErrClosed
	case f.disk != nil:
		return f.disk.ReadAt(dst, offset)
	}
	n := copy(dst, f.data[min(offset, int64(len(f.data))):])
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

func (f *tempFile) WriteAt(data []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if end := offset + int64(len(data)); f.disk == nil && end > int64(len(f.data)) {
		if err := f.resize(end); err != nil {
			return 0, err
		}
	}
	if f.disk != nil {
		return f.disk.WriteAt(data, offset)
	}
	return copy(f.data[offset:], data), nil
}

func (f *tempFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.disk == nil {
		if err := f.resize(size); err != nil || f.disk == nil {
			return err
		}
	}
	return f.disk.Truncate(size)
}

// resize changes the length of the data in memory, or moves it to the disk if there is no room.
func (f *tempFile) resize(size int64) error {
	growth := size - int64(len(f.data))
	if f.spare.Add(-growth) >= 0 || growth <= 0 {
		f.data = append(f.data, make([]byte, max(growth, 0))...)[:size]
		return nil
	}
	f.spare.Add(growth)
	disk, err := os.CreateTemp(f.folder, "tridentctl-")
	if err != nil {
		return err
	}
	removeErr := os.Remove(disk.Name()) // first, so that a kill during the write leaves nothing
	_, err = disk.Write(f.data)
	if err = errors.Join(removeErr, err); err != nil {
		return errors.Join(err, disk.Close())
	}
	f.spare.Add(int64(len(f.data)))
	f.data, f.disk = nil, disk
	return nil
}

func (f *tempFile) Size() (int64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.disk != nil {
		return osFile{File: f.disk}.Size()
	}
	return int64(len(f.data)), nil
}

func (*tempFile) Sync() error { return nil }

func (f *tempFile) Close() error {
	if f.opens.Add(-1) > 0 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.spare.Add(int64(len(f.data)))
	f.data, f.closed = nil, true
	if f.disk != nil {
		return f.disk.Close()
	}
	return nil
}

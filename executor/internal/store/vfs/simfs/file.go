package simfs

import (
	"io"
	"io/fs"
	"slices"
	"syscall"
)

type inode struct {
	cached  []byte // what reads see
	durable []byte // never changed in place, so copies of the disk share it
	pending []edit
}

// edit is a write of data at offset, or a truncation to offset.
type edit struct {
	offset   int
	data     []byte
	truncate bool
}

func (e edit) end() int { return e.offset + len(e.data) }

func (e edit) apply(content []byte) []byte {
	if e.truncate || e.end() > len(content) {
		content = resize(content, e.end())
	}
	copy(content[e.offset:], e.data)
	return content
}

func resize(content []byte, size int) []byte {
	return append(content, make([]byte, max(0, size-len(content)))...)[:size]
}

func (n *inode) change(e edit) {
	n.cached = e.apply(n.cached)
	n.pending = append(n.pending, e)
}

func (n *inode) sync() {
	content := slices.Clone(n.durable)
	for _, e := range n.pending {
		content = e.apply(content)
	}
	n.durable, n.pending = resize(content, len(n.cached)), nil
}

func (n *inode) forgetWrites() {
	n.pending = slices.DeleteFunc(n.pending, func(e edit) bool { return !e.truncate })
}

type file struct {
	fs               *FS
	path             string
	node             *inode
	writable, closed bool
}

// newFile needs the disk locked.
func (f *FS) newFile(path string, node *inode, writable bool) *file {
	f.handles++
	return &file{fs: f, path: path, node: node, writable: writable}
}

func (f *file) run(kind Kind, failed func(), step func() error) error {
	return f.fs.run(kind, f.path, failed, func() error {
		switch {
		case f.closed:
			return fs.ErrClosed
		case !f.writable && (kind == Write || kind == Truncate):
			return syscall.EBADF
		}
		return step()
	})
}

func (f *file) ReadAt(dst []byte, offset int64) (n int, err error) {
	err = f.run(Read, nil, func() error {
		n = copy(dst, f.node.cached[min(int(offset), len(f.node.cached)):])
		return nil
	})
	if err == nil && n < len(dst) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(data []byte, offset int64) (n int, err error) {
	write := func(size int) {
		room := f.fs.capacity - f.fs.used() + int64(len(f.node.cached)) - offset
		if n = int(max(0, min(int64(size), room))); n > 0 {
			f.node.change(edit{offset: int(offset), data: slices.Clone(data[:n])})
		}
	}
	err = f.run(Write, func() { write(len(data) / 2) }, func() error {
		if write(len(data)); n < len(data) {
			return syscall.ENOSPC
		}
		return nil
	})
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.run(Size, nil, func() error {
		size = int64(len(f.node.cached))
		return nil
	})
	return size, err
}

func (f *file) Truncate(size int64) error {
	return f.run(Truncate, nil, func() error {
		f.node.change(edit{offset: int(size), truncate: true})
		return nil
	})
}

func (f *file) Sync() error {
	return f.run(Sync, f.node.forgetWrites, func() error {
		f.node.sync()
		return nil
	})
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.closed {
		return &fs.PathError{Op: "close", Path: f.path, Err: fs.ErrClosed}
	}
	f.closed = true
	f.fs.handles--
	return nil
}

// Package disk opens files, resolves links, and tells by inode and stamp whether a file has changed.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// Inode tells files apart at one moment. Its number may be reused after a delete.
type Inode struct{ device, number uint64 }

// Stamp is what shows that a file has not changed, without reading it.
type Stamp struct {
	Number     uint64 // of the inode; a device's may differ after a reboot
	Size       int64
	Modified   int64 // nanoseconds since the Unix epoch
	ChangeTime int64 // likewise; the ctime, which a rename or chmod moves too
}

// SameWrites reports whether two stamps differ by a rename or the like at most.
func (s Stamp) SameWrites(other Stamp) bool {
	other.ChangeTime = s.ChangeTime
	return s == other
}

// ChangedAt returns the ctime.
func (s Stamp) ChangedAt() time.Time { return time.Unix(0, s.ChangeTime) }

// Status is what stat tells of a file.
type Status struct {
	Inode    Inode
	Stamp    Stamp
	Regular  bool
	Unlinked bool // no folder has the file any more
}

func newStatus(st *unix.Stat_t) Status {
	return Status{
		Inode:    Inode{device: uint64(st.Dev), number: st.Ino}, //nolint:unconvert // an int32 on darwin
		Stamp:    Stamp{Number: st.Ino, Size: st.Size, Modified: st.Mtim.Nano(), ChangeTime: st.Ctim.Nano()},
		Regular:  st.Mode&unix.S_IFMT == unix.S_IFREG,
		Unlinked: st.Nlink == 0,
	}
}

// Stat follows links.
func Stat(path string) (Status, error) {
	var st unix.Stat_t
	err := call("stat", path, func() error { return unix.Stat(path, &st) })
	return newStatus(&st), err
}

// File is a file open for reading. os.Open would spend more system calls
// on setting up the poller than a small file needs in all.
type File struct {
	fd   int
	path string
}

// Open opens a file for reading.
func Open(path string) (*File, error) {
	d := &File{path: path}
	err := call("open", path, func() (err error) {
		// Without O_NONBLOCK, a pipe that has taken the file's place would hang the run.
		d.fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Stat works also after the file has been renamed or deleted.
func (d *File) Stat() (Status, error) {
	var st unix.Stat_t
	err := call("stat", d.path, func() error { return unix.Fstat(d.fd, &st) })
	return newStatus(&st), err
}

// ReadAt implements io.ReaderAt.
func (d *File) ReadAt(p []byte, offset int64) (int, error) {
	for total := 0; total < len(p); {
		var n int
		err := call("read", d.path, func() (err error) {
			n, err = unix.Pread(d.fd, p[total:], offset+int64(total))
			return err
		})
		if err != nil {
			return total, err
		}
		if n == 0 {
			return total, io.EOF
		}
		total += n
	}
	return len(p), nil
}

// Close cannot lose anything, as the file was only read.
func (d *File) Close() { _ = unix.Close(d.fd) }

// Fails is set only by tests. It tells whether the next call is to fail, and may be asked by several goroutines.
var Fails func() bool

func injected(op, path string) error {
	if Fails != nil && Fails() {
		return &fs.PathError{Op: op, Path: path, Err: unix.EIO}
	}
	return nil
}

func call(op, path string, syscall func() error) error {
	if err := injected(op, path); err != nil {
		return err
	}
	for {
		if err := syscall(); err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
}

// DescriptorBudget returns how many files a spout may keep open for one purpose.
func DescriptorBudget() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return 4
	}
	return int(min(max(limit.Cur/16, 2), 256))
}

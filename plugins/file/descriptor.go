package file

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// inode tells files apart at one moment. Its number may be reused after a delete.
type inode struct{ device, number uint64 }

// stamp is what shows that a file has not changed, without reading it.
type stamp struct {
	number   uint64 // of the inode; a device's may differ after a reboot
	size     int64
	modified int64 // nanoseconds since the Unix epoch
	touched  int64 // likewise; the ctime, which a rename or chmod moves too
}

// sameWrites reports whether two stamps differ by a rename or the like at most.
func (s stamp) sameWrites(other stamp) bool {
	other.touched = s.touched
	return s == other
}

func (s stamp) touchedAt() time.Time { return time.Unix(0, s.touched) }

type status struct {
	inode    inode
	stamp    stamp
	regular  bool
	unlinked bool // no folder has the file any more
}

func newStatus(st *unix.Stat_t) status {
	return status{
		inode:    inode{device: uint64(st.Dev), number: st.Ino}, //nolint:unconvert // an int32 on darwin
		stamp:    stamp{number: st.Ino, size: st.Size, modified: st.Mtim.Nano(), touched: st.Ctim.Nano()},
		regular:  st.Mode&unix.S_IFMT == unix.S_IFREG,
		unlinked: st.Nlink == 0,
	}
}

func statPath(path string) (status, error) {
	var st unix.Stat_t
	err := call("stat", path, func() error { return unix.Stat(path, &st) })
	return newStatus(&st), err
}

// descriptor is a file open for reading. os.Open would spend more system calls
// on setting up the poller than a small file needs in all.
type descriptor struct {
	fd   int
	path string
}

func openDescriptor(path string) (*descriptor, error) {
	d := &descriptor{path: path}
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

func (d *descriptor) stat() (status, error) {
	var st unix.Stat_t
	err := call("stat", d.path, func() error { return unix.Fstat(d.fd, &st) })
	return newStatus(&st), err
}

func (d *descriptor) ReadAt(p []byte, offset int64) (int, error) {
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

func (d *descriptor) close() { _ = unix.Close(d.fd) }

func call(op, path string, syscall func() error) error {
	for {
		if err := syscall(); err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
}

// descriptorBudget returns how many files a spout may keep open for one purpose.
func descriptorBudget() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return 4
	}
	return int(min(max(limit.Cur/16, 2), 256))
}

package directio

import (
	"cmp"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// writeDirect writes aligned data at an offset, or as much as the file system takes that way. The
// bytes between cachedFrom and the offset go to the disk first, so that a power cut leaves no hole.
func writeDirect(file descriptor, data []byte, offset, cachedFrom int64) (written int, err error) {
	fd := file.Fd()
	if cachedFrom < offset {
		err := unix.SyncFileRange(int(fd), cachedFrom, offset-cachedFrom, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
		if errors.Is(err, unix.ENOSYS) {
			return 0, nil
		} else if err != nil { // The kernel tells of a failed write only once, so a later sync would not.
			return 0, &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
	flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
	if err == nil {
		_, err = unix.FcntlInt(fd, unix.F_SETFL, flags|unix.O_DIRECT)
	}
	if err == nil {
		written, err = file.WriteAt(data, offset)
		_, restoreErr := unix.FcntlInt(fd, unix.F_SETFL, flags)
		err = cmp.Or(restoreErr, err)
	}
	if errors.Is(err, unix.EINVAL) { // no direct I/O, or none with this alignment
		err = nil
	}
	return written, err
}

func adviseHugePages(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_HUGEPAGE) } // A refusal does no harm.

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Location is the two names of a file.
type Location struct {
	Name string // as in the topology, so the same from any working folder
	Path string // as typed in the working folder
}

// Locate finds a name that is relative to a topology's folder.
func Locate(folder, name string) Location {
	if filepath.IsAbs(name) {
		return Location{Name: name, Path: name}
	}
	return Location{Name: name, Path: filepath.Join(folder, name)}
}

// IsAbsent reports whether err means that a path leads nowhere.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// IsFailure reports whether a system call failed for a reason that tells nothing about the file,
// such as a broken disk or too many open files.
func IsFailure(err error) bool {
	return errors.As(err, new(unix.Errno)) && !IsAbsent(err) && !errors.Is(err, fs.ErrPermission)
}

// ReadFolder is os.ReadDir.
func ReadFolder(path string) ([]fs.DirEntry, error) {
	if err := injected("readdir", path); err != nil {
		return nil, err
	}
	return os.ReadDir(path)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

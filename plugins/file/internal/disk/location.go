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

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

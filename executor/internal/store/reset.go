package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"tridentctl/executor/internal/store/vfs"
)

// Reset forgets everything stored, so that the next Open draws a new ID. A crash leaves
// the store either untouched or reset. It reads none of the data, so it works on a
// corrupt store, and it leaves other files in the folder alone.
func Reset(filesystem vfs.FS, dir string) error {
	d := folder{filesystem, dir}
	names, err := filesystem.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !slices.ContainsFunc(names, isStoreFile) {
		return nil
	}
	lock, err := d.lock()
	if err != nil {
		return err
	}
	if err := errors.Join(d.erase(), lock.Close()); err != nil {
		return fmt.Errorf("reset %s: %w", dir, err)
	}
	return nil
}

func isStoreFile(name string) bool {
	return name == lockName || name == manifestName || dataName.MatchString(name)
}

// erase keeps the lock file: removing it would let two processes lock different files.
func (d folder) erase() error {
	empty := newManifest()
	if err := d.writeManifest(empty); err != nil {
		// The disk may be full, which is a good reason to reset. Emptying the
		// manifest's list is the only safe first step, so say what else works.
		return fmt.Errorf("%w; deleting the folder has the same effect", err)
	}
	return d.removeUnlisted(empty)
}

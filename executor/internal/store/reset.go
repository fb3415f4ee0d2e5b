package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"tridentctl/executor/internal/store/vfs"
)

// Reset forgets everything stored, so that the next Open draws a new ID. A crash leaves
// the store either untouched or reset. It reads and writes no data, so it works on a
// corrupt store and on a full disk. It leaves other files in the folder alone.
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
// Removing the manifest is the step that takes effect.
func (d folder) erase() error {
	if err := d.writeFile(resetName, strings.NewReader("")); err != nil {
		return err
	}
	names, err := d.unlisted(manifest{})
	if err != nil {
		return err
	}
	data := slices.DeleteFunc(names, func(name string) bool { return name == resetName })
	for _, step := range [][]string{{manifestName}, data, {resetName}} {
		if err := d.fs.SyncDir(d.dir); err != nil {
			return err
		}
		if err := d.remove(step...); err != nil {
			return err
		}
	}
	return nil
}

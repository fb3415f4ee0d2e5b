package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

// Backup checks the store and copies it, as of its last commit, into the new or empty
// folder to. It works beside a live run. The copy has the same ID. Sorted files never
// change, so on the same disk the copy has links to them.
func Backup(fs vfs.FS, dir, to string) error {
	target := folder{fs, to}
	if err := target.checkEmpty(); err != nil {
		return err
	}
	v, err := folder{fs, dir}.openUnlocked(nil)
	if err != nil {
		return err
	}
	defer v.close()
	if err := v.verify(nil); err != nil {
		return err
	}
	if err := v.copyTo(target); err != nil {
		return fmt.Errorf("back up to %s: %w; the copy is unfinished, so delete it before trying again", to, err)
	}
	return nil
}

func (d folder) checkEmpty() error {
	names, err := d.fs.List(d.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("back up to %s: %w", d.dir, err)
	}
	if len(names) > 0 {
		return fmt.Errorf("back up to %s: the folder is not empty; name a new one", d.dir)
	}
	return nil
}

// copyTo writes the manifest last, and leaves an unfinished copy in place: files with
// no manifest refuse to open, whereas an emptied folder would open as a new store.
func (v *view) copyTo(target folder) error {
	if err := target.fs.MkdirAll(target.dir); err != nil {
		return err
	}
	m := v.manifest
	m.files = slices.Clone(m.files)
	for i, s := range v.sources {
		m.files[i].length = s.end
		if err := target.writeFile(s.name(), io.NewSectionReader(s.file, 0, s.end)); err != nil {
			return err
		}
	}
	for _, f := range v.files.files {
		if f.sorted == nil {
			continue
		}
		if err := target.linkOrCopy(f); err != nil {
			return err
		}
	}
	if err := target.fs.SyncDir(target.dir); err != nil {
		return err
	}
	return target.writeManifest(m)
}

// linkOrCopy copies a sorted file that is on another disk, or that a merge has just removed.
func (d folder) linkOrCopy(f *openFile) error {
	path := d.path(f.name())
	if d.fs.Link(f.path, path) != nil {
		return d.writeFile(f.name(), io.NewSectionReader(f.file, 0, f.length))
	}
	// After a reset, the name that was linked is another store's.
	file, err := d.fs.Open(path)
	if err != nil {
		return err
	}
	_, err = sstable.Open(file, path, sstable.Salt(f.salt), f.length, nil)
	return errors.Join(err, file.Close())
}

package store

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

// Replacement is new contents for a table: those that another store has under some name. That store
// must have folded its log and finished its merges. The zero value is no contents.
//
// A table that has been replaced has no merger until the store is next opened.
type Replacement struct {
	From  *Store
	Table string
}

func (r Replacement) files() []*openFile {
	if r.From == nil {
		return nil
	}
	r.From.mu.Lock()
	defer r.From.mu.Unlock()
	return r.From.tables.get(r.Table).files
}

// copyReplacements makes files of the new contents, which the manifest does not list yet.
func (s *Store) copyReplacements(c *compaction) (written []*openFile, err error) {
	c.replaced = map[string][]*openFile{}
	for name, r := range c.replacements {
		c.replaced[name] = nil
		for _, from := range r.files() {
			f, err := s.copySorted(from)
			if err != nil {
				s.discard(written...)
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			written, c.replaced[name] = append(written, f), append(c.replaced[name], f)
		}
	}
	return written, nil
}

// copySorted is writeSorted for a file of another store. The copy keeps the salt, on which its checksums depend.
func (s *Store) copySorted(from *openFile) (_ *openFile, err error) {
	f := &openFile{entry: from.entry}
	f.number = s.lastSorted.Add(1)
	f.path = s.folder.path(f.name())
	f.file, err = s.folder.fs.Create(f.path)
	if err != nil {
		return nil, err
	}
	err = writeSynced(steppedFile{File: f.file, abandon: &s.closing}, 0, io.NewSectionReader(from.file, 0, f.length))
	if err == nil {
		f.sorted, err = sstable.Open(f.file, f.path, sstable.Salt(f.salt), f.length, s.scratch.cache)
	}
	if err == nil {
		err = s.upload(f)
	}
	if err != nil {
		s.discard(f)
		return nil, err
	}
	return f, nil
}

// replace lists new tables with the given files.
func (e *edit) replace(replaced map[string][]*openFile) {
	e.replaced = map[string]*table{}
	for name, files := range replaced {
		t := &table{resolved: true}
		e.replaced[name], e.listed[name], e.files[t] = t, t, files
	}
}

// EachPart lends visit, in order, the parts that a Replacement has given a table which never has a merger.
func (s *Store) EachPart(name string, visit func(part []byte) error) error {
	s.mu.Lock()
	files, release := slices.Clone(s.tables.get(name).files), s.holdFiles()
	s.mu.Unlock()
	defer release()
	for _, f := range files {
		for _, run := range f.sorted.Runs {
			if err := run.Each(func(b sstable.Block) error { return visit(b.Data) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckExists fails with ErrNoStore if Open would create a store.
func CheckExists(fs vfs.FS, dir string) error {
	if _, err := (folder{fs, dir}).loadManifest(); errors.Is(err, ErrNoStore) {
		return err
	}
	return nil // Open reports any other failure.
}

package store

import (
	"maps"
	"slices"

	"tridentctl/executor/internal/store/sstable"
)

// edit is a change to the set of files.
type edit struct {
	manifest manifest
	logs     []*openFile
	listed   map[string]*table
	files    map[*table][]*openFile // of the tables whose files change
	folded   map[string]*sealedTable
	replaced map[string]*table // the new tables of a Checkpoint's Replacements
}

// changeFiles makes an edit durable, shows it to snapshots, and removes the files that it
// has left out. The names of new files must be durable.
func (s *Store) changeFiles(change func(*edit)) error {
	unlisted, previous, err := s.applyEdit(change)
	if err != nil {
		return err
	}
	defer previous.release()
	return s.folder.remove(unlisted...)
}

func (s *Store) applyEdit(change func(*edit)) (unlisted []string, previous *fileSet, err error) {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	if err := s.fail(nil); err != nil {
		return nil, nil, err
	}
	e := &edit{manifest: s.manifest, logs: s.logs, listed: s.listed, files: map[*table][]*openFile{}}
	change(e)
	candidates := s.manifest.entries()
	for t, files := range e.files {
		candidates = append(candidates, entriesOf(files)...)
		e.files[t] = t.withoutExpired(files)
	}
	e.listTables(s.lastSorted.Load())
	if err := s.setManifest(e.manifest); err != nil {
		return nil, nil, err
	}
	previous = s.show(e)
	s.startMerges()
	s.replication.wake.Raise()
	isListed := map[string]bool{}
	for _, kept := range e.manifest.entries() {
		isListed[kept.name()] = true
	}
	for _, old := range candidates {
		if !isListed[old.name()] {
			unlisted = append(unlisted, old.name())
		}
	}
	slices.Sort(unlisted)
	return slices.Compact(unlisted), previous, nil
}

// compact puts a snapshot and folded files in place of the sealed segments.
func (e *edit) compact(c *compaction, snapshot entry) {
	m := &e.manifest
	m.version, m.files = formatVersion, []entry{snapshot, m.last()}
	e.logs, e.listed, e.folded = slices.Clone(e.logs[len(e.logs)-1:]), map[string]*table{}, c.tables
	for name, t := range c.tables {
		files := slices.Clone(t.table.files)
		if t.merger != nil {
			files = slices.DeleteFunc(files, func(f *openFile) bool { return f.kind == partsFile })
		}
		if t.isRewritten() {
			files = nil
		}
		if t.file != nil {
			files = append(files, t.file)
		}
		e.listed[name], e.files[t.table] = t.table, files
	}
	e.replace(c.replaced)
}

func (e *edit) listTables(lastSorted uint64) {
	e.manifest.tables, e.manifest.lastSorted = map[string][]entry{}, lastSorted
	for name, t := range e.listed {
		files, isChanged := e.files[t]
		if !isChanged {
			files = t.files
		}
		if len(files) > 0 {
			e.manifest.tables[name] = entriesOf(files)
		}
	}
}

func entriesOf(files []*openFile) (entries []entry) {
	for _, f := range files {
		entries = append(entries, f.entry)
	}
	return entries
}

// show puts an edit into effect, and returns the set of files that the store held before.
func (s *Store) show(e *edit) (previous *fileSet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t, files := range e.files {
		t.files, t.runs = files, visibleRuns(files, t.shards())
	}
	for sealed := range maps.Values(e.folded) {
		t := sealed.table
		for shard, parts := range sealed.tail {
			t.tail[shard] = slices.Clone(t.tail[shard][len(parts):])
		}
		t.versions.Folded = sealed.version
		if sealed.file != nil {
			t.merges.added = t.merges.added.plus(sealed.file)
		}
		if sealed.isRewritten() {
			t.merger, t.merges = sealed.rewrite.Merger, mergeState{}
		}
	}
	maps.Copy(s.tables.latest, e.replaced)
	maps.Copy(s.tables.durable, e.replaced)
	for name, t := range s.listed {
		if e.listed[name] != t {
			t.files, t.runs, t.tail = nil, nil, nil // it has been emptied
		}
	}
	s.logs, s.listed, previous = e.logs, e.listed, s.files
	s.files = s.listedFiles()
	return previous
}

// withoutExpired leaves out the oldest files, as long as none of their runs holds anything.
func (t *table) withoutExpired(files []*openFile) []*openFile {
	if t.merger == nil {
		return files
	}
	live := map[*sstable.Run]bool{}
	for shard, runs := range visibleRuns(files, t.shards()) {
		if len(runs) == 0 {
			continue
		}
		for _, run := range runs[t.merger.Expired(shard, runs):] {
			live[run] = run.HasBlocks() || len(run.Note) > 0
		}
	}
	for len(files) > 0 && !files[0].merging && !slices.ContainsFunc(files[0].sorted.Runs, func(run *sstable.Run) bool { return live[run] }) {
		files = files[1:]
	}
	return files
}

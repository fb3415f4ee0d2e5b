package store

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/sstable"
)

// view is every file of one manifest, held open so that compaction cannot take it away.
type view struct {
	manifest manifest
	sources  []*source
	sorted   map[string][]*openFile // by table
	files    *fileSet
	parts    int64 // in the sources, once they are loaded
}

func (d folder) openView(m manifest, cache *sstable.Cache) (*view, error) {
	v := &view{manifest: m, sorted: map[string][]*openFile{}, files: newFileSet(nil)}
	if err := v.open(d, cache); err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (v *view) open(d folder, cache *sstable.Cache) error {
	for i, e := range v.manifest.files {
		f, size, err := v.openListed(d, e)
		if err != nil {
			return err
		}
		v.sources = append(v.sources, &source{openFile: f, size: size, growing: i == len(v.manifest.files)-1})
		if err := v.tail().checkFileHeader(); err != nil { // after a reset, the name is another store's
			return err
		}
	}
	for name, entries := range v.manifest.tables {
		for _, e := range entries {
			f, size, err := v.openListed(d, e)
			if err != nil {
				return err
			}
			f.sorted, err = sstable.Open(f.file, f.path, sstable.Salt(e.salt), e.length, cache)
			if err != nil {
				return err
			}
			if size > e.length {
				return corrupt.At(f.path, e.length, "the file goes on past its recorded end")
			}
			v.sorted[name] = append(v.sorted[name], f)
		}
	}
	return nil
}

func (v *view) openListed(d folder, e entry) (*openFile, int64, error) {
	path := d.path(e.name())
	file, size, err := d.openSized(e.name())
	if errors.Is(err, fs.ErrNotExist) {
		err = corrupt.At(path, corrupt.WholeFile, "the file is missing")
	}
	if err != nil {
		return nil, 0, err
	}
	f := &openFile{entry: e, file: file, path: path}
	v.files.add(f)
	return f, size, nil
}

// openUnlocked opens a view without the lock. A failure counts only if the manifest
// stood still meanwhile; otherwise it tries again.
func (d folder) openUnlocked(cache *sstable.Cache) (*view, error) {
	for {
		m, err := d.loadManifest()
		if err == nil && len(m.files) == 0 {
			return nil, d.noStore()
		}
		if err == nil {
			var v *view
			if v, err = d.openView(m, cache); err == nil {
				return v, nil
			}
		}
		if now, _ := d.readManifest(); bytes.Equal(now.encode(), m.encode()) {
			return nil, err
		}
	}
}

func (v *view) tail() *source { return v.sources[len(v.sources)-1] }

// load replays the records and indexes their parts. It returns the tables that the manifest
// lists, and all as they are now.
func (v *view) load(options Options) (listed map[string]*table, all *tables, err error) {
	all = newTables()
	for name, files := range v.sorted {
		all.latest[name] = &table{files: files, versions: Versions{1, 1, 1}, durableVersion: 1}
		all.latest[name].merges.added = amount{}.plus(files[1:]...)
	}
	listed, all.durable = maps.Clone(all.latest), maps.Clone(all.latest)
	resolve := func(name string) error { return all.get(name).resolve(name, options.Merger) }
	all.beforePart = resolve
	err = v.replayDurable(func(s *source, record Record) error {
		if options.Replay != nil {
			if err := options.Replay(record); err != nil {
				return err
			}
		}
		changes, err := all.route(record)
		if err == nil {
			locate(changes, record, s.openFile, s.end, nil)
			all.publish(changes)
			v.parts += int64(len(changes))
		}
		return err
	})
	all.beforePart = nil
	for name := range listed {
		if err == nil && all.latest[name] == listed[name] {
			err = resolve(name)
		}
	}
	if err == nil && options.Replayed != nil {
		err = options.Replayed(func(name string) bool { return !all.durable[name].isEmpty() })
	}
	return listed, all, err
}

// verify checks every byte. It gives the records to replay, unless that is nil.
func (v *view) verify(replay func(Record) error) error {
	err := v.replayDurable(func(_ *source, record Record) error {
		if replay == nil {
			return nil
		}
		return replay(record)
	})
	for _, f := range v.files.files {
		if err == nil && f.sorted != nil {
			err = f.sorted.Verify()
		}
	}
	return err
}

// replayDurable visits every record in order, and makes sure that what it saw is durable.
func (v *view) replayDurable(visit func(*source, Record) error) error {
	tail := v.tail()
	if err := tail.file.Sync(); err != nil {
		return err
	}
	var buffers [2][]byte
	for _, s := range v.sources {
		if err := s.replay(&buffers, func(record Record) error { return visit(s, record) }); err != nil {
			return err
		}
	}
	if tail.end <= tail.proven {
		return nil
	}
	// A new run may have replaced a torn tail with records since the first sync.
	return tail.file.Sync()
}

func (v *view) report() Report {
	r := Report{ID: v.manifest.idText(), TornBytes: v.tail().size - v.tail().end}
	for _, s := range v.sources {
		r.Records += s.records
		if s.kind == snapshotFile {
			r.SnapshotBytes = s.end - fileHeaderSize
		} else {
			r.Segments++
			r.LogBytes += s.end - fileHeaderSize
		}
	}
	for _, files := range v.sorted {
		r.SortedFiles, r.SortedBytes = r.SortedFiles+len(files), r.SortedBytes+sizeOf(files)
	}
	return r
}

func (v *view) close() { v.files.release() }

package store

import (
	"bytes"
	"errors"
	"io/fs"

	"tridentctl/executor/internal/store/corrupt"
)

// view is every file of one manifest, held open so that compaction cannot take it away.
type view struct {
	manifest manifest
	sources  []*source
}

func (d folder) openView(m manifest) (*view, error) {
	v := &view{manifest: m}
	for i, e := range m.files {
		path := d.path(e.name())
		file, size, err := d.openSized(e.name())
		if errors.Is(err, fs.ErrNotExist) {
			err = corrupt.At(path, corrupt.WholeFile, "the file is missing")
		}
		if err == nil {
			v.sources = append(v.sources, &source{entry: e, file: file, path: path, size: size, growing: i == len(m.files)-1})
			err = v.tail().checkFileHeader() // after a reset, the name is another store's
		}
		if err != nil {
			v.close()
			return nil, err
		}
	}
	return v, nil
}

// openUnlocked opens a view without the lock. A failure counts only if the manifest
// stood still meanwhile; otherwise it calls start and tries again.
func (d folder) openUnlocked(start func()) (*view, error) {
	for {
		if start != nil {
			start()
		}
		m, err := d.loadManifest()
		if err == nil && len(m.files) == 0 {
			return nil, d.noStore()
		}
		if err == nil {
			var v *view
			if v, err = d.openView(m); err == nil {
				return v, nil
			}
		}
		if now, _ := d.readManifest(); bytes.Equal(now.encode(), m.encode()) {
			return nil, err
		}
	}
}

func (v *view) tail() *source { return v.sources[len(v.sources)-1] }

// replay visits every record in order. A nil visit only checks them.
func (v *view) replay(visit func(Record) error) error {
	var buffers [2][]byte
	for _, s := range v.sources {
		if err := s.replay(&buffers, visit); err != nil {
			return err
		}
	}
	return nil
}

// replayDurable is replay for those who do not know what the log's writer has synced.
func (v *view) replayDurable(visit func(Record) error) error {
	tail := v.tail()
	if err := tail.file.Sync(); err != nil {
		return err
	}
	if err := v.replay(visit); err != nil {
		return err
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
	return r
}

func (v *view) close() {
	for _, s := range v.sources {
		_ = s.file.Close() // only read
	}
}

package folder

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"testing/fstest"
)

// simulatedDisk promises no more than POSIX does: a name is durable once its own folder is
// synced, and can be reached only if the names of the folders above it are too.
type simulatedDisk struct {
	mu           sync.Mutex
	now, durable fstest.MapFS
	// before is called ahead of each change, with the disk locked. An error fails the change.
	before func() error
}

func newDisk() *simulatedDisk { return &simulatedDisk{now: fstest.MapFS{}, durable: fstest.MapFS{}} }

// killed returns the disk as the next process finds it. What was not durable still is not.
func (d *simulatedDisk) killed() *simulatedDisk {
	return &simulatedDisk{now: maps.Clone(d.now), durable: maps.Clone(d.durable)}
}

// cut returns the disk after a power cut that loses a share of the changes that were not synced.
func (d *simulatedDisk) cut(random *rand.Rand, share float64) *simulatedDisk {
	after, all := newDisk(), maps.Clone(d.durable)
	maps.Copy(all, d.now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		file := d.now[name]
		if random.Float64() < share {
			file = d.durable[name]
		}
		if parent := path.Dir(name); file != nil && (parent == "." || after.now[parent] != nil) {
			after.now[name], after.durable[name] = file, file
		}
	}
	return after
}

func (d *simulatedDisk) change(step func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.before != nil {
		if err := d.before(); err != nil {
			return err
		}
	}
	return step()
}

func (d *simulatedDisk) view() fstest.MapFS {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.now)
}

func (d *simulatedDisk) Open(name string) (fs.File, error)          { return d.view().Open(name) }
func (d *simulatedDisk) ReadDir(name string) ([]fs.DirEntry, error) { return d.view().ReadDir(name) }
func (d *simulatedDisk) Stat(name string) (fs.FileInfo, error)      { return d.view().Stat(name) }

func (d *simulatedDisk) MkdirAll(folder string) error {
	return d.change(func() error {
		for ; folder != "." && d.now[folder] == nil; folder = path.Dir(folder) {
			d.now[folder] = &fstest.MapFile{Mode: fs.ModeDir}
		}
		return nil
	})
}

type simulatedFile struct {
	bytes.Buffer
	disk *simulatedDisk
	name string
}

func (d *simulatedDisk) Create(name string) (newFile, error) {
	f := &simulatedFile{disk: d, name: name}
	return f, f.hold(nil)
}

func (f *simulatedFile) hold(data []byte) error {
	return f.disk.change(func() error { f.disk.now[f.name] = &fstest.MapFile{Data: data}; return nil })
}

func (f *simulatedFile) Sync() error {
	if err := f.hold(f.Bytes()[:f.Len()/2]); err != nil {
		return err
	}
	return f.hold(f.Bytes())
}

func (*simulatedFile) Close() error { return nil }

func (d *simulatedDisk) Rename(from, to string) error {
	return d.change(func() error {
		d.now[to] = d.now[from]
		delete(d.now, from)
		return nil
	})
}

func (d *simulatedDisk) Remove(name string) error {
	return d.change(func() error { delete(d.now, name); return nil })
}

func (d *simulatedDisk) SyncDir(folder string) error {
	return d.change(func() error {
		if folder != "." && d.now[folder] == nil {
			return fs.ErrNotExist
		}
		maps.DeleteFunc(d.durable, func(name string, _ *fstest.MapFile) bool { return path.Dir(name) == folder })
		for name, file := range d.now {
			if path.Dir(name) == folder {
				d.durable[name] = file
			}
		}
		return nil
	})
}

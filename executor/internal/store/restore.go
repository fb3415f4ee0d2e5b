package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"tridentctl/executor/internal/store/vfs"
)

// Restorer makes a state folder equal to an image, and to later images of the same store.
// It holds the folder's lock. One goroutine uses it.
type Restorer struct {
	folder folder
	lock   io.Closer
	listed map[string]bool      // the keys of the files that the folder's manifest lists
	open   map[string]*restored // by name
}

// restored is a file that is being written. One that is not listed yet has a temporary name.
type restored struct {
	vfs.File
	key string
}

// NewRestorer takes the state folder dir, creating it if need be.
func NewRestorer(fs vfs.FS, dir string) (*Restorer, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	r := &Restorer{folder: folder{fs, dir}, listed: map[string]bool{}, open: map[string]*restored{}}
	var err error
	r.lock, err = r.folder.lock()
	return r, err
}

// Survey describes the store in a folder, whose log may end with a torn record. It takes no
// lock, and fails with ErrNoStore if there is none.
func Survey(fs vfs.FS, dir string) (Image, error) {
	v, err := folder{fs, dir}.openUnlocked(nil)
	if err != nil {
		return Image{}, err
	}
	defer v.close()
	return v.manifest.withLength(v.tail().size).image(nil), nil
}

// Survey is as the function of that name. The files that it finds need not be restored.
func (r *Restorer) Survey() (Image, error) {
	image, err := Survey(r.folder.fs, r.folder.dir)
	r.list(image)
	return image, err
}

func (r *Restorer) list(image Image) {
	clear(r.listed)
	for _, f := range image.Files {
		r.listed[f.Key] = true
	}
}

// Has reports whether the folder has some of a file.
func (r *Restorer) Has(f File) bool { return r.listed[f.Key] }

// IsWhole reports whether the folder has a file that is known to be the same. That cannot be
// told of a log segment, whose end two runs may have written differently.
func (r *Restorer) IsWhole(f File) bool { return r.Has(f) && f.entry.kind != logFile }

// Open returns the place for a file of an image, with whatever the folder has of it.
// The Restorer closes it.
func (r *Restorer) Open(f File) (_ vfs.File, err error) {
	name := f.entry.name()
	if other := r.open[name]; other != nil && other.key == f.Key {
		return other, nil
	}
	r.closeFile(name)
	file := &restored{key: f.Key}
	if r.listed[f.Key] {
		file.File, err = r.folder.fs.OpenWrite(r.folder.path(name))
	} else {
		file.File, err = r.folder.fs.Create(r.folder.path(name + tempSuffix))
	}
	if err != nil {
		return nil, err
	}
	r.open[name] = file
	return file, nil
}

func (r *Restorer) closeFile(name string) {
	if file := r.open[name]; file != nil {
		_ = file.Close() // synced, or not wanted
		delete(r.open, name)
	}
}

// Install makes an image, whose files have all been written, the folder's store. A crash
// may leave the folder unreadable until it is restored again.
func (r *Restorer) Install(image Image) error {
	m, err := decodeManifest(r.folder.path(manifestName), image.Manifest)
	if err != nil {
		return err
	}
	for _, f := range image.Files {
		if err := r.finishFile(f); err != nil {
			return err
		}
	}
	if err := r.folder.writeFile(manifestName+tempSuffix, bytes.NewReader(image.Manifest)); err != nil {
		return err
	}
	for _, f := range image.Files {
		if path := r.folder.path(f.entry.name()); !r.listed[f.Key] && err == nil {
			err = r.folder.fs.Rename(path+tempSuffix, path)
		}
	}
	if err == nil {
		err = r.folder.fs.SyncDir(r.folder.dir)
	}
	if err == nil {
		err = r.folder.publish(manifestName)
	}
	if err != nil {
		return err
	}
	r.list(image)
	r.closeFiles()
	return r.folder.removeUnlisted(m)
}

func (r *Restorer) finishFile(f File) error {
	if r.IsWhole(f) {
		return nil
	}
	file, err := r.Open(f)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(f.Length), file.Sync())
}

func (r *Restorer) closeFiles() {
	for name := range r.open {
		r.closeFile(name)
	}
}

// Erase leaves the folder with no store.
func (r *Restorer) Erase() error {
	clear(r.listed)
	r.closeFiles()
	return r.folder.erase()
}

// Close releases the folder.
func (r *Restorer) Close() error {
	r.closeFiles()
	return r.lock.Close()
}

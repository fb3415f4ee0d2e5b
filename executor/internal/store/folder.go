package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs"
)

const (
	lockName     = "store.lock"
	manifestName = "store.manifest"
	resetName    = "store.reset" // says that a missing manifest is no accident
	tempSuffix   = ".tmp"
)

// dataName matches segments, snapshots and sorted files. The folder may hold the user's files too.
var dataName = regexp.MustCompile(`^store-\d{12}\.(log|sorted|snapshot)(\.tmp)?$`)

// folder is a state folder on some filesystem.
type folder struct {
	fs  vfs.FS
	dir string
}

func (d folder) path(name string) string { return filepath.Join(d.dir, name) }

func (d folder) lock() (io.Closer, error) {
	lock, err := d.fs.Lock(d.path(lockName))
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("state folder %s is %w; wait for that run or stop it (a run with another --state-dir would start from nothing, and write to the same sinks)", d.dir, err)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the state folder: %w", err)
	}
	return lock, nil
}

// writeFile creates a file and syncs its content, but not its name.
func (d folder) writeFile(name string, content io.Reader) error {
	file, err := d.fs.Create(d.path(name))
	if err != nil {
		return err
	}
	return errors.Join(writeSynced(file, 0, content), file.Close())
}

func writeSynced(file vfs.File, offset int64, content io.Reader) error {
	if _, err := io.Copy(io.NewOffsetWriter(file, offset), content); err != nil {
		return err
	}
	return file.Sync()
}

// publish durably gives a synced temporary file its real name.
func (d folder) publish(name string) error {
	if err := d.fs.Rename(d.path(name+tempSuffix), d.path(name)); err != nil {
		return err
	}
	return d.fs.SyncDir(d.dir)
}

// unlisted returns the store's own files that m has no use for.
func (d folder) unlisted(m manifest) ([]string, error) {
	names, err := d.fs.List(d.dir)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, e := range m.entries() {
		listed[e.name()] = true
	}
	var found []string
	for _, name := range names {
		if name == manifestName+tempSuffix || name == resetName || dataName.MatchString(name) && !listed[name] {
			found = append(found, name)
		}
	}
	return found, nil
}

func (d folder) removeUnlisted(m manifest) error {
	names, err := d.unlisted(m)
	if err != nil {
		return err
	}
	return d.remove(names...)
}

func (d folder) remove(names ...string) error {
	for _, name := range names {
		if err := d.fs.Remove(d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// loadManifest reads the manifest and checks that no data lies outside it.
// It fails with ErrNoStore if the folder holds neither manifest nor data, or was being reset.
func (d folder) loadManifest() (manifest, error) {
	m, err := d.readManifest()
	if errors.Is(err, fs.ErrNotExist) {
		return m, d.explainNoManifest()
	}
	if err != nil || len(m.files) == 0 {
		return m, err
	}
	return m, d.checkNoLaterLog(m)
}

func (d folder) noStore() error { return fmt.Errorf("%w in %s", ErrNoStore, d.dir) }

func (d folder) explainNoManifest() error {
	names, err := d.fs.List(d.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(names, dataName.MatchString) && !slices.Contains(names, resetName) {
		return corrupt.At(d.path(manifestName), corrupt.WholeFile, "the file is missing, as in an unfinished backup or copy")
	}
	return d.noStore()
}

// checkNoLaterLog keeps a stale manifest from turning commits into leftovers.
// A segment gets no record until a durable manifest lists it.
func (d folder) checkNoLaterLog(m manifest) error {
	names, err := d.unlisted(m)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, ".log") || name < m.last().name() {
			continue
		}
		file, size, err := d.openSized(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		_ = file.Close() // only read
		if size > fileHeaderSize {
			return corrupt.At(d.path(manifestName), corrupt.WholeFile, "the manifest is older than "+name)
		}
	}
	return nil
}

func (d folder) openSized(name string) (vfs.File, int64, error) {
	file, err := d.fs.Open(d.path(name))
	if err != nil {
		return nil, 0, err
	}
	size, err := file.Size()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}

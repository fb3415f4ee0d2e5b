package replica

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

const (
	linkName     = "store.replica"
	maxLinkBytes = 64 << 10
)

// link is a file in a state folder that says how the folder stands to its replica.
type link struct {
	URL     string `json:"url"` // for messages
	Replica string `json:"replica"`
	// Folder is random. A run has its folder's lock, so a lease in this name and path is a dead run's.
	Folder string `json:"folder"`
	// The store here goes on from what the replica had from epoch Base, under the lease of Epoch.
	Base  uint64 `json:"base"`
	Epoch uint64 `json:"epoch"`
	// Detached is where the log ended when a run first went on without the replica.
	Detached *store.Position `json:"detached,omitempty"`
}

// readLink returns an empty link if the folder has none.
func readLink(filesystem vfs.FS, dir string) (l link, err error) {
	var data bytes.Buffer
	path := filepath.Join(dir, linkName)
	err = folder{fs: filesystem}.copyFile(path, maxLinkBytes, &data)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	if err := json.Unmarshal(data.Bytes(), &l); err != nil {
		return l, fmt.Errorf("%s is damaged (%w); move the state folder away, and a run with --replica restores it", path, err)
	}
	return l, nil
}

func (l link) write(filesystem vfs.FS, dir string) error {
	data, _ := json.Marshal(l) // It has no value that can fail.
	draft := linkName + ".tmp"
	if err := (folder{fs: filesystem}).write(dir, draft, bytes.NewReader(data)); err != nil {
		return err
	}
	if err := filesystem.Rename(filepath.Join(dir, draft), filepath.Join(dir, linkName)); err != nil {
		return err
	}
	return filesystem.SyncDir(dir)
}

// URLOf returns the replica that the last run in a state folder kept up, or "".
func URLOf(filesystem vfs.FS, dir string) (string, error) {
	l, err := readLink(filesystem, dir)
	if l.Detached != nil {
		return "", err
	}
	return l.URL, err
}

// Detach comes before a store is opened without its replica, and returns the URL of that,
// if it was still kept up. From then on the folder may have commits that are in no other
// place, so it is never restored over.
func Detach(filesystem vfs.FS, dir string) (url string, err error) {
	l, err := readLink(filesystem, dir)
	if err != nil || l.Replica == "" || l.Detached != nil {
		return "", err
	}
	restorer, err := store.NewRestorer(filesystem, dir)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, restorer.Close()) }()
	local, err := restorer.Survey()
	if err != nil && !errors.Is(err, store.ErrNoStore) {
		return "", err
	}
	l.Detached = new(local.End())
	return l.URL, l.write(filesystem, dir)
}

// localStore is what a state folder held when it was looked at.
type localStore struct {
	dir   string
	link  link
	image store.Image
	err   error // why it cannot be read, which may be store.ErrNoStore
}

// isCurrent reports whether the folder has all that the replica has. If not, it is to be
// restored. It fails if that would lose commits whose output may have been delivered.
func (s localStore) isCurrent(h *head) (bool, error) {
	isLinked := s.link.Replica == h.Replica
	isAttached := isLinked && s.link.Detached == nil
	switch {
	case errors.Is(s.err, store.ErrNoStore):
		return h.WrittenIn == 0, nil
	case s.err != nil && isAttached && h.WrittenIn > 0:
		return false, nil
	case s.err != nil || h.WrittenIn == 0:
		return true, s.err
	case !isLinked:
		return false, s.refuse("the folder was not written with this replica")
	case h.WrittenIn < s.link.Base:
		return false, s.refuse("the replica is older than the folder, as when it comes from a backup")
	}
	replicated, err := h.image()
	if err != nil {
		return false, err
	}
	if h.WrittenIn <= s.link.Epoch && h.Manifest != nil && replicated.ID != s.image.ID {
		return false, s.refuse("the folder holds another store than it did, as after a `state reset` without --replica")
	}
	end := s.image.End()
	if !isAttached {
		end = *s.link.Detached
	}
	if h.WrittenIn <= s.link.Epoch && end.Compare(replicated.End()) >= 0 {
		return true, nil
	}
	if !isAttached {
		return false, s.refuse("each has commits that the other lacks, since the folder was used without --replica")
	}
	return false, nil
}

func (s localStore) refuse(cause string) error {
	return fmt.Errorf("it and the state folder %s do not belong together: %s. Either:\n"+
		"  - to go on from the replica, move the state folder away\n"+
		"  - to go on from the state folder, give --replica a new, empty place", s.dir, cause)
}

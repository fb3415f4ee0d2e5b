package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// DefaultLease is how long a run may be silent before another takes over.
const DefaultLease = 10 * time.Second

// longestPoll is the most time between two looks at a head while its lease is held.
const longestPoll = 250 * time.Millisecond

// Config says which replica a run keeps up.
type Config struct {
	FS       vfs.FS
	StateDir string
	URL      string
	Lease    time.Duration // 0 for DefaultLease
	// Standby follows a run that holds the lease, instead of being refused.
	Standby    bool
	Supervisor *supervise.Supervisor

	lastPatience time.Duration // 0 for the constant
}

// joining is a run on its way to the lease.
type joining struct {
	Config
	objects  objects
	restorer *store.Restorer
	download *download
	local    localStore
	folder   string // as in a lease
}

// Join takes the lease, and leaves the state folder with all that the replica has. The caller
// then opens the store with the Writer as its replica.
func Join(ctx context.Context, config Config) (_ *Writer, err error) {
	j := &joining{Config: config, local: localStore{dir: config.StateDir}}
	j.Lease = cmp.Or(j.Lease, DefaultLease)
	j.objects, err = connect(ctx, j.FS, j.URL)
	if err != nil {
		return nil, describe(j.URL, err)
	}
	j.restorer, err = store.NewRestorer(j.FS, j.StateDir)
	if err != nil {
		return nil, err
	}
	defer j.restorer.Close() //nolint:errcheck // what it wrote is synced
	j.download = newDownload(j.objects, j.restorer)
	j.local.image, j.local.err = j.restorer.Survey()
	j.local.link, err = readLink(j.FS, j.StateDir)
	if err != nil {
		return nil, err
	}
	j.local.link.Folder = cmp.Or(j.local.link.Folder, rand.Text())
	path, err := filepath.Abs(j.StateDir)
	if err != nil {
		return nil, err
	}
	j.folder = j.local.link.Folder + " " + path // A copy of the folder has the same id, and another lock.
	w, err := j.takeLease(ctx)
	if err != nil {
		return nil, describe(j.URL, err)
	}
	defer context.AfterFunc(ctx, w.StopRetrying)()
	if err := j.catchUp(ctx, w); err != nil {
		w.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return w, nil
}

// takeLease waits until nobody holds the lease, and takes it.
func (j *joining) takeLease(ctx context.Context) (*Writer, error) {
	seen := new(head)
	var expires time.Time
	for {
		h, wasOutOfReach, err := j.look(ctx, seen)
		if err != nil {
			return nil, err
		}
		isHeld := h.Lease != nil && h.Lease.Folder != j.folder
		switch {
		case !isHeld:
		case seen.version == "":
			// Only here is the holder's clock trusted. If it is wrong, fencing still keeps the result right.
			expires = time.Now().Add(min(j.silence(h), time.Until(h.Lease.Renewed)+j.silence(h)))
			j.announce(h, expires)
		case h.version != seen.version && !j.Standby:
			return nil, fmt.Errorf("%s holds its lease; stop that run, or add --standby to take over when it stops", h.Lease.Holder)
		case h.version != seen.version || wasOutOfReach: // The holder may have been cut off too.
			expires = time.Now().Add(j.silence(h))
		}
		seen = h
		if !isHeld || !time.Now().Before(expires) {
			w, err := j.claim(ctx, h)
			if !errors.Is(err, errHeadChanged) {
				return w, err
			}
		} else if err := j.follow(ctx, h); err != nil {
			return nil, err
		}
		select {
		case <-time.After(min(j.Lease/10, longestPoll)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// look reads the head, and refuses one that does not go with the folder.
func (j *joining) look(ctx context.Context, seen *head) (h *head, wasOutOfReach bool, err error) {
	attempts := 0
	err = j.retry(ctx, func() (err error) {
		attempts++
		h, err = readHeadAfter(ctx, j.objects, seen)
		return err
	})
	switch {
	case err != nil:
	case h.version == "" && j.local.link.URL == j.URL && j.local.link.Detached == nil:
		// Another run may be writing to the real one, and a new one would not keep it out.
		err = fmt.Errorf("the state folder had a replica here, which is gone, as when its file system is not mounted. Either:\n"+
			"  - put it back\n"+
			"  - if it is lost for good and no other run has taken over, delete %s to make a new one", filepath.Join(j.StateDir, linkName))
	default:
		_, err = j.local.isCurrent(h)
	}
	return h, attempts > 1, err
}

func (c Config) retry(ctx context.Context, try func() error) error {
	return c.Supervisor.Retry(ctx, "replica "+c.URL, try)
}

// silence is how long a head must stay the same for its lease to be over. A standby may have
// a shorter lease than the holder, but always waits for two of the holder's renewals.
func (j *joining) silence(h *head) time.Duration {
	if j.Standby {
		return max(j.Lease, 2*h.Lease.Duration/renewalsPerLease)
	}
	return h.Lease.Duration
}

func (j *joining) announce(h *head, expires time.Time) {
	if j.Standby {
		j.Supervisor.Log.Info(fmt.Sprintf("standing by for %s, until it stops or has been silent for %v", h.Lease.Holder, j.silence(h)))
	} else if wait := time.Until(expires); wait > 0 {
		j.Supervisor.Log.Info(fmt.Sprintf("%s has the lease of the replica; waiting up to %v to see whether it is still running",
			h.Lease.Holder, wait.Round(100*time.Millisecond)))
	}
}

// follow keeps a standby's folder close to the replica.
func (j *joining) follow(ctx context.Context, h *head) error {
	if !j.Standby {
		return nil
	}
	return j.restore(ctx, h)
}

// restore brings the folder up to a head, or a later one, unless it is current.
func (j *joining) restore(ctx context.Context, h *head) error {
	isCurrent, err := j.local.isCurrent(h)
	if isCurrent || err != nil {
		return err
	}
	// Until the folder is whole, its link vouches for no epoch.
	if behind := (link{URL: j.URL, Replica: h.Replica, Folder: j.local.link.Folder}); j.local.link != behind {
		if err := behind.write(j.FS, j.StateDir); err != nil {
			return err
		}
		j.local.link = behind
	}
	return j.retry(ctx, func() error {
		_, err := j.download.reachLatest(ctx, h)
		return err
	})
}

// claim writes this run's lease over a head.
func (j *joining) claim(ctx context.Context, h *head) (*Writer, error) {
	host, _ := os.Hostname() // It is only for messages.
	claimed := *h
	claimed.Format, claimed.Replica, claimed.Epoch = formatVersion, cmp.Or(h.Replica, rand.Text()), h.Epoch+1
	claimed.Lease = &lease{Folder: j.folder, Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Duration: j.Lease}
	claimed.stamp()
	w := newWriter(j.Config, j.objects)
	if err := w.start(ctx, claimed); err != nil {
		return nil, err
	}
	if h.Lease != nil && h.Lease.Folder != j.folder {
		j.Supervisor.Log.Warn(fmt.Sprintf("took over from %s, which had gone silent", h.Lease.Holder))
	}
	return w, nil
}

// catchUp restores the folder if it is behind, and links it to the lease.
func (j *joining) catchUp(ctx context.Context, w *Writer) error {
	h := w.current()
	if err := j.checkLog(&h); err != nil {
		return describe(j.URL, err)
	}
	if j.local.err != nil && h.Manifest != nil && !j.Standby {
		j.Supervisor.Log.Info("restoring the state folder from " + j.URL)
	} else if h.WrittenIn == 0 && j.local.link.URL == j.URL && j.local.link.Replica != h.Replica {
		j.Supervisor.Log.Warn("the replica that this state folder had at " + j.URL + " is gone, so a new one is made there")
	}
	if err := j.restore(ctx, &h); err != nil {
		return describe(j.URL, err)
	}
	return link{URL: j.URL, Replica: h.Replica, Folder: j.local.link.Folder, Base: h.WrittenIn, Epoch: h.Epoch}.write(j.FS, j.StateDir)
}

// checkLog counts a folder as unreadable if it seems current, but its log is not the replica's. The
// store would take damage in the last commits for a write that a crash cut short, and drop them.
func (j *joining) checkLog(h *head) error {
	if isCurrent, err := j.local.isCurrent(h); !isCurrent || err != nil {
		return err
	}
	isSame, err := j.download.hasSameLog(h)
	if err == nil && !isSame {
		j.local.err = j.local.refuse("the folder's log is damaged, or is from a backup")
	}
	return err
}

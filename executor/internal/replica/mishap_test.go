package replica

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// countRetries must come before the run is opened.
func (r *run) countRetries(ctx context.Context) *atomic.Int64 {
	retries := new(atomic.Int64)
	r.Supervisor = supervise.New(ctx, r.Supervisor.Log, r.Supervisor.Backoff, func(string, error) { retries.Add(1) })
	return retries
}

func TestAStandbyWaitsForAReplicaThatIsUnmounted(t *testing.T) {
	s := folderSite(t)
	s.lease = time.Hour
	first, standby := s.start("a"), s.newRun("b")
	must(t, first.commit("one"))
	standby.Standby = true
	retries, opened := standby.countRetries(t.Context()), make(chan error, 1)
	go func() { opened <- standby.open(t.Context()) }()
	await(t, "the standby's copy", func() bool {
		_, err := store.Survey(vfs.OS{}, standby.StateDir)
		return err == nil
	})
	must(t, os.Rename(s.url, s.url+"-away"))
	await(t, "a retry", func() bool { return retries.Load() > 0 || len(opened) > 0 })
	if len(opened) > 0 {
		t.Fatalf("the standby started beside the active run, with %v: %v", standby.names, <-opened)
	}
	must(t, errors.Join(os.Rename(s.url+"-away", s.url), first.close(), <-opened))
	standby.expect(t, "one")
}

func TestARunDoesNotStartWithoutTheReplicaThatItsFolderHad(t *testing.T) {
	s := folderSite(t)
	first := s.start("a")
	must(t, errors.Join(first.commit("one"), first.close(), os.Rename(s.url, s.url+"-away")))
	expectError(t, s.newRun("a").open(t.Context()), "not mounted")

	must(t, os.Remove(filepath.Join(first.StateDir, linkName)))
	must(t, s.start("a").close())
	s.start("b").expect(t, "one")
}

// watchedFS calls a function before it opens a piece.
type watchedFS struct {
	vfs.FS
	beforePiece func()
}

func (w watchedFS) Open(path string) (vfs.File, error) {
	if filepath.Base(filepath.Dir(path)) == piecesFolder {
		w.beforePiece()
	}
	return w.FS.Open(path)
}

func TestAReplicaThatIsUnmountedDuringARestoreIsNotTakenForEmpty(t *testing.T) {
	s := folderSite(t)
	s.lease = time.Hour
	first, second := s.start("a"), s.newRun("b")
	must(t, errors.Join(first.commit("one"), first.close()))
	second.FS = watchedFS{second.FS, sync.OnceFunc(func() { _ = os.Rename(s.url, s.url+"-away") })}
	retries, opened := second.countRetries(t.Context()), make(chan error)
	go func() { opened <- second.open(t.Context()) }()
	await(t, "a retry", func() bool { return retries.Load() > 0 })
	must(t, errors.Join(os.Rename(s.url+"-away", s.url), <-opened))
	second.expect(t, "one")
}

// The store alone would take the damage for a write that a crash cut short, and drop the commit.
func TestALastCommitThatIsDamagedInTheFolderIsRestored(t *testing.T) {
	s := folderSite(t)
	first := s.start("a")
	must(t, first.commit("one", "two"))
	first.kill()
	path := filepath.Join(first.StateDir, "store-000000000001.log")
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)-1] ^= 1
	must(t, os.WriteFile(path, data, 0o644))

	second := s.start("a")
	second.expect(t, "one", "two")
	must(t, errors.Join(second.commit("three"), second.close()))
	s.start("b").expect(t, "one", "two", "three")
}

func TestAnotherStoreInTheSameFolderIsRefused(t *testing.T) {
	s := folderSite(t)
	first, alone := s.start("a"), s.newRun("a")
	must(t, errors.Join(first.commit("one"), first.close()))
	_, err := Detach(first.FS, first.StateDir)
	alone.URL = ""
	must(t, errors.Join(err, store.Reset(first.FS, first.StateDir), alone.open(t.Context()), alone.commit("other"), alone.close()))
	expectError(t, s.newRun("a").open(t.Context()), "the folder holds another store")
}

func TestARunInACopyOfTheActiveFolderIsASecondRun(t *testing.T) {
	s := folderSite(t)
	s.lease = time.Hour
	first, second := s.start("a"), s.newRun("b")
	must(t, os.CopyFS(second.StateDir, os.DirFS(first.StateDir)))
	opened := make(chan error, 1)
	go func() { opened <- second.open(t.Context()) }()
	await(t, "the second run's end", func() bool { return first.commit("more") != nil || len(opened) > 0 })
	expectError(t, <-opened, "holds its lease")
}

func TestAServerThatLacksOneOfTheConditionsIsRefused(t *testing.T) {
	for _, header := range []string{"If-Match", "If-None-Match"} {
		s := bucketSite(t)
		s.service.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Del(header)
			return false
		})
		expectError(t, s.newRun("a").open(t.Context()), "ignores conditional writes")
	}
}

func TestABucketThatMayNotBeListedIsExplained(t *testing.T) {
	s := bucketSite(t)
	s.service.SetFault(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	expectError(t, s.newRun("a").open(t.Context()), "s3:ListBucket")
}

func TestOutputGoesOnWhenEveryRenewalIsSlow(t *testing.T) {
	s := bucketSite(t)
	r := s.start("a")
	var renewals atomic.Int64
	s.service.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, headName) {
			time.Sleep(s.lease)
			renewals.Add(1)
		}
		return false
	})
	await(t, "a slow renewal", func() bool { return renewals.Load() > 1 })
	confirmed := make(chan error, 1)
	go func() { confirmed <- r.store.Confirm() }()
	await(t, "the confirmation", func() bool { return len(confirmed) > 0 || renewals.Load() > 50 })
	if len(confirmed) == 0 {
		t.Fatal("the lease was renewed again and again, and never confirmed")
	}
	must(t, <-confirmed)
}

func TestARunThatIsStoppingGivesUpOnAServerThatNeverAnswers(t *testing.T) {
	s := bucketSite(t)
	r := s.newRun("a")
	r.lastPatience = time.Millisecond
	must(t, r.open(t.Context()))
	s.service.SetFault(func(http.ResponseWriter, *http.Request) bool {
		<-t.Context().Done()
		return true
	})
	committed := make(chan error)
	go func() { committed <- r.commit("one") }()
	await(t, "a renewal", func() bool { return !r.writer.Load().WaitingSince().IsZero() })
	r.writer.Load().StopRetrying()
	expectError(t, <-committed, "it is out of reach (it does not answer)")
	expectError(t, r.close(), "out of reach")
}

package store

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// moment is the disk just before an operation, and what had been promised by then.
type moment struct {
	name    string
	disk    *simfs.FS
	promise promise
}

// moments runs work, and returns the moment before each change to the disk and the one after the last.
func moments(disk *simfs.FS, c *client, hook simfs.Hook, work func(*simfs.FS) error) ([]moment, error) {
	var mu sync.Mutex
	var all []moment
	take := func(name string) {
		mu.Lock()
		defer mu.Unlock()
		before, copied := c.promise(), disk.Kill()
		if after := c.promise().appended; strings.HasPrefix(string(after), string(before.appended)) {
			before.appended = after
		}
		all = append(all, moment{name, copied, before})
	}
	err := work(c.hooked(disk, func(op simfs.Op) error {
		if op.Changes() {
			take(op.String())
		}
		return hook(op)
	}))
	take("the end")
	return all, err
}

func pass(simfs.Op) error { return nil }

// endings calls check with what a kill and several power cuts would leave of the moment.
func (m moment) endings(seed, cuts int, check func(*simfs.FS, promise) error) error {
	if err := check(m.disk.Kill(), m.promise); err != nil {
		return fmt.Errorf("a kill at %s: %w", m.name, err)
	}
	for _, loss := range simfs.Losses(seed, cuts) {
		if err := check(m.disk.Crash(loss), m.promise.afterCut()); err != nil {
			return fmt.Errorf("%v at %s: %w", loss, m.name, err)
		}
	}
	return nil
}

func allRecover(all []moment, cuts int, check func(*simfs.FS, promise) error) error {
	for i, m := range all {
		if err := m.endings(i, cuts, check); err != nil {
			return err
		}
	}
	return nil
}

func lifeMoments(t *testing.T, hook simfs.Hook) []moment {
	c := &client{}
	all, err := moments(simfs.New(), c, hook, func(fs *simfs.FS) error { return c.live(fs) })
	must(t, err)
	return all
}

// recoversThroughCrashes is recovers with a second crash at every operation of the recovery.
func recoversThroughCrashes(hook simfs.Hook) func(*simfs.FS, promise) error {
	seed := 0
	return func(disk *simfs.FS, p promise) error {
		c := &client{letter: 'y', promised: p}
		all, err := moments(disk, c, hook, func(fs *simfs.FS) error { return c.run(fs, "1") })
		for _, m := range all {
			if seed++; err == nil {
				err = m.endings(seed, 1, isReadable)
			}
		}
		return err
	}
}

// isReadable is a quicker check than recovers.
func isReadable(disk *simfs.FS, p promise) error {
	got, err := readHistory(disk, dir)
	if err != nil && !errors.Is(err, ErrNoStore) {
		return err
	}
	return p.check(got)
}

func TestCrashAtEveryOperation(t *testing.T) {
	t.Parallel()
	all := lifeMoments(t, pass)
	if len(all) < 150 {
		t.Fatalf("only %d moments", len(all))
	}
	must(t, allRecover(all, 9, recovers))
}

func TestCrashAtEveryOperationOfEveryRecovery(t *testing.T) {
	t.Parallel()
	must(t, allRecover(lifeMoments(t, pass), 1, recoversThroughCrashes(pass)))
}

// Each sync that the promises rest on is left out in turn, and the checks must notice.
func TestChecksFailWithoutASync(t *testing.T) {
	t.Parallel()
	for name, pattern := range map[string]string{
		"of a commit":               `write \S+\.log, sync \S+\.log$`,
		"of a new segment":          `create \S+\.log, write \S+, sync \S+$`,
		"of a new segment's name":   `sync \S+\.log, syncdir \S+$`,
		"of a snapshot":             `sync \S+\.snapshot\.tmp$`,
		"of a snapshot's name":      `rename \S+\.snapshot\.tmp, syncdir \S+$`,
		"of the manifest":           `sync \S+manifest\.tmp$`,
		"of the manifest's name":    `rename \S+manifest\.tmp, syncdir \S+$`,
		"of the folder at recovery": `lock \S+, syncdir \S+$`,
	} {
		t.Run(name, func(t *testing.T) {
			err := allRecover(lifeMoments(t, skipping(pattern)), 9, recovers)
			if err == nil {
				err = allRecover(lifeMoments(t, pass), 0, recoversThroughCrashes(skipping(pattern)))
			}
			if err == nil {
				t.Error("no crash showed the difference")
			}
		})
	}
}

// skipping leaves out an operation when it and the two changes before it match pattern.
func skipping(pattern string) simfs.Hook {
	var mu sync.Mutex
	recent, matcher := make([]string, 3), regexp.MustCompile(pattern)
	return func(op simfs.Op) error {
		if !op.Changes() {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		recent = append(recent[1:], fmt.Sprint(op.Kind, " ", op.Path))
		if matcher.MatchString(strings.Join(recent, ", ")) {
			return simfs.ErrSkip
		}
		return nil
	}
}

// failEach calls try with a hook that fails the first operation, then the second, and so on
// until there are no more. With lasting set, all later operations fail too.
func failEach(t *testing.T, lasting bool, try func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error) {
	t.Helper()
	for index := 0; ; index++ {
		var failed atomic.Pointer[simfs.Op]
		err := try(func(op simfs.Op) error {
			if op.Index == index || lasting && op.Index > index {
				failed.CompareAndSwap(nil, &op)
				return syscall.EIO
			}
			return nil
		}, &failed)
		if err != nil {
			t.Fatalf("failing %v: %v", failed.Load(), err)
		}
		if failed.Load() == nil {
			return
		}
	}
}

// reported checks that a failure came back with its cause, and that nothing was left open.
func reported(disk *simfs.FS, failed *simfs.Op, err error) error {
	switch {
	case disk.Handles() > 0:
		return fmt.Errorf("%d files are still open", disk.Handles())
	case failed == nil:
		return err
	case err == nil && failed.Kind == simfs.Remove && (strings.HasSuffix(failed.Path, ".snapshot.tmp") || strings.HasSuffix(failed.Path, ".sorted")):
		return nil // of an abandoned compaction; the next run removes it
	case err == nil && failed.Kind == simfs.Link:
		return nil // the file was copied instead
	case err == nil && !failed.Changes() && strings.HasSuffix(failed.Path, manifestName):
		return nil // a reader could not tell the failure from a new manifest, and started again
	case !errors.Is(err, syscall.EIO):
		return errors.Join(errors.New("the cause was not reported"), err)
	}
	return nil
}

func TestFailureAtEveryOperation(t *testing.T) {
	t.Parallel()
	for _, lasting := range []bool{false, true} {
		failEach(t, lasting, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
			disk, c := simfs.New(), &client{}
			err := c.live(c.hooked(disk, hook))
			return errors.Join(reported(disk, failed.Load(), err), moment{"the end", disk, c.promise()}.endings(0, 1, recovers))
		})
	}
}

func TestCrashAndFailureInsideLargeRecords(t *testing.T) {
	t.Parallel()
	c := &client{letter: large}
	all, err := moments(simfs.New(), c, pass, func(fs *simfs.FS) error { return c.run(fs, "1u2") })
	must(t, errors.Join(err, allRecover(all, 3, recovers)))
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk, c := simfs.New(), &client{letter: large}
		err := c.run(disk.With(hook), "1u2")
		return errors.Join(reported(disk, failed.Load(), err), moment{"the end", disk, c.promise()}.endings(0, 1, recovers))
	})
}

// untidy returns a killed run's disk with a snapshot, records that nothing proves synced,
// a torn tail and litter.
func untidy(t *testing.T) (*simfs.FS, promise) {
	disk := simfs.New()
	c := started(t, disk, "2c12")
	name := c.store.manifest.last().name()
	torn := withFile(t, disk, name, append(readFile(t, disk, name), "half a record"...))
	return withFile(t, torn, "store-000000000003.snapshot.tmp", nil), c.promise()
}

func TestFailureAtEveryOperationOfRecovery(t *testing.T) {
	t.Parallel()
	before, p := untidy(t)
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk, c := before.Kill(), &client{letter: 'y', promised: p}
		err := c.run(disk.With(hook), "1")
		return errors.Join(reported(disk, failed.Load(), err), moment{"the end", disk, c.promise()}.endings(0, 6, recovers))
	})
}

func TestFailedSyncIsNeverRetried(t *testing.T) {
	var failing atomic.Bool
	var after atomic.Int64
	c := started(t, simfs.New().With(func(op simfs.Op) error {
		if failing.Load() && (op.Kind == simfs.Sync || after.Load() > 0) && after.Add(1) == 1 {
			return syscall.EIO
		}
		return nil
	}), "1")
	failing.Store(true)
	const want = "cannot store state in state: sync state/store-000000000001.log: input/output error;"
	first := c.follow("1")
	for i, err := range []error{first, c.follow("1"), c.follow("u"), c.follow("r"), c.follow("c"), c.close(), c.close()} {
		if !errors.Is(first, err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	if n := after.Load() - 1; n != 0 {
		t.Errorf("%d operations followed the failure", n)
	}
}

func TestDiskFillsAtEverySize(t *testing.T) {
	t.Parallel()
	for free := int64(0); ; free += 7 {
		disk, c := simfs.New(), &client{}
		disk.SetFree(free)
		err := c.live(c.hooked(disk, pass))
		if err == nil {
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("with %d bytes: %v", free, err)
		}
		must(t, isReadable(disk, c.promise()))
		must(t, moment{fmt.Sprint(free, " bytes"), disk, c.promise()}.endings(int(free), 1, recovers))
	}
}

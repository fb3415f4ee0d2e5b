package store

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// allOrNothing checks that the store is either as it was, or empty and with a new ID.
func allOrNothing(t *testing.T, before *simfs.FS, p promise) func(*simfs.FS, promise) error {
	old, err := Verify(before, dir, nil)
	must(t, err)
	return func(disk *simfs.FS, _ promise) error {
		now, err := Verify(disk, dir, nil)
		if err == nil && now.ID == old.ID {
			return recovers(disk, p)
		}
		if err := recovers(disk, promise{}); err != nil {
			return err
		}
		if now, err = Verify(disk, dir, nil); now.ID == old.ID {
			return errors.New("the ID outlived the reset")
		}
		return err
	}
}

func TestCrashAtEveryOperationOfResetAndTheNextRun(t *testing.T) {
	disk, p := untidy(t)
	must(t, disk.SyncDir(dir))
	check := allOrNothing(t, disk, p)
	all, err := moments(disk, &client{}, pass, func(fs *simfs.FS) error { return Reset(fs, dir) })
	must(t, err)
	must(t, allRecover(all, 30, check))

	c := &client{letter: 'b'}
	all, err = moments(disk, c, pass, func(fs *simfs.FS) error { return c.run(fs, "1") })
	must(t, err)
	must(t, allRecover(all, 30, recovers))
}

func TestFailureAtEveryOperationOfReset(t *testing.T) {
	before, p := untidy(t)
	check := allOrNothing(t, before, p)
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk := before.Kill()
		err := Reset(disk.With(hook), dir)
		if err = errors.Join(reported(disk, failed.Load(), err), moment{disk: disk}.endings(0, 6, check)); err != nil {
			return err
		}
		return errors.Join(Reset(disk, dir), recovers(disk.Crash(simfs.LoseAll), promise{}))
	})
}

func TestResetWorksOnAFullDisk(t *testing.T) {
	disk, _ := untidy(t)
	disk.SetFree(0)
	must(t, Reset(disk, dir))
	must(t, recovers(disk, promise{}))
}

func TestResetClearsACorruptStoreAndNothingElse(t *testing.T) {
	before, _ := untidy(t)
	theirs := []string{"notes.txt", "store-1.log"}
	for _, name := range theirs {
		before = withFile(t, before, name, []byte("mine"))
	}
	noManifest := before.Kill()
	must(t, noManifest.Remove(pathOf(manifestName)))
	for _, disk := range []*simfs.FS{withFile(t, before, manifestName, []byte("rubbish")), noManifest} {
		must(t, Reset(disk, dir))
		if _, err := readHistory(disk, dir); !errors.Is(err, ErrNoStore) {
			t.Errorf("after the reset: %v", err)
		}
		must(t, (&client{}).run(disk, ""))
		names, err := disk.List(dir)
		must(t, err)
		if want := []string{theirs[0], "store-000000000001.log", theirs[1], lockName, manifestName}; !slices.Equal(names, want) {
			t.Errorf("the folder holds %v, want %v", names, want)
		}
	}
}

func TestResetOfNoStoreChangesNothing(t *testing.T) {
	for _, disk := range []*simfs.FS{simfs.New(), withFile(t, simfs.New(), "notes.txt", nil)} {
		must(t, Reset(disk.With(func(op simfs.Op) error {
			if op.Changes() {
				return fmt.Errorf("unwanted %v", op)
			}
			return nil
		}), dir))
	}
}

package store

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs/simfs"
)

const copyDir = "backups/monday"

// wholeOrRefused checks that a copy never passes for a store unless it has everything.
func wholeOrRefused(disk *simfs.FS, p promise) error {
	got, err := readHistory(disk, copyDir)
	var corrupt *corrupt.Error
	if errors.Is(err, ErrNoStore) || errors.As(err, &corrupt) && strings.Contains(corrupt.Cause, "unfinished backup") {
		err = nil
	} else if err == nil {
		err = p.check(got)
	}
	return errors.Join(err, isReadable(disk, p))
}

func TestCrashAtEveryOperationOfBackup(t *testing.T) {
	disk, p := untidy(t)
	all, err := moments(disk, &client{promised: p}, pass, func(fs *simfs.FS) error { return Backup(fs, dir, copyDir) })
	must(t, err)
	must(t, allRecover(all, 30, wholeOrRefused))

	want, err := Verify(disk, dir, nil)
	must(t, err)
	want.TornBytes = 0
	if got, err := Verify(disk.Crash(simfs.LoseAll), copyDir, nil); err != nil || got != want {
		t.Errorf("the finished copy: %v, %v; want %v", got, err, want)
	}
}

func TestFailureAtEveryOperationOfBackup(t *testing.T) {
	before, p := untidy(t)
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk := before.Kill()
		err := Backup(disk.With(hook), dir, copyDir)
		return errors.Join(reported(disk, failed.Load(), err), moment{"the end", disk, p}.endings(0, 3, wholeOrRefused))
	})
}

func TestBackupOpensAndGoesItsOwnWay(t *testing.T) {
	disk := simfs.New()
	c := started(t, disk, "2c1")
	must(t, Backup(disk, dir, copyDir))
	must(t, c.follow("1"))
	var got history
	s, err := Open(disk, copyDir, got.options())
	must(t, err)
	must(t, errors.Join(s.Append(got.next('b')).Wait(), s.Close()))
	original, err := readHistory(disk, dir)
	must(t, err)
	copied, err := readHistory(disk, copyDir)
	must(t, err)
	if original != "aaaa" || copied != "aaab" || s.ID() != c.store.ID() {
		t.Errorf("store %s has %q and its copy %s has %q", c.store.ID(), original, s.ID(), copied)
	}
}

func TestBackupRefusals(t *testing.T) {
	sound, _ := untidy(t)
	corrupt := withFile(t, sound, "store-000000000002.snapshot", nil)
	for _, test := range []struct {
		disk     *simfs.FS
		to, want string
	}{
		{sound, dir, "the folder is not empty"},
		{simfs.New(), copyDir, "no stored state in state"},
		{corrupt, copyDir, "store-000000000002.snapshot at offset 0"},
	} {
		if err := Backup(test.disk, dir, test.to); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if names, err := test.disk.List(copyDir); err == nil {
			t.Errorf("the refused backup left a folder with %v", names)
		}
	}
}

package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/store/vfs/simfs"
)

// interrupted reads the store while event happens just before the reader's operation
// number at, and reports whether the reader got that far.
func interrupted(disk *simfs.FS, at int, event func()) (got history, reached bool, err error) {
	got, err = readHistory(disk.With(func(op simfs.Op) error {
		if op.Index == at {
			reached = true
			event()
		}
		return nil
	}), dir)
	return got, reached, err
}

// seenIsDurable checks a reader's result against what was promised before it began, and
// against a power cut just after it ended.
func seenIsDurable(disk *simfs.FS, before promise, now *client, got history) error {
	before.appended = now.promise().appended
	return errors.Join(before.check(got), isReadable(disk.Crash(simfs.LoseAll), promise{before.appended, len(got), len(got)}))
}

func TestReaderInterruptedAtEveryOperationByTheRun(t *testing.T) {
	for _, script := range []string{"1", "u", "c", "1cu", "1c1c1"} {
		for at, reached := 0, true; reached; at++ {
			disk := simfs.New()
			c := started(t, disk, "2c1u")
			before := c.promise()
			var got history
			var err, runErr error
			got, reached, err = interrupted(disk, at, func() { runErr = c.follow(script) })
			if err = errors.Join(err, runErr, seenIsDurable(disk, before, c, got)); err != nil {
				t.Fatalf("%q before operation %d: %v", script, at, err)
			}
		}
	}
}

func TestReaderInterruptedAtEveryOperationByRecovery(t *testing.T) {
	killed, before := untidy(t)
	name := "store-000000000002.log"
	killed = withFile(t, killed, name, append(readFile(t, killed, name), make([]byte, 300)...))
	for _, script := range []string{"", "u", "1111", "1c1"} {
		for at, reached := 0, true; reached; at++ {
			disk, c := killed.Kill(), &client{letter: 'b', promised: before}
			var got history
			var err, runErr error
			got, reached, err = interrupted(disk, at, func() { runErr = errors.Join(c.open(disk), c.follow(script)) })
			if err = errors.Join(err, runErr, seenIsDurable(disk, before, c, got)); err != nil {
				t.Fatalf("%q before operation %d: %v", script, at, err)
			}
			if reached {
				must(t, c.close())
			}
		}
	}
}

func TestReaderInterruptedAtEveryOperationByReset(t *testing.T) {
	for _, script := range []string{"1", "1c"} {
		for at, reached := 0, true; reached; at++ {
			disk := simfs.New()
			must(t, (&client{letter: 'a'}).run(disk, script))
			var got history
			var err, runErr error
			got, reached, err = interrupted(disk, at, func() {
				runErr = errors.Join(Reset(disk, dir), (&client{letter: 'b'}).run(disk, script))
			})
			if err = errors.Join(err, runErr); err != nil || got != "a" && got != "b" {
				t.Fatalf("%q before operation %d: %q, %v", script, at, got, err)
			}
		}
	}
}

func TestReaderInterruptedAtEveryOperationByTheFirstRun(t *testing.T) {
	for at, reached := 0, true; reached; at++ {
		disk := simfs.New()
		var got history
		var err error
		got, reached, err = interrupted(disk, at, func() { started(t, disk, "1") })
		if !errors.Is(err, ErrNoStore) && (err != nil || got != "a") {
			t.Fatalf("before operation %d: %q, %v", at, got, err)
		}
	}
}

func TestFailureAtEveryOperationOfARead(t *testing.T) {
	before, p := untidy(t)
	failEach(t, false, func(hook simfs.Hook, failed *atomic.Pointer[simfs.Op]) error {
		disk := before.Kill()
		got, err := readHistory(disk.With(hook), dir)
		if err == nil {
			err = p.check(got)
		}
		return reported(disk, failed.Load(), err)
	})
}

func TestReadersBesideALiveRunOnTheRealFilesystem(t *testing.T) {
	t.Chdir(t.TempDir())
	c := started(t, vfs.OS{}, "1")
	var done atomic.Bool
	var readers sync.WaitGroup
	for _, read := range []func(int) (history, error){
		func(int) (history, error) { return readHistory(vfs.OS{}, dir) },
		func(int) (history, error) { return c.readTable() },
		func(n int) (history, error) {
			to := fmt.Sprint("copy", n)
			if err := Backup(vfs.OS{}, dir, to); err != nil {
				return "", err
			}
			return readHistory(vfs.OS{}, to)
		},
	} {
		readers.Go(func() {
			for n := 0; !done.Load(); n++ {
				p := c.promise()
				got, err := read(n)
				p.appended = c.promise().appended
				if err = errors.Join(err, p.check(got)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	var err error
	for i := 0; i < 15 && err == nil; i++ {
		err = c.follow("3bu21c")
	}
	done.Store(true)
	readers.Wait()
	must(t, err)
}

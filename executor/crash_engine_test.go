package executor

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// crashMoment is the disk and the world at one instant.
type crashMoment struct {
	name  string
	disk  *simfs.FS
	world *crashWorld
}

// crashMoments runs work, and returns the moment before each change to the disk and the one after the last.
func crashMoments(disk *simfs.FS, world *crashWorld, hook simfs.Hook, work func(*simfs.FS) error) ([]crashMoment, error) {
	var all []crashMoment
	take := func(name string) {
		world.mu.Lock()
		defer world.mu.Unlock()
		all = append(all, crashMoment{name, disk.Kill(), world.copy()})
	}
	err := work(disk.With(func(op simfs.Op) error {
		if op.Changes() {
			take(op.String())
		}
		return hook(op)
	}))
	take("the end")
	return all, err
}

func crashNowhere(simfs.Op) error { return nil }

var stride = flag.Int("stride", 5, "crash or fail at one in so many reads, and of all operations under a tiny budget")

func strideFor(memory int64) int {
	if memory == UnboundedMemory {
		return 1
	}
	return *stride
}

// inBothBudgets runs a test with all state in memory, and with all evicted after each batch.
func inBothBudgets(t *testing.T, test func(t *testing.T, memory int64)) {
	t.Parallel()
	for name, memory := range map[string]int64{"ample": UnboundedMemory, "tiny": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, memory)
		})
	}
}

func crashWorldWith(memory int64) *crashWorld {
	world := newCrashWorld()
	world.memory = memory
	return world
}

func firstRunCrashMoments(t *testing.T, world *crashWorld, hook simfs.Hook) []crashMoment {
	t.Helper()
	all, err := crashMoments(simfs.New(), world, hook, func(fs *simfs.FS) error { return runCrashTopology(fs, world, crashFirstStep) })
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// crashStarts holds what runs have started from. Many moments and losses leave the same files,
// and a run that does not crash cannot tell whether those are synced.
type crashStarts map[[sha256.Size]byte]struct{ afterKill bool }

// recovers is crashRecovers, unless a run has started from the same. That must have been after
// a kill if this one is, since more is checked then.
func (s crashStarts) recovers(disk *simfs.FS, world *crashWorld, afterFirstRun, afterKill bool) error {
	start := fmt.Appendf(nil, "%#v %#v", world.destinations, world.acknowledged)
	names, _ := disk.List("state") // It may be absent.
	for _, name := range names {
		file, err := disk.Open("state/" + name)
		if err != nil {
			return err
		}
		content, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		start = append(fmt.Appendf(start, " %s %d ", name, len(content)), content...)
	}
	key := sha256.Sum256(start)
	if earlier, found := s[key]; found && (earlier.afterKill || !afterKill) {
		return nil
	}
	s[key] = struct{ afterKill bool }{afterKill}
	return crashRecovers(disk, world, afterFirstRun)
}

// survives checks the next run after a kill, and after each power cut.
func (m crashMoment) survives(checked crashStarts, afterFirstRun bool, losses ...simfs.Loss) error {
	world := m.world.copy()
	if err := checked.recovers(m.disk.Kill(), world, afterFirstRun, true); err != nil {
		return fmt.Errorf("a kill at %s: %w", m.name, err)
	}
	for sink, d := range world.destinations {
		if n := d.repeats - m.world.destinations[sink].repeats; n > 1 {
			return fmt.Errorf("a kill at %s: sink %s was offered %d deliveries again", m.name, sink, n)
		}
	}
	for _, loss := range losses {
		if err := checked.recovers(m.disk.Crash(loss), m.world.copy(), afterFirstRun, false); err != nil {
			return fmt.Errorf("%v at %s: %w", loss, m.name, err)
		}
	}
	return nil
}

func TestCrashAtEveryOperationOfARun(t *testing.T) { inBothBudgets(t, crashAtEveryOperation) }

func crashAtEveryOperation(t *testing.T, memory int64) {
	all := firstRunCrashMoments(t, crashWorldWith(memory), crashNowhere)
	if !slices.ContainsFunc(all, func(m crashMoment) bool { return strings.Contains(m.name, "remove state/store-000000000001.log") }) {
		t.Error("the run finished no compaction")
	}
	checked := crashStarts{}
	for i := 0; i < len(all); i += strideFor(memory) {
		if err := all[i].survives(checked, true, simfs.Losses(i, 1)...); err != nil {
			t.Fatal(err)
		}
	}
}

// The second run has batches to replay and deliveries pending.
func TestCrashAtEveryOperationOfTheRunAfterACrash(t *testing.T) {
	t.Parallel()
	ample, tiny := firstRunCrashMoments(t, crashWorldWith(UnboundedMemory), crashNowhere), firstRunCrashMoments(t, crashWorldWith(1), crashNowhere)
	for _, m := range []crashMoment{ample[len(ample)/3], tiny[len(tiny)*2/3]} {
		all, err := crashMoments(m.disk, m.world, crashNowhere, func(fs *simfs.FS) error { return crashRecovers(fs, m.world, true) })
		checked := crashStarts{}
		for i := 0; i < len(all) && err == nil; i += strideFor(m.world.memory) {
			err = all[i].survives(checked, false, simfs.Loss{Share: 0.5 + float64(i%2)/2, Seed: uint64(i)})
		}
		if err != nil {
			t.Fatalf("after a kill at %s: %v", m.name, err)
		}
	}
}

func TestFailureAtEveryOperationOfARun(t *testing.T) { inBothBudgets(t, failEveryOperation) }

func failEveryOperation(t *testing.T, memory int64) {
	for index := 0; ; index += strideFor(memory) {
		var failed atomic.Pointer[simfs.Op]
		var reads, counted atomic.Int64
		disk, world := simfs.New(), crashWorldWith(memory)
		err := runCrashTopology(disk.With(func(op simfs.Op) error {
			if op.Kind == simfs.Read && reads.Add(1)%int64(*stride) != 0 {
				return nil
			}
			if counted.Add(1)-1 != int64(index) {
				return nil
			}
			failed.Store(&op)
			return syscall.ENOSPC
		}), world, crashFirstStep)
		op := failed.Load()
		if op == nil && err == nil {
			return
		}
		// The drafts of a compaction that exit abandons are left for the next run to remove.
		harmless := err == nil && op.Kind == simfs.Remove && (strings.HasSuffix(op.Path, ".snapshot.tmp") || strings.HasSuffix(op.Path, ".sorted"))
		if !harmless && !strings.Contains(fmt.Sprint(err), syscall.ENOSPC.Error()) || disk.Handles() > 0 {
			t.Fatalf("failing %v gave %v, and left %d files open", op, err, disk.Handles())
		}
		if err := (crashMoment{"the failure", disk, world}).survives(crashStarts{}, true, simfs.Loss{Share: 0.5 + float64(index%2)/2, Seed: uint64(index)}); err != nil {
			t.Fatalf("failing %v: %v", op, err)
		}
	}
}

// Only the syncs of commits are left out, so the store stays sound and it is the engine's check that must notice.
func TestCrashCheckFailsWithoutFsync(t *testing.T) {
	t.Parallel()
	var isNew atomic.Bool
	world := crashWorldWith(UnboundedMemory)
	world.segmentBytes = 1 << 30 // A compaction would record the log's length, and the loss would read as damage.
	all := firstRunCrashMoments(t, world, func(op simfs.Op) error {
		if isLog := strings.HasSuffix(op.Path, ".log"); isLog && op.Kind == simfs.Create {
			isNew.Store(true)
		} else if isLog && op.Kind == simfs.Sync && !isNew.Swap(false) {
			return simfs.ErrSkip
		}
		return nil
	})
	checked := crashStarts{}
	for _, m := range all {
		if err := m.survives(checked, true, simfs.LoseAll); strings.Contains(fmt.Sprint(err), "were acknowledged") {
			return
		}
	}
	t.Error("no power cut lost an acknowledged batch")
}

package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tridentctl/executor/internal/store/vfs/simfs"
)

// If the log cannot be read to undo a batch, the contents are left half loaded. A sink
// that is still at work can add to the log after that, but must not set off a snapshot.
func TestCompactionNeverStoresContentsThatFailedToReload(t *testing.T) {
	const overflows = `'sum(id == 20 ? 9223372036854775807 : id)'`
	source := strings.Replace(crashTopology, "sum(id)", overflows, 1)
	disk, world := simfs.New(), newCrashWorld()
	var mended atomic.Bool
	unreadable := disk.With(func(op simfs.Op) error {
		if op.Kind == simfs.Read && !mended.Load() {
			return syscall.EIO
		}
		return nil
	})
	r, err := openCrashRun(source, unreadable, world, crashFirstStep)
	if err != nil {
		t.Fatal(err)
	}
	r.catalog.SetSegmentBytes(256 << 10) // a fold reads the log too, so none may come before the refusal
	world.refusal = func() error {
		for r.supervisor.Err() == nil && r.isReadable("totals") {
			time.Sleep(time.Millisecond)
		}
		mended.Store(true)
		return errors.New(strings.Repeat("long enough to make a compaction due. ", 10_000))
	}
	if err := r.Run(context.Background()); !strings.Contains(fmt.Sprint(err), "overflows") {
		t.Fatalf("got %v, want an overflow", err)
	}
	if err := errors.Join(r.log.Store().AwaitCompaction(), r.Close()); err != nil {
		t.Fatal(err)
	}
	if r, err = openCrashRun(source, disk, world, crashFirstStep); err == nil {
		err = errors.Join(r.checkRecovered(true), r.Close())
	}
	if err != nil {
		t.Error(err)
	}
}

func (r *crashRun) isReadable(state string) bool {
	_, _, err := r.Rows(state)
	return err == nil
}

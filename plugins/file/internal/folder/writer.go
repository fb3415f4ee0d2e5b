package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tridentctl/plugins"
)

const (
	// leastSpentBytes is how much of the segments may be in written parts before all parts
	// are finished to be rid of them.
	leastSpentBytes = 1 << 30
	// partWriterBytes is the least memory in which one more part is written at the same time.
	partWriterBytes = 2 << 20
	// leastPartWriters overlap their waits for the destination, also on few cores.
	leastPartWriters = 4
)

// writer is an open Sink. After a Temporary error, each of its methods can be called again.
type writer struct {
	*Sink
	to          Destination
	owner       owner
	bufferBytes int
	parts       *partSet
	confirm     func() error // as in plugins.SinkEnv
	lastOwed    uint64       // the last delivery whose segment a replaced run may yet create

	marked    uint64    // the delivery of the last marker
	last      uint64    // the last delivery at the destination
	attempted uint64    // the last delivery whose segment may have been created
	due       time.Time // zero unless there are segments
	obsolete  []string  // hidden files to remove
}

func (w *writer) Deliver(ctx context.Context, d plugins.Delivery) ([]byte, error) {
	if d.Number > w.last {
		if err := w.addSegment(ctx, segment{d.Number, w.rollBytes, d.Payload}); err != nil {
			return nil, err
		}
	}
	err := w.writeFinished(ctx)
	if err == nil && w.shouldFlush() {
		err = w.Flush(ctx)
	}
	return encodeReceipt(w.path), err
}

func (w *writer) addSegment(ctx context.Context, s segment) error {
	mayExist := w.attempted == s.delivery || s.delivery <= w.lastOwed
	w.attempted = s.delivery
	if err := w.create(ctx, w.owner.hiddenName(s.delivery, segmentKind), mayExist, s.write); err != nil {
		return err
	}
	// A run that takes over after this check finds the segment, and makes the same parts of it.
	if w.confirm != nil {
		if err := w.confirm(); err != nil {
			return err
		}
	}
	w.last = s.delivery
	if w.due.IsZero() {
		w.due = time.Now().Add(w.rollEvery)
	}
	return w.parts.add(s)
}

// shouldFlush reports whether the open parts cost more memory or disk than they are worth.
func (w *writer) shouldFlush() bool {
	p := w.parts
	return len(p.open) == 0 || p.memory > w.bufferBytes || p.size-p.openBytes > max(leastSpentBytes, p.openBytes)
}

func (*writer) Idempotent() {}

func (w *writer) Due() time.Time { return w.due }

// Flush finishes all parts. No segment may be added until its marker is durable, or recovery
// would put those rows in a part that exists already.
func (w *writer) Flush(ctx context.Context) error {
	w.parts.finishAll()
	if err := w.writeFinished(ctx); err != nil {
		return err
	}
	if w.last > w.marked {
		if err := w.mark(ctx); err != nil {
			return err
		}
		w.obsolete = append(w.obsolete, w.owner.hiddenName(w.marked, markerKind))
		for ; w.marked < w.last; w.marked++ {
			w.obsolete = append(w.obsolete, w.owner.hiddenName(w.marked+1, segmentKind))
		}
	}
	if err := w.to.Remove(ctx, w.obsolete); err != nil {
		return err
	}
	w.obsolete, w.due = nil, time.Time{}
	return w.parts.clear()
}

func (w *writer) mark(ctx context.Context) error {
	return w.create(ctx, w.owner.hiddenName(w.last, markerKind), true, func(io.Writer) error { return nil })
}

func (w *writer) writeFinished(ctx context.Context) error {
	finished := w.parts.finished
	// The largest go first, so that none is left to run alone at the end.
	slices.SortFunc(finished, func(a, b *part) int {
		return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.delivery, b.delivery), a.block-b.block)
	})
	writers := max(1, min(len(finished), max(runtime.GOMAXPROCS(0), leastPartWriters), w.bufferBytes/partWriterBytes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, p := range finished {
		group.Go(func() error { return w.writePart(ctx, p, w.bufferBytes/writers) })
	}
	err := group.Wait()
	w.parts.finished = slices.DeleteFunc(finished, func(p *part) bool { return p.isWritten })
	return err
}

func (w *writer) writePart(ctx context.Context, p *part, bufferBytes int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := w.create(ctx, p.folder+w.owner.partName(p.delivery, p.block, w.extension()), p.mayExist, func(out io.Writer) error {
		var readErr error
		blocks := func(yield func([]byte) bool) {
			readErr = w.parts.read(p, func(rows []byte) bool { return ctx.Err() == nil && yield(rows) })
		}
		writeErr := w.writeFile(out, blocks, bufferBytes)
		return cmp.Or(readErr, writeErr, ctx.Err())
	})
	p.mayExist, p.isWritten = true, err == nil
	return err
}

func (w *writer) create(ctx context.Context, name string, mayExist bool, write func(io.Writer) error) error {
	err := w.to.Create(ctx, name, write)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case mayExist:
		return nil
	default:
		return fmt.Errorf("%s already holds %s, which this run was about to write; is a copy of this state writing there too?", w.to, name)
	}
}

func (w *writer) Close() error { return w.parts.scratch.Close() }

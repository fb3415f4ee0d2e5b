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
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tridentctl/internal/directio"
	"tridentctl/plugins"
)

const (
	// leastSpentBytes is how much of the segments may be in written parts before all parts
	// are finished to be rid of them.
	leastSpentBytes = 1 << 30
	// partWriterBytes is the least memory in which one more part is written at the same time.
	partWriterBytes = 2<<20 + directio.BufferBytes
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
	streams     []*stream
	standIns    sync.Map          // by delivery, from Stage until its segment is made
	staged      map[string]uint64 // the delivery of each staged file that may yet be needed
	confirm     func() error      // as in plugins.SinkEnv
	lastOwed    uint64            // the last delivery whose segment a replaced run may yet create

	marked    uint64    // the delivery of the last marker
	last      uint64    // the last delivery at the destination
	attempted uint64    // the last delivery whose segment may have been created
	due       time.Time // zero unless there are segments
	obsolete  []string  // hidden files to remove
}

func (w *writer) Deliver(ctx context.Context, d plugins.Delivery) ([]byte, error) {
	if d.Number > w.last {
		if err := w.addSegment(ctx, d); err != nil {
			return nil, err
		}
	}
	err := w.writeFinished(ctx)
	if err == nil && w.shouldFlush() {
		err = w.Flush(ctx)
	}
	return encodeReceipt(w.path), err
}

func (w *writer) addSegment(ctx context.Context, d plugins.Delivery) error {
	blocks, stored, err := w.forms(ctx, d)
	if err != nil {
		return err
	}
	s := segment{d.Number, w.rollBytes, stored}
	isRetry := w.attempted == s.delivery
	w.attempted = s.delivery
	// The parts take the rows meanwhile, but none is published before the segment.
	var adding errgroup.Group
	if !isRetry {
		adding.Go(func() error { return w.addToParts(segment{d.Number, w.rollBytes, blocks}) })
	}
	err = w.create(ctx, w.owner.hiddenName(s.delivery, segmentKind), isRetry || s.delivery <= w.lastOwed, s.write)
	if err := cmp.Or(adding.Wait(), err); err != nil {
		return err
	}
	// A run that takes over after this check finds the segment, and makes the same parts of it.
	if w.confirm != nil {
		if err := w.confirm(); err != nil {
			return err
		}
	}
	w.last = s.delivery
	w.standIns.Delete(s.delivery)
	if w.due.IsZero() {
		w.due = time.Now().Add(w.rollEvery)
	}
	return nil
}

func (w *writer) addToParts(s segment) error {
	touched, err := w.parts.sort(s)
	if err != nil {
		return err
	}
	return w.feed(touched)
}

// shouldFlush reports whether the open parts cost more memory or disk than they are worth.
func (w *writer) shouldFlush() bool {
	p := w.parts
	return len(p.open) == 0 || p.memory > w.bufferBytes || p.allBytes-p.openBytes > max(leastSpentBytes, p.openBytes)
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
	w.retireStaged(func(delivery uint64) bool { return delivery <= w.marked })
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
	memory := w.spareMemory()
	writers := max(1, min(len(finished), max(runtime.GOMAXPROCS(0), leastPartWriters), memory/partWriterBytes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, p := range finished {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := w.writePart(ctx, p, memory/writers)
			p.mayExist, p.isWritten = true, err == nil
			return err
		})
	}
	err := group.Wait()
	for _, p := range finished {
		if p.isWritten && p.stream != nil {
			w.closeStream(p.stream)
		}
	}
	w.parts.finished = slices.DeleteFunc(finished, func(p *part) bool { return p.isWritten })
	return err
}

func (w *writer) nameOf(p *part) string {
	return p.folder + w.owner.partName(p.delivery, p.block, w.extension())
}

func (w *writer) writePart(ctx context.Context, p *part, bufferBytes int) error {
	if p.stream != nil {
		if err := p.stream.end(); err != nil {
			return err
		}
		return w.publish(ctx, p.stream.draft, w.nameOf(p), p.mayExist)
	}
	return w.create(ctx, w.nameOf(p), p.mayExist, func(out io.Writer) error {
		var readErr error
		blocks := func(yield func([]byte) bool) {
			readErr = w.parts.read(p, func(rows []byte) bool { return ctx.Err() == nil && yield(rows) })
		}
		writeErr := w.writeFile(out, blocks, bufferBytes, p.bytes >= w.largeBytes)
		return cmp.Or(readErr, writeErr, ctx.Err())
	})
}

func (w *writer) create(ctx context.Context, name string, mayExist bool, write func(io.Writer) error) error {
	draft, err := w.to.Begin(name)
	if err != nil {
		return err
	}
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	return w.publish(ctx, draft, name, mayExist)
}

func (w *writer) publish(ctx context.Context, draft Draft, name string, mayExist bool) error {
	err := draft.Publish(ctx)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case mayExist:
		return nil
	default:
		return fmt.Errorf("%s already holds %s, which this run was about to write; is a copy of this state writing there too?", w.to, name)
	}
}

func (w *writer) Close() error {
	for len(w.streams) > 0 {
		w.closeStream(w.streams[0])
	}
	return w.parts.scratch.Close()
}

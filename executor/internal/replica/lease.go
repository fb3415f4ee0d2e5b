package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	renewalsPerLease = 4
	// After mostSlowRenewals in a row it is the replica that is slow, and not the run that was paused.
	mostSlowRenewals = 3
	// unusedVersion has the form of an ETag.
	unusedVersion = "00000000000000000000000000000000"
)

// ErrReplaced is wrapped by the error of a run that has lost its lease.
var ErrReplaced = errors.New("another run has taken over")

// Writer holds a replica's lease, and is the store.Replica of the run's store.
type Writer struct {
	config  Config
	objects objects
	pieces  pieceSet
	held    context.Context // ends once the run is known to be replaced
	lose    context.CancelCauseFunc

	requests context.Context // ends if the replica is silent while the run is stopping
	giveUp   context.CancelCauseFunc

	retries      context.Context // ends once failed requests are no longer tried again
	stopRetrying context.CancelFunc

	upkeep     context.Context // ends when the lease and the garbage are no longer to be looked after
	stopUpkeep context.CancelFunc
	background sync.WaitGroup
	closeOnce  sync.Once

	swapMu sync.Mutex // held while the head is written, and taken before mu

	mu    sync.Mutex
	head  head                // as last written
	waits map[*time.Time]bool // when each request that is in doubt began
}

func newWriter(config Config, objects objects) *Writer {
	w := &Writer{config: config, objects: objects, waits: map[*time.Time]bool{}}
	w.held, w.lose = context.WithCancelCause(context.Background())
	w.requests, w.giveUp = context.WithCancelCause(context.Background())
	w.retries, w.stopRetrying = context.WithCancel(context.Background())
	w.upkeep, w.stopUpkeep = context.WithCancel(context.Background())
	return w
}

// start writes the first head of an epoch, and keeps its lease from then on.
func (w *Writer) start(ctx context.Context, claimed head) error {
	if err := w.config.retry(ctx, func() error { return w.swap(ctx, claimed) }); err != nil {
		return err
	}
	if err := w.checkConditions(ctx, claimed); err != nil {
		w.StopRetrying()
		_ = w.release() // or the next run waits for the lease to end
		return err
	}
	w.pieces.init(claimed)
	w.background.Go(w.renewLease)
	w.background.Go(w.collectGarbage)
	return nil
}

// checkConditions makes sure that the version which a claim has replaced is refused now, or
// nothing would stop two runs from writing.
func (w *Writer) checkConditions(ctx context.Context, claimed head) error {
	stale := []string{claimed.version}
	if claimed.version == "" {
		// A first head has another condition than later ones, and a server may know only one of the two.
		stale = append(stale, unusedVersion)
	}
	for _, version := range stale {
		err := w.config.retry(ctx, func() error {
			_, err := w.objects.swapHead(ctx, version, claimed.encode())
			return err
		})
		if err == nil {
			return errors.New("its server ignores conditional writes, which are needed to keep a second run out")
		} else if !errors.Is(err, errHeadChanged) {
			return err
		}
	}
	return nil
}

// release gives up the lease.
func (w *Writer) release() error {
	return w.changeHead(func(h *head) bool {
		h.Lease = nil
		return true
	})
}

// stamp prepares a copy of the last head for being written.
func (h *head) stamp() {
	h.Serial++
	if h.Lease != nil {
		renewed := *h.Lease
		renewed.Renewed, h.Lease = time.Now(), &renewed
	}
}

// swap writes a head over the version that it was copied from.
func (w *Writer) swap(ctx context.Context, h head) error {
	data := h.encode()
	if len(data) > maxHeadBytes {
		return localError{fmt.Errorf("the store has too many files for a replica, whose %s may have %d MiB", headName, maxHeadBytes>>20)}
	}
	version, err := w.objects.swapHead(ctx, h.version, data)
	if errors.Is(err, errHeadChanged) {
		// An earlier attempt may have arrived although its answer did not.
		var found []byte
		found, version, err = w.objects.readHead(ctx)
		switch {
		case err == nil && version == "":
			err = errHeadMissing
		case err == nil && !bytes.Equal(found, data):
			err = errHeadChanged
		}
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.head = h
	w.head.version = version
	return nil
}

func (w *Writer) current() head {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.head
}

// changeHead writes a changed copy of the head, which renews the lease. change may decline.
func (w *Writer) changeHead(change func(*head) bool) error {
	w.swapMu.Lock()
	defer w.swapMu.Unlock()
	h := w.current()
	if err := context.Cause(w.held); err != nil || !change(&h) {
		return err
	}
	h.stamp()
	defer w.noteWait()()
	defer w.watchForSilence()()
	err := w.retry(func(ctx context.Context) error { return w.swap(ctx, h) })
	if errors.Is(err, errHeadChanged) {
		w.lose(describe(w.config.URL, fmt.Errorf("%w, so this one has stopped; all that it delivered is in the replica", ErrReplaced)))
		return context.Cause(w.held)
	}
	return err
}

// age goes by both clocks, since the monotonic one may stand still while a machine sleeps.
func (l *lease) age() time.Duration {
	return max(time.Since(l.Renewed), time.Since(l.Renewed.Round(0)))
}

// renewAfter writes the head again if its lease is that old.
func (w *Writer) renewAfter(age time.Duration) error {
	isDue := func(h *head) bool { return h.Lease != nil && h.Lease.age() >= age }
	// A write that was held up renews the lease only as of when it began.
	for range mostSlowRenewals {
		if h := w.current(); !isDue(&h) {
			break
		}
		if err := w.changeHead(isDue); err != nil {
			return err
		}
		if w.isStopping() {
			break
		}
		age = max(age, w.config.Lease/2)
	}
	return context.Cause(w.held)
}

// Confirm implements store.Replica. No standby takes over before half the lease has passed.
func (w *Writer) Confirm() error { return w.renewAfter(w.config.Lease / 3) }

func (w *Writer) renewLease() {
	interval := w.config.Lease / renewalsPerLease
	for {
		select {
		case <-time.After(interval - w.current().Lease.age()):
		case <-w.upkeep.Done():
			return
		}
		if err := w.renewAfter(interval); err != nil {
			if errors.Is(err, ErrReplaced) {
				w.config.Supervisor.Fail(err)
			}
			return
		}
	}
}

// AwaitTakeover returns an error once the run is known to be replaced, or nil if ctx ends first.
func (w *Writer) AwaitTakeover(ctx context.Context) error {
	select {
	case <-w.held.Done():
		return context.Cause(w.held)
	case <-ctx.Done():
		return nil
	}
}

// Close comes after the store's. It gives up the lease, so that a standby takes over at once.
func (w *Writer) Close() {
	w.closeOnce.Do(func() {
		w.StopRetrying()
		w.stopUpkeep()
		w.background.Wait()
		err := w.release()
		if err == nil {
			err = w.sweep(w.current().Epoch)
		}
		if err != nil && !errors.Is(err, ErrReplaced) {
			w.config.Supervisor.Log.Warn("the replica was not closed in good order, so the next run may wait for its lease", "error", err.Error())
		}
	})
}

package pipeline

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/state"
)

// Workers shares a number of cores among batches, first come first served, so that
// a batch's work starts as the last of the one before it ends.
type Workers struct{ turns chan struct{} }

// NewWorkers returns n workers.
func NewWorkers(n int) *Workers { return &Workers{make(chan struct{}, n)} }

func (w *Workers) count() int { return cap(w.turns) }

// each calls work for 0 to n-1 at once, and returns the error of the lowest that failed.
func (w *Workers) each(n int, queue bool, work func(i int) error) error {
	if n == 1 && !queue {
		return work(0)
	}
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		if queue {
			w.turns <- struct{}{}
		}
		running.Go(func() {
			if queue {
				defer func() { <-w.turns }()
			}
			defer recoverTo(&errs[i])
			errs[i] = work(i)
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}

// keysPerWorker is the least work that is worth waking another worker for.
const keysPerWorker = 512

// EachShard calls work for every shard, on as many workers as the keys are worth.
func (r *Run) EachShard(keys int, work func(shard int) error) error {
	return r.shareAmong(1+keys/keysPerWorker, state.Shards, work)
}

// EachPart calls work for 0 to n-1, on no more goroutines than there are workers.
func (r *Run) EachPart(n int, work func(part int) error) error { return r.shareAmong(n, n, work) }

// Parallel is EachPart for work that cannot fail. It is a state.Parallel.
func (r *Run) Parallel(n int, work func(part int)) {
	if err := r.EachPart(n, func(part int) error { work(part); return nil }); err != nil {
		panic(err) // passes on that of a worker
	}
}

// Nested returns a Parallel that the work of EachShard may call, or nil if the keys are too few
// to pay for waking workers at each call.
func (r *Run) Nested(keys int) state.Parallel {
	workers := min(1+keys/(8*keysPerWorker), r.options.Workers.count())
	if workers == 1 {
		return nil
	}
	return func(n int, work func(part int)) {
		if err := share(r.options.Workers.each, min(workers, n), n, func(part int) error { work(part); return nil }); err != nil {
			panic(err)
		}
	}
}

func (r *Run) shareAmong(workers, n int, work func(i int) error) error {
	return share(r.onWorkers, min(workers, r.options.Workers.count()), n, work)
}

// share has some workers make n calls, and returns the error of the lowest that failed.
func share(each func(n int, queue bool, work func(int) error) error, workers, n int, work func(i int) error) error {
	var next atomic.Int64
	errs := make([]error, n)
	err := each(workers, false, func(int) error {
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			errs[i] = work(i)
		}
		return nil
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// recoverTo turns a panic, which may come from a user's plugin, into an error.
func recoverTo(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("processing a batch: %v", cause)
	}
}

// AtOnce calls work for 0 to n-1 at once, and returns the error of the lowest that failed.
// It is for work that mostly waits, and so takes no worker's turn.
func AtOnce(n int, work func(i int) error) error { return new(Workers).each(n, false, work) }

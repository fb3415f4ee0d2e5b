package executor

import (
	"cmp"
	"fmt"
	"sync"
)

// guard turns a panic, which may come from a user's plugin, into an error.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// inParallel calls work for 0 to n-1 at once, and returns the error of the lowest that failed.
func inParallel(n int, work func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = guard(func() error { return work(i) }) })
	}
	running.Wait()
	return cmp.Or(errs...)
}

// signal wakes one goroutine. Signals that it has not yet seen count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

package supervise

import (
	"cmp"
	"fmt"
	"sync"
)

// Guard turns a panic, which may come from a user's plugin, into an error.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// InParallel calls work for 0 to n-1 at once, and returns the error of the lowest that failed.
func InParallel(n int, work func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = Guard(func() error { return work(i) }) })
	}
	running.Wait()
	return cmp.Or(errs...)
}

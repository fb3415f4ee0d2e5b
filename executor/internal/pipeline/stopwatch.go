package pipeline

import (
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// epoch lets a stopwatch read the monotonic clock alone, which takes half as long as time.Now.
var epoch = time.Now()

// stopwatch charges one goroutine's time to the node that it is working for.
type stopwatch struct {
	counts []nodeCounts // nil unless the run is timed
	node   *Node        // nil while it is stopped
	since  time.Duration
}

func (r *Run) newStopwatch() stopwatch {
	if !r.options.Timed {
		return stopwatch{}
	}
	return stopwatch{counts: r.counts}
}

// switchTo charges the time from now on to a node, or to none, and returns the node before.
func (w *stopwatch) switchTo(n *Node) (before *Node) {
	before = w.node
	if w.counts == nil || n == before {
		return before
	}
	now := time.Since(epoch)
	if before != nil {
		w.counts[before.index].busy.Add(int64(now - w.since))
	}
	w.node, w.since = n, now
	return before
}

// timed charges a consumer's time to its node, less that of the timed consumers that it calls.
func (inst *Instance) timed(n *Node, consume Consumer) Consumer {
	switch n.Step.(type) {
	case *topology.Pass, *topology.Repartition:
		return consume // it takes less time than reading the clock
	}
	if !inst.Run.options.Timed {
		return consume
	}
	return func(chunk *tuple.Chunk) error {
		before := inst.watch.switchTo(n)
		err := consume(chunk)
		inst.watch.switchTo(before)
		return err
	}
}

// onWorkers is Workers.each for an operator. Its node is charged with the time of every
// worker, and not with the wait for them.
func (r *Run) onWorkers(n int, queue bool, work func(i int) error) error {
	node := r.watch.switchTo(nil)
	if node == nil {
		return r.options.Workers.each(n, queue, work)
	}
	defer r.watch.switchTo(node)
	return r.options.Workers.each(n, queue, func(i int) error {
		watch := r.newStopwatch()
		watch.switchTo(node)
		defer watch.switchTo(nil)
		return work(i)
	})
}

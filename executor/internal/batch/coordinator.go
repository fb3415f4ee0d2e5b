package batch

import (
	"time"

	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// maxUnapplied lets one batch be read and parsed while the one before it changes the
// states. More would only wait, and hold memory.
const maxUnapplied = 2

// coordinator numbers a batch group's batches, and decides when the next may start.
// It does no I/O and has no clock.
type coordinator struct {
	settings topology.BatchSettings
	backoff  supervise.Backoff

	committed uint64 // the last txid that is durable
	next      uint64
	attempts  map[uint64]int // how often each uncommitted txid has been tried
	inFlight  int
	unapplied int
	nextStart time.Time // batch.interval after the last batch that was not full

	failing  bool // the batches from a failed one on are being given up
	failures int  // since the last success
	retryAt  time.Time
}

// decision is what the coordinator wants done now.
type decision struct {
	action action
	until  time.Time // for wait; zero if only an event can end it
}

type action uint8

const (
	wait   action = iota
	rewind        // take the spouts back to the last commit, and report it
	emit          // ask the spouts for batch next, and report the outcome
)

func newCoordinator(settings topology.BatchSettings, b supervise.Backoff, committed uint64) *coordinator {
	return &coordinator{settings: settings, backoff: b, committed: committed, next: committed + 1, attempts: map[uint64]int{}}
}

// decide says what to do. Urgent is set if there is known to be a full batch of input.
func (c *coordinator) decide(now time.Time, urgent bool) decision {
	switch {
	case c.failing && c.inFlight == 0:
		return decision{action: rewind}
	case c.failing, c.inFlight >= c.settings.Pending, c.unapplied >= maxUnapplied:
		return decision{action: wait}
	case now.Before(c.retryAt):
		return decision{wait, c.retryAt}
	case now.Before(c.nextStart) && !urgent:
		return decision{wait, c.nextStart}
	}
	return decision{action: emit}
}

// started reports that batch next had input, and returns its txid. It is full if input was left over.
func (c *coordinator) started(now time.Time, full bool) uint64 {
	txid := c.next
	c.next++
	c.attempts[txid]++
	c.inFlight++
	c.unapplied++
	if !full {
		c.nextStart = now.Add(c.settings.Interval)
	}
	return txid
}

// foundNothing reports that the spouts answered, and had no input.
func (c *coordinator) foundNothing() {
	if c.inFlight == 0 {
		c.failures = 0
	}
}

// emitFailed reports that a spout could not give batch next, and returns the attempt that failed.
func (c *coordinator) emitFailed(now time.Time) (attempt int) {
	c.attempts[c.next]++
	return c.failed(now, c.next)
}

// failed reports that a batch failed for a passing reason, and returns the attempt that did.
func (c *coordinator) failed(now time.Time, txid uint64) (attempt int) {
	if !c.failing {
		c.failing = true
		c.retryAt = now.Add(c.backoff.After(c.failures))
		c.failures++
	}
	return c.attempts[txid]
}

// applied reports that a batch has had its turn at the states.
func (c *coordinator) applied() { c.unapplied-- }

// durable reports that a txid, and so every earlier one, has committed.
func (c *coordinator) durable(txid uint64) {
	for ; c.committed < txid; c.committed++ {
		delete(c.attempts, c.committed+1)
	}
	if !c.failing {
		c.failures = 0
	}
}

// completed reports that a batch has delivered its output, failed or been given up.
func (c *coordinator) completed() { c.inFlight-- }

func (c *coordinator) rewound() { c.failing, c.next = false, c.committed+1 }

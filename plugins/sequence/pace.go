package sequence

import (
	"math"
	"time"

	"tridentctl/plugins"
)

// Waits are bounded so that a high rate does not spin, and a low one fits a Duration.
const (
	shortestWait = time.Millisecond
	longestWait  = time.Hour
)

// pace makes the first number of a run due at once, and each later one 1/rate
// seconds after the one before.
type pace struct {
	rate  float64
	wake  func()
	began time.Time
	first int64
	timer *time.Timer
}

// allow returns how many of the wanted numbers from next on are due. If those are
// all that are due, it arranges a wake for the one after them.
func (p *pace) allow(next, wanted int64) (int64, plugins.Progress) {
	if p.began.IsZero() {
		p.began, p.first = time.Now(), next
	}
	elapsed, emitted := time.Since(p.began).Seconds(), float64(next-p.first)
	due := max(0, math.Floor(elapsed*p.rate)+1-emitted)
	if due > float64(wanted) {
		return wanted, plugins.Ready
	}
	seconds := min((emitted+due)/p.rate-elapsed, longestWait.Seconds())
	p.stop()
	p.timer = time.AfterFunc(max(shortestWait, time.Duration(math.Ceil(seconds*1e9))), p.wake)
	return int64(due), plugins.CaughtUp
}

func (p *pace) stop() {
	if p.timer != nil {
		p.timer.Stop()
	}
}

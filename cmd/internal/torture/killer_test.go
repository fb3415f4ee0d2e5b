//go:build torture

package torture

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	patience   = time.Minute
	longestRun = 15 * time.Millisecond // after the first new output; several commits
)

// killer runs jobs to their end through as many kills as that takes. The seed fixes
// its choices, though not where the scheduler has got to when each one lands.
type killer struct {
	random *rand.Rand
	// recovery is how long a run last took from loading its topology to new output.
	recovery time.Duration
	// Kills are counted only if they were the cause of death.
	inRecovery, midRun int
	inCompaction       int // of either kind
}

func (k *killer) kills() int { return k.inRecovery + k.midRun }

func (k *killer) finish(t *testing.T, j *job) {
	for finished := false; !finished; {
		finished = k.attempt(t, j)
	}
}

// attempt starts a run and kills it, and reports whether it finished first.
func (k *killer) attempt(t *testing.T, j *job) bool {
	command := j.command("run", "topology.yaml", "--workers", fmt.Sprint(1+k.random.IntN(4)))
	stderr := &firstWrite{arrived: make(chan struct{})}
	command.Stderr = stderr
	before, wasCompacting := j.ledgerSize(), j.compactionFiles(t)
	must(t, command.Start())
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // the status is read below
		close(exited)
	}()
	select {
	case <-stderr.arrived:
	case <-exited:
	case <-time.After(patience):
	}

	stuck := false
	if early := k.random.IntN(3) == 0; early {
		time.Sleep(k.upTo(k.recovery))
	} else {
		k.recovery = waitUntil(exited, func() bool { return j.ledgerSize() > before })
		stuck = k.recovery >= patience
		time.Sleep(k.upTo(longestRun))
	}
	_ = command.Process.Kill() // fails if the run has finished
	<-exited

	switch status := command.ProcessState.Sys().(syscall.WaitStatus); {
	case command.ProcessState.Success():
		return true
	case stuck || status.Signal() != syscall.SIGKILL:
		t.Fatalf("after %d kills a run failed or hung (%v):\n%s", k.kills(), command.ProcessState, &stderr.text)
	case j.ledgerSize() > before:
		k.midRun++
	default:
		k.inRecovery++
	}
	if now := j.compactionFiles(t); now != nil && !slices.Equal(now, wasCompacting) {
		k.inCompaction++
	}
	return false
}

func (k *killer) upTo(d time.Duration) time.Duration {
	return time.Duration(k.random.Float64() * float64(d))
}

func waitUntil(exited <-chan struct{}, done func() bool) time.Duration {
	start := time.Now()
	for !done() && time.Since(start) < patience {
		select {
		case <-exited:
			return time.Since(start)
		case <-time.After(200 * time.Microsecond):
		}
	}
	return time.Since(start)
}

// firstWrite keeps what is written to it, and tells when that begins.
type firstWrite struct {
	text    bytes.Buffer
	once    sync.Once
	arrived chan struct{}
}

func (w *firstWrite) Write(p []byte) (int, error) {
	w.once.Do(func() { close(w.arrived) })
	return w.text.Write(p)
}

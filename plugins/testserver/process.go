//go:build integration

package testserver

import (
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long, so that only a hang reaches it.
const patience = 2 * time.Minute

// Process is a running program.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	output  transcript
	exited  chan struct{}
	err     error
}

// Start starts a command, which is killed when the test ends.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = &p.output, &p.output
	if command.SysProcAttr == nil {
		command.SysProcAttr = new(syscall.SysProcAttr)
	}
	dieWithParent(command.SysProcAttr)
	Must(t, command.Start())
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Output returns what the program has printed so far, to stdout and stderr.
func (p *Process) Output() string { return p.output.String() }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the program to end, and returns nil if it succeeded.
func (p *Process) Wait() error {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s does not end:\n%s", p.command, p.Output())
	}
	return p.err
}

// Stop sends a signal, and then is like Wait.
func (p *Process) Stop(signal syscall.Signal) error {
	p.t.Helper()
	p.Signal(signal)
	return p.Wait()
}

// Signal sends one, unless the program has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Kill ends the program without warning.
func (p *Process) Kill() { _ = p.Stop(syscall.SIGKILL) }

// Await waits for something to become true, and fails the test if the program ends first.
func (p *Process) Await(what string, done func() bool) {
	p.t.Helper()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		exited := p.Exited()
		switch {
		case done():
			return
		case exited:
			p.t.Fatalf("waiting for %s, %s ended (%v):\n%s", what, p.command, p.err, p.Output())
		case time.Since(start) > patience:
			p.t.Fatalf("gave up waiting for %s from %s:\n%s", what, p.command, p.Output())
		}
	}
}

// AwaitOutput waits for the program to print some text.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.Await(`"`+text+`"`, func() bool { return strings.Contains(p.Output(), text) })
}

// transcript is text that may be read while it is written.
type transcript struct {
	lock sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.text.String()
}

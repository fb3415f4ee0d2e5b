package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"
)

// child is a process that has answered the handshake. One goroutine uses it, and never blocks
// on its pipes: it selects on messages and on sending unsent to outbox().
type child struct {
	*program
	process *process
	log     *slog.Logger
	label   string // starts each line that it logs
	stderr  *stderrTail

	messages  chan *message // closed at the end of the output, or at text that is no message
	readError error         // why messages was closed
	writes    chan []byte
	unsent    []byte
	released  chan struct{}

	lastError string // from its `error` command
	warned    bool   // that it emits to a stream that is not read
}

func startChild(ctx context.Context, p *program, r role, log *slog.Logger) (*child, error) {
	process, err := startProcess(p)
	if err != nil {
		return nil, err
	}
	c := &child{
		program: p, process: process, log: log, label: r.name + ": ",
		messages: make(chan *message, 16), writes: make(chan []byte), released: make(chan struct{}),
	}
	if r.tasks > 1 {
		c.label = fmt.Sprintf("%s[%d]: ", r.name, r.task)
	}
	c.stderr = followStderr(process.stderr, func(line string) { c.logLines(slog.LevelInfo, line) })
	go c.read()
	go c.write()
	if err := c.shakeHands(ctx, r); err != nil {
		return nil, c.fail(err)
	}
	return c, nil
}

func (c *child) read() {
	defer close(c.messages)
	reader := newMessageReader(c.process.stdout)
	for {
		var m *message
		m, c.readError = reader.next()
		if c.readError != nil {
			return
		}
		select {
		case c.messages <- m:
		case <-c.released:
			return
		}
	}
}

func (c *child) write() {
	for {
		select {
		case text := <-c.writes:
			_, _ = c.process.stdin.Write(text) // a program that stops reading either exits or times out
		case <-c.released:
			return
		}
	}
}

// outbox returns where unsent is to be sent and then cleared, or nil if it is empty.
func (c *child) outbox() chan<- []byte {
	if len(c.unsent) == 0 {
		return nil
	}
	return c.writes
}

func (c *child) send(text string) { c.unsent = append(append(c.unsent, text...), messageEnd...) }

func (c *child) shakeHands(ctx context.Context, r role) error {
	text, err := handshake(c.program, r, c.process.pidDir)
	if err != nil {
		return err
	}
	c.writes <- text
	for late := time.After(c.startTime); ; {
		select {
		case m, open := <-c.messages:
			switch {
			case !open:
				return fmt.Errorf("did not answer the handshake, but %w", c.exitCause())
			case m.PID != nil:
				return nil
			case !c.handleReport(m):
				return fmt.Errorf("answered the handshake with %q, not its pid", m.Command)
			}
		case <-late:
			return fmt.Errorf("did not answer the handshake within %v; it must speak Storm's multilang protocol, and flush its output", c.startTime)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Storm's levels are trace, debug, info, warn and error.
var logLevels = map[string]slog.Level{"0": slog.LevelDebug, "1": slog.LevelDebug, "3": slog.LevelWarn, "4": slog.LevelError}

// handleReport deals with the commands that only tell us something, and reports whether m is one.
func (c *child) handleReport(m *message) bool {
	switch m.Command {
	case "log":
		c.logLines(logLevels[string(m.Level)], m.Text)
	case "error":
		c.lastError = strings.TrimSpace(m.Text)
		c.logLines(slog.LevelWarn, lastLine(c.lastError)) // a failure shows all of it
	case "metrics":
		c.logLines(slog.LevelDebug, fmt.Sprintf("metric %s = %s", m.Name, m.Params))
	default:
		return false
	}
	return true
}

// lastLine returns the line of a traceback that says the most.
func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

func (c *child) logLines(level slog.Level, text string) {
	for line := range strings.Lines(text) {
		c.log.Log(context.Background(), level, c.label+strings.TrimRight(line, "\r\n"))
	}
}

var (
	oneTaskID = fmt.Sprintf("[%d]", downstreamTask)
	noTaskID  = "[]"
)

// acceptEmit answers an emit, and reports whether its tuple is on the stream that is read.
func (c *child) acceptEmit(m *message) bool {
	stream, tasks := cmp.Or(m.Stream, defaultStream), oneTaskID
	if stream != c.stream {
		tasks = noTaskID
		if !c.warned {
			c.warned = true
			c.logLines(slog.LevelWarn, fmt.Sprintf("dropping what is emitted to stream %.60q, since `stream` is %q", stream, c.stream))
		}
	}
	if m.wantsTaskIDs() {
		c.send(tasks)
	}
	return stream == c.stream
}

var errCleanExit = errors.New("exited with status 0")

// exitCause says why messages was closed.
func (c *child) exitCause() error {
	cutShort := errors.Is(c.readError, io.ErrUnexpectedEOF)
	switch {
	case !cutShort && !errors.Is(c.readError, io.EOF):
		return c.readError
	case !c.process.exitsWithin(c.timeout):
		return errors.New("closed its standard output")
	case !c.process.status.Exited():
		return fmt.Errorf("was ended by a %s", c.process.status)
	case !c.process.status.Success():
		return fmt.Errorf("exited with status %d", c.process.status.ExitCode())
	case cutShort:
		return errors.New(`exited before the line "end" of a message`)
	}
	return errCleanExit
}

// fail kills the child. It returns what the child did wrong, with its last error and standard error.
func (c *child) fail(wrong error) error {
	c.process.kill()
	select {
	case <-c.stderr.ended:
	case <-time.After(2 * grace): // a process outside the group keeps writing
	}
	c.release()
	<-c.stderr.ended
	lastOutput := indented("its last error was:", c.lastError) +
		indented("its standard error ends with:", strings.Join(c.stderr.lines, "\n"))
	return fmt.Errorf("%s %w%s", c.command[0], wrong, lastOutput)
}

func indented(heading, text string) string {
	if text == "" {
		return ""
	}
	return "\n" + heading + "\n  " + strings.ReplaceAll(text, "\n", "\n  ")
}

// close ends the child in good order. Multilang libraries take the end of their input
// for an error, so what it says from here on is not shown.
func (c *child) close() {
	c.stderr.muted.Store(true)
	go func() {
		for range c.messages {
			continue // discarded, so that the child never blocks on its output
		}
	}()
	c.process.stop()
	c.release()
}

func (c *child) release() {
	close(c.released)
	c.process.release()
	c.process.exitsWithin(grace)
}

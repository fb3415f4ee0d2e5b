package exec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
)

func (b *bolt) handle(m *message) error {
	afterError := b.afterError
	b.afterError = m.Command == "error"
	switch m.Command {
	case "emit":
		return b.handleEmit(m)
	case "ack", "fail":
		return b.handleAnswer(m)
	case "sync":
		b.handleSync(afterError)
	default:
		if !b.child.handleReport(m) { // Storm's ShellBolt passes over these too
			b.child.logLines(slog.LevelDebug, fmt.Sprintf("unknown command %.60q", m.Command))
		}
	}
	return nil
}

func (b *bolt) handleSync(afterError bool) {
	c := b.call
	followsTuple := !b.pinged && b.awaitsSync()
	switch {
	case afterError && c != nil && c.oldest < c.sent && (!followsTuple || c.oldest <= c.synced):
		return // pystorm syncs after an error, in the middle of a tuple
	case followsTuple:
		if !b.function.acks {
			b.finish(c.synced)
		}
		c.synced++
	default:
		b.pinged, b.started = false, true
	}
	if c != nil {
		c.endsWithSync = true
	}
}

// finish notes that the program is done with a row.
func (b *bolt) finish(row int) {
	if b.call.answer(row) {
		b.waited = 0
	}
	b.child.lastError = ""
}

const (
	ownTuple   = -1 // a heartbeat or a tick
	earlierRow = -2
	unknownRow = -3
)

// row returns the row of the call that has an id, or one of the constants above.
func (b *bolt) row(id json.RawMessage) int {
	n, err := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	switch {
	case err != nil || n == 0 || n < tickID:
		return unknownRow
	case n < 0:
		return ownTuple
	case n < b.nextID:
		return earlierRow
	case b.call == nil || n-b.nextID >= int64(b.call.sent):
		return unknownRow
	}
	return int(n - b.nextID)
}

// handleAnswer takes an ack or a fail. It allows a second answer to one tuple, as when pystorm acks what its bolt has failed.
func (b *bolt) handleAnswer(m *message) error {
	row := b.row(m.ID)
	switch {
	case row == ownTuple, row == earlierRow && m.Command == "ack":
		return nil
	case row == earlierRow:
		return fmt.Errorf("failed tuple %s after it had finished with it", m.ID)
	case row == unknownRow:
		return fmt.Errorf("sent %s for the id %s, which no tuple has", m.Command, cmp.Or(shorten(m.ID), "null"))
	case m.Command == "fail":
		b.call.fail(row, b.failureCause())
	default:
		b.call.lastFailure = ""
	}
	b.call.endsWithSync = false
	if b.function.acks {
		b.finish(row)
	}
	return nil
}

func (b *bolt) failureCause() error {
	cause, reported := b.function.command[0]+" failed the tuple", b.child.lastError
	if reported != "" {
		cause += ": " + lastLine(reported)
	}
	if strings.Contains(reported, "\n") {
		cause += indented("its error was:", reported)
	}
	return errors.New(cause)
}

func (b *bolt) handleEmit(m *message) error {
	if !b.child.acceptEmit(m) {
		return nil
	}
	if !b.started && len(m.Anchors) == 0 {
		b.child.logLines(slog.LevelWarn, fmt.Sprintf("dropping %s, which was emitted before any input", shorten(joinValues(m.Tuple))))
		return nil
	}
	row, err := b.parent(m)
	if err != nil {
		return fmt.Errorf("emitted %s, %w", shorten(joinValues(m.Tuple)), err)
	}
	b.call.endsWithSync = false
	if b.call.isAbandoned() {
		return nil
	}
	if err := b.function.fields.ParseJSON(m.Tuple, b.call.out.Add(row)); err != nil {
		b.call.reject(row, fmt.Errorf("%s emitted %s: %w", b.function.command[0], shorten(joinValues(m.Tuple)), err))
	}
	return nil
}

func joinValues(values []json.RawMessage) []byte {
	return append(appendValues([]byte("["), len(values), func(dst []byte, i int) []byte { return append(dst, values[i]...) }), ']')
}

var (
	errNoParent = errors.New("which belongs to no tuple that it is working on; a function's results must stem from its input")
	errNoAnchor = errors.New("with no anchor, though it has read past a tuple that it has not acked; " +
		"anchor each emit to its tuple or, if the program never acks, set acks: false")
)

// parent returns the row that an emit is a result of: the earliest of its anchors, or
// else the one that the program is working on.
func (b *bolt) parent(m *message) (int, error) {
	c := b.call
	if c == nil {
		return 0, errNoParent
	}
	if len(m.Anchors) > 0 && b.function.acks {
		parent := c.sent
		for _, id := range m.Anchors {
			if row := b.row(id); row >= 0 {
				parent = min(parent, row)
			}
		}
		b.anchors = true
		if parent == c.sent {
			return 0, errNoParent
		}
		return parent, nil
	}
	switch {
	case c.oldest < c.synced:
		return 0, errNoAnchor
	case c.synced < c.heartbeats:
		return c.synced, nil
	case c.oldest < c.sent:
		return c.oldest, nil
	}
	return 0, errNoParent
}

package exec

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// call is one batch's tuples on their way through a bolt.
type call struct {
	ctx  context.Context
	in   *tuple.Chunk    // nil once abandoned
	out  plugins.Results // nil once abandoned
	done chan error

	firstID  int64  // row i has the id firstID + i
	answered []bool // one for each row
	sent     int
	oldest   int // the first row not yet answered
	// heartbeats counts the rows, from the first, that were each followed by a heartbeat.
	// synced counts those of the heartbeats that the program has answered.
	heartbeats, synced int
	// endsWithSync is set while the program's last message about the call is a sync.
	endsWithSync bool
	// lastFailure describes the last tuple to be answered, if the program failed it.
	lastFailure string
}

func newCall(ctx context.Context, in *tuple.Chunk, out plugins.Results) *call {
	return &call{ctx: ctx, in: in, out: out, done: make(chan error, 1), answered: make([]bool, in.Len)}
}

func (c *call) isAbandoned() bool { return c.in == nil }

// abandon lets the caller go. The program still has to answer what it was sent.
func (c *call) abandon() {
	c.in, c.out, c.answered = nil, nil, c.answered[:c.sent]
	c.done <- c.ctx.Err()
}

// answer reports whether the row was still open.
func (c *call) answer(row int) bool {
	wasOpen := !c.answered[row]
	c.answered[row] = true
	for c.oldest < c.sent && c.answered[c.oldest] {
		c.oldest++
	}
	return wasOpen
}

func (c *call) reject(row int, cause error) {
	if !c.isAbandoned() {
		c.out.Reject(row, cause)
	}
}

// fail rejects a row that the program failed. pystorm exits next, so the row is kept for that message.
func (c *call) fail(row int, cause error) {
	c.reject(row, cause)
	if !c.isAbandoned() {
		c.lastFailure = fmt.Sprintf("\nthe last tuple that it answered is %s: %v", shorten(c.in.FormatArray(nil, row)), cause)
	}
}

// describeProgress names the tuples that a program in trouble is likely to have been working on.
func (c *call) describeProgress() string {
	if c.isAbandoned() || c.oldest == c.sent {
		return c.lastFailure
	}
	return c.lastFailure + "\nthe first tuple that it had not finished is " + shorten(c.in.FormatArray(nil, c.oldest))
}

// The ids of our own tuples. Those of a call count from 1.
const heartbeatID, tickID = -1, -2

var (
	heartbeat  = fmt.Sprintf(`{"id":"%d","comp":"__system","stream":"__heartbeat","task":-1,"tuple":[]}`, heartbeatID)
	afterID    = fmt.Sprintf(`","comp":%q,"stream":%q,"task":%d,"tuple":[`, upstream, defaultStream, upstreamTask)
	tickFormat = `{"id":"` + strconv.Itoa(tickID) + `","comp":"__system","stream":"__tick","task":-1,"tuple":[%s]}`
)

// appendNext appends the message for the next row.
func (c *call) appendNext(dst []byte) []byte {
	dst = append(strconv.AppendInt(append(dst, `{"id":"`...), c.firstID+int64(c.sent), 10), afterID...)
	dst = appendValues(dst, len(c.in.Columns), func(dst []byte, i int) []byte { return appendValue(dst, c.in.Columns[i], c.sent) })
	c.sent++
	return append(dst, "]}"+messageEnd...)
}

func appendValues(dst []byte, n int, value func(dst []byte, i int) []byte) []byte {
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = value(dst, i)
	}
	return dst
}

// appendValue is FormatJSON, but writes a whole float as Storm does, so that Python reads a float.
func appendValue(dst []byte, column *tuple.Vector, row int) []byte {
	if column.Type.IsList() && !column.IsNil(row) {
		span := column.Spans[row]
		dst = appendValues(append(dst, '['), span.Len(), func(dst []byte, i int) []byte {
			return appendValue(dst, column.Elems, int(span.Start)+i)
		})
		return append(dst, ']')
	}
	start := len(dst)
	dst = column.FormatJSON(dst, row)
	if column.Type == tuple.Float && !column.IsNil(row) && !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

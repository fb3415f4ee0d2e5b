package text

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/fastregexp"
	"tridentctl/plugins/format/container"
)

// MultilineOption declares `multiline`. A format that lists it has its lines joined into records.
var MultilineOption = config.Field{Name: "multiline", Shape: config.String,
	Doc: "A regular expression. A record starts at each line that matches, and has the lines that follow."}

func readMultiline(v config.Value) *fastregexp.Regexp {
	if !v.IsGiven() {
		return nil
	}
	start, err := regexp.Compile(v.Text())
	switch {
	case err != nil:
		v.Errorf("%v", err)
		return nil
	case v.Text() == "", v.Text() == "true", v.Text() == "false":
		v.Errorf(`multiline takes a pattern for the first line of a record, such as '^\d{4}-' or '^\S'`)
	}
	return fastregexp.New(start)
}

// In a container's log, a record is over once the other stream has gone this far beyond its last line.
const (
	mostGap      = time.Second
	mostGapBytes = 256 << 10
)

// joiner is the Assembler for `multiline` and for container logs. It joins parts into lines,
// and lines into records, for stdout and stderr apart.
//
// A frame ends only where no record reaches across, so nothing of a record is kept from one
// frame to the next, and the same bytes give the same records however they are cut.
type joiner struct {
	Lines
	*input
	starts *fastregexp.Matcher // of multiline
	skips  skips               // at the start of the next frame

	// The rest is for one call of Assemble.
	records []joined // in the order of their starts
	parts   []part
	texts   []byte // of the parts that had to be unescaped
	line    []byte
	plain   []byte                 // a line without its colour codes
	open    [container.Streams]int // the record that further lines would join, or -1
	begun   [container.Streams]int // the line that lacks its last part, or -1
	current skips
}

// skips tells, for each stream, what is left of a record that was too long. The numbers are stored.
type skips [container.Streams]uint8

const (
	skipNothing = iota
	skipLines   // up to the next that starts a record
	skipParts   // up to the end of the line, and then lines
)

// joined is a record, or a line that may yet turn out to belong to one.
type joined struct {
	origin
	end         int // in the frame, after its last line
	first, last int // its parts
	size        int
	lastTime    int64
	cause       error
	isVoid      bool // it gives nothing
	isClosed    bool
	skipsAfter  skips
}

// part is a link in the list of a record's texts.
type part struct {
	text       []byte
	startsLine bool
	next       int // 0 for none
}

// joinerTag starts a joiner's state, and its skips follow.
const joinerTag = 'j'

func (in *input) newJoiner(state []byte) (Syntax, error) {
	j := &joiner{input: in}
	if in.multiline != nil {
		j.starts = in.multiline.NewMatcher()
	}
	if len(state) > 0 && (len(state) != 1+len(j.skips) || state[0] != joinerTag) {
		return nil, plugins.ErrBadFramerState
	}
	if len(state) > 0 {
		j.skips = skips(state[1:])
	}
	return j, nil
}

func (j *joiner) State() []byte {
	if j.skips == (skips{}) {
		return nil
	}
	return append([]byte{joinerTag}, j.skips[:]...)
}

func (*joiner) Assembles() bool { return true }

// cut is a place where a frame may end.
type cut struct {
	size, records, rows int
	skips               skips
}

func (j *joiner) Assemble(unread plugins.Unread, limit plugins.Limit, out *Assembly) (size int, err error) {
	j.records, j.parts, j.texts, j.current = j.records[:0], j.parts[:0], j.texts[:0], j.skips
	j.open, j.begun = [...]int{-1, -1}, [...]int{-1, -1}
	limit.Rows = cmp.Or(limit.Rows, math.MaxInt)
	// Envelopes and the other stream's lines make a record's span longer than its text.
	mostSpan := 2*j.recordBytes + 4*mostGapBytes

	var best, reach cut
	for at, isLast := 0, false; !isLast && best.rows < limit.Rows && best.size < limit.Bytes; {
		next := j.addLine(unread.Data, at, mostSpan, unread.Ended)
		if isLast = next == at; isLast {
			j.finish(unread, unread.Data[at:])
		}
		if at = next; at-best.size >= mostSpan {
			j.abandon()
		}
		for ; reach.records < len(j.records) && j.records[reach.records].isClosed; reach.records++ {
			reach.extend(&j.records[reach.records])
			if following := reach.records + 1; following < len(j.records) && j.records[following].offset < reach.size {
				continue
			}
			if best.size > 0 && (reach.size > limit.Bytes || reach.rows > limit.Rows) {
				isLast = true
				break
			}
			best, best.records = reach, reach.records+1
		}
	}
	if best.size > 0 {
		j.write(j.records[:best.records], best.size, out)
		j.skips = best.skips
	}
	clear(j.parts) // They must not keep the reader's buffer alive.
	return best.size, nil
}

func (c *cut) extend(r *joined) {
	if r.end >= c.size {
		c.size, c.skips = r.end, r.skipsAfter
	}
	if !r.isVoid {
		c.rows++
	}
}

// addLine takes the line of the file that starts at a place, and returns the place after it, or the same if it is not whole.
func (j *joiner) addLine(data []byte, at, most int, ended bool) int {
	if zeros := countZeros(data[at:]); zeros > 0 {
		j.records = append(j.records, joined{origin: origin{offset: at}, end: at + zeros, isVoid: true, isClosed: true, skipsAfter: j.current})
		return at + zeros
	}
	text, size, isWhole := j.cutLine(data[at:], most, ended)
	if size == 0 {
		return at
	}
	line := container.Line{Text: text, IsPartial: !isWhole}
	if j.isContainer {
		var err error
		if line, j.texts, err = container.Parse(text, j.texts); err != nil {
			j.parts = append(j.parts, part{text: text})
			j.records = append(j.records, joined{
				origin: origin{offset: at}, end: at + size, first: len(j.parts) - 1,
				cause: err, isVoid: IsBlank(text), isClosed: true, skipsAfter: j.current,
			})
			return at + size
		}
		j.closeIfLeftBehind(1-line.Stream, line.Time, at)
	}
	j.addPart(line, at, at+size)
	return at + size
}

// cutLine returns the line that data starts with, and its size with the line end, which is 0 if
// that is still to come. Of a line that has most bytes or more, it returns so many.
func (j *joiner) cutLine(data []byte, most int, ended bool) (text []byte, size int, isWhole bool) {
	text = data[:min(len(data), most)]
	end := bytes.IndexByte(text, '\n')
	if end >= 0 {
		text = text[:end]
	}
	// Inside a container's line, a CR is the program's, as in a progress bar.
	if first := bytes.IndexByte(text, '\r'); first >= 0 && !j.isContainer {
		end = first
	}
	switch {
	case end >= 0:
		return bytes.TrimSuffix(data[:end], []byte{'\r'}), AfterLineEnd(data, end, ended), true
	case len(text) == most:
		return text, most, false
	case ended:
		return text, len(text), true
	default:
		return nil, 0, false
	}
}

func (j *joiner) closeIfLeftBehind(stream uint8, now int64, at int) {
	if i := j.open[stream]; i >= 0 && j.begun[stream] < 0 && (now-j.records[i].lastTime > int64(mostGap) || at-j.records[i].end > mostGapBytes) {
		j.close(stream)
	}
}

func (j *joiner) close(stream uint8) {
	if i := j.open[stream]; i >= 0 {
		j.records[i].isClosed, j.open[stream] = true, -1
	}
}

// addPart takes a line, or a part of one, that lies between two places in the frame.
func (j *joiner) addPart(line container.Line, start, end int) {
	stream, this := line.Stream, len(j.parts)
	j.parts = append(j.parts, part{text: line.Text, startsLine: j.begun[stream] < 0})
	if j.begun[stream] < 0 {
		j.begun[stream] = len(j.records)
		j.records = append(j.records, joined{origin: origin{offset: start, stream: stream, time: line.Time}, first: this})
	} else {
		j.parts[j.records[j.begun[stream]].last].next = this
	}
	r := &j.records[j.begun[stream]]
	r.end, r.last, r.size, r.lastTime = end, this, r.size+len(line.Text), line.Time
	switch {
	case j.current[stream] == skipParts:
		r.isVoid, r.isClosed, j.begun[stream] = true, true, -1
		if !line.IsPartial {
			j.current[stream] = skipLines
		}
		r.skipsAfter = j.current
	case !line.IsPartial:
		j.endLine(stream)
	}
}

// endLine finds the record that a stream's newest line belongs to.
func (j *joiner) endLine(stream uint8) {
	i := j.begun[stream]
	r := &j.records[i]
	j.begun[stream] = -1
	switch line := j.textOf(r); {
	case j.multiline == nil:
		r.isClosed, j.current[stream] = true, skipNothing
	case j.startsRecord(line):
		j.close(stream)
		j.open[stream], j.current[stream] = i, skipNothing
	case j.open[stream] >= 0:
		whole := &j.records[j.open[stream]]
		j.parts[whole.last].next = r.first
		whole.end, whole.last, whole.size, whole.lastTime, whole.skipsAfter = r.end, r.last, whole.size+1+r.size, r.lastTime, j.current
		r.isVoid, r.isClosed = true, true
	case j.current[stream] == skipLines || IsBlank(line):
		r.isVoid, r.isClosed = true, true
	default:
		j.open[stream], r.lacksStart = i, true // Lines whose start is missing, as at the top of a rotated file, make a record of their own.
	}
	r.skipsAfter = j.current
}

// startsRecord reports whether a line matches `multiline`, as it is or as a terminal would show it.
func (j *joiner) startsRecord(line []byte) bool {
	if j.starts.Match(line) {
		return true
	}
	if !HasColours(line) && !bytes.HasPrefix(line, ByteOrderMark) {
		return false
	}
	j.plain = AppendUncoloured(j.plain[:0], bytes.TrimPrefix(line, ByteOrderMark))
	return j.starts.Match(j.plain)
}

// finish closes the records that the end of the data ends. Rest is what follows the last whole line.
func (j *joiner) finish(unread plugins.Unread, rest []byte) {
	isOver := unread.Ended || unread.Quiet && j.multiline != nil && (len(rest) == 0 || !j.isContainer && j.startsRecord(rest))
	for stream := range uint8(container.Streams) {
		if unread.Ended && j.begun[stream] >= 0 {
			j.endLine(stream)
		}
		if isOver && j.begun[stream] < 0 {
			j.close(stream)
		}
	}
}

// abandon closes all records, since the frame has found no end. What is left of those that are too long will be skipped.
func (j *joiner) abandon() {
	for stream := range uint8(container.Streams) {
		if i := j.open[stream]; i >= 0 && j.records[i].size > j.recordBytes {
			j.current[stream] = skipLines
		}
		j.close(stream)
		if i := j.begun[stream]; i >= 0 {
			j.records[i].isClosed, j.records[i].cause = true, j.tooLong()
			j.begun[stream], j.current[stream] = -1, skipParts
		}
	}
	reach := 0
	for _, r := range j.records {
		reach = max(reach, r.end)
	}
	for i := range j.records {
		if j.records[i].end == reach {
			j.records[i].skipsAfter = j.current
		}
	}
}

// textOf returns a line's text, which is valid until the next call.
func (j *joiner) textOf(r *joined) []byte {
	if r.first == r.last {
		return j.parts[r.first].text
	}
	j.line = j.appendText(j.line[:0], r)
	return j.line
}

func (j *joiner) appendText(dst []byte, r *joined) []byte {
	dst = append(dst, j.parts[r.first].text...)
	for i := j.parts[r.first].next; i != 0; i = j.parts[i].next {
		if j.parts[i].startsLine {
			dst = append(dst, '\n')
		}
		dst = append(dst, j.parts[i].text...)
	}
	return dst
}

// trimBlankLines drops those that end a record, since they only set it apart from the next.
func trimBlankLines(record []byte) []byte {
	for {
		end := bytes.LastIndexByte(record, '\n')
		if end < 0 || !IsBlank(record[end+1:]) {
			return record
		}
		record = record[:end]
	}
}

// write gives out records in the order in which they ended.
func (j *joiner) write(records []joined, size int, out *Assembly) {
	records = slices.DeleteFunc(records, func(r joined) bool { return r.isVoid })
	slices.SortFunc(records, func(a, b joined) int { return cmp.Compare(a.end, b.end) })
	out.Text = make([]byte, 0, size+2*plugins.SpareBytes+1)
	for i := range records {
		r, start := &records[i], len(out.Text)
		out.Text = j.appendText(out.Text, r)
		switch text := out.Text[start:]; {
		case r.cause == nil && len(text) > j.recordBytes:
			r.cause = j.tooLong()
		case r.cause == nil && j.Confine != nil && (bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, '\n') >= 0):
			r.cause = j.Confine(text)
		}
		if r.cause != nil {
			out.Text = out.Text[:min(len(out.Text), start+keptBytes)]
		} else if j.multiline != nil {
			out.Text = out.Text[:start+len(trimBlankLines(out.Text[start:]))]
		}
		out.add(r.origin, r.cause)
	}
}

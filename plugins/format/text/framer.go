package text

import (
	"bytes"
	"errors"
	"fmt"

	"tridentctl/plugins"
)

// keptBytes is how much of a record that is too long its dead letter holds.
const keptBytes = 1024

// framer cuts a UTF-8 stream into frames of whole records.
type framer struct {
	*input
	syntax Syntax
	name   string

	preamble int  // unread bytes before the first record: a byte order mark, titles, a header
	scan     Scan // the search for the end of the first record; IsRest while one that is too long is skipped
	state    []byte
	// hasBrokenRecords is set while Check objects often. WholeRecords would then scan a whole frame's worth of text for each.
	hasBrokenRecords bool
}

// extent is the records of a frame.
type extent struct {
	size     int // after the preamble
	records  int // -1 if they were not counted
	kind     extentKind
	assembly *Assembly // if the syntax makes one
}

type extentKind uint8

const (
	wholeRecords extentKind = iota
	tooLongStart            // the start of a record that is past max_record_bytes
	tooLongRest             // more of that record
)

// NewFramer resumes from a stored state. That is empty if it has nothing to tell, and otherwise:
//
//	1 byte   0, or inside a record that is too long, 1 + Scan.State
//	the rest Syntax.State, or one zero byte if that is empty
func (in *input) NewFramer(name string, state []byte) (_ plugins.Framer, err error) {
	f := &framer{input: in, name: name, state: state}
	if len(state) == 1 {
		return nil, plugins.ErrBadFramerState
	}
	if len(state) > 0 && state[0] > 0 {
		f.scan = Scan{State: state[0] - 1, IsRest: true}
	}
	var learnt []byte
	if len(state) > 0 && state[1] != 0 {
		learnt = state[1:]
	}
	f.syntax, err = in.syntax(name, learnt)
	return f, err
}

func (f *framer) State() []byte { return f.state }

func (f *framer) encodeState() []byte {
	learnt := f.syntax.State()
	switch {
	case f.scan.IsRest && learnt == nil:
		return []byte{1 + f.scan.State, 0}
	case f.scan.IsRest:
		return append([]byte{1 + f.scan.State}, learnt...)
	case learnt != nil:
		return append([]byte{0}, learnt...)
	default:
		return nil
	}
}

func (f *framer) Next(unread plugins.Unread, limit plugins.Limit) (plugins.Frame, error) {
	var found extent
	known, err := f.findPreamble(unread)
	switch assembler, isAssembler := f.syntax.(Assembler); {
	case !known || err != nil:
	case isAssembler && assembler.Assembles():
		found, err = f.assemble(assembler, unread, limit)
	default:
		found, err = f.findRecords(unread.Data[f.preamble:], limit, unread.Ended)
	}
	var located LineError
	switch {
	case errors.As(err, &located):
		line := unread.Line + int64(CountLines(unread.Data[:f.preamble])+located.Line)
		return plugins.Frame{}, fmt.Errorf("%s:%d: %w", f.name, line, located.Cause)
	case err != nil:
		return plugins.Frame{}, fmt.Errorf("%s: %w", f.name, err)
	case found.size > 0 || f.preamble > 0 && (unread.Drained || unread.Data[f.preamble-1] == 0):
		return f.take(unread, found), nil
	default:
		return plugins.Frame{}, nil
	}
}

// findPreamble reports whether it is known where the first record starts.
func (f *framer) findPreamble(unread plugins.Unread) (known bool, err error) {
	if unread.Offset == 0 && f.preamble == 0 {
		if bytes.HasPrefix(unread.Data, ByteOrderMark) {
			f.preamble, f.scan.At = len(ByteOrderMark), 0
		} else if !unread.Ended && bytes.HasPrefix(ByteOrderMark, unread.Data) {
			return false, nil
		}
		if err := CheckNotBinary(unread.Data); err != nil {
			return false, err
		}
	}
	if f.scan.IsRest {
		return true, nil
	}
	if zeros := countZeros(unread.Data[f.preamble:]); zeros > 0 {
		f.preamble += zeros // There may be gigabytes of them, so they make frames of their own.
		return false, nil
	}
	unread.Data = unread.Data[f.preamble:]
	size, known, err := f.syntax.Begin(unread)
	f.preamble += size
	return known, err
}

func (f *framer) findRecords(text []byte, limit plugins.Limit, ended bool) (extent, error) {
	if f.scan.IsRest {
		return f.skipTooLong(text, limit.Bytes, ended), nil
	}
	most := f.recordBytes
	end, next := f.syntax.FindEnd(&f.scan, text, most+1, ended)
	if end <= most && next == 0 {
		return extent{}, nil
	}
	isFirstLineOnly, err := f.syntax.Check(text[:end], end > most)
	switch window := limit.Bytes - f.preamble; {
	case err != nil:
		return extent{}, LineError{1, err}
	case isFirstLineOnly:
		// In a frame of its own, the line cannot run into the records below.
		_, next = Lines{}.FindEnd(&Scan{}, text, end, true)
		f.hasBrokenRecords = true
		return extent{size: next, records: 1}, nil
	case end > most:
		f.scan.IsRest = true
		return extent{size: most + 1, records: 1, kind: tooLongStart}, nil
	case next >= window:
		return extent{size: next, records: 1}, nil
	case limit.Rows > 0 || text[len(text)-1] == 0 || most < min(window, len(text)) || f.hasBrokenRecords:
		found := f.countRecords(text, window, limit.Rows, ended)
		f.hasBrokenRecords = f.hasBrokenRecords && found.size < window/16
		return found, nil
	case ended && len(text) <= window:
		return extent{size: f.syntax.WholeRecords(text, true), records: -1}, nil
	default:
		return extent{size: f.syntax.WholeRecords(prefix(text, window, ended), false), records: -1}, nil
	}
}

// countRecords takes records one at a time, to keep a limit on their number or their size.
func (f *framer) countRecords(text []byte, window, rows int, ended bool) (found extent) {
	for found.size < len(text) && text[found.size] != 0 && (rows == 0 || found.records < rows) {
		rest := text[found.size:]
		f.scan = Scan{}
		end, next := f.syntax.FindEnd(&f.scan, rest, window-found.size, ended)
		if next == 0 || found.size+next > window || end > f.recordBytes {
			break
		}
		if isFirstLineOnly, err := f.syntax.Check(rest[:end], false); isFirstLineOnly || err != nil {
			break
		}
		if !f.syntax.IsBlank(rest[:end]) {
			found.records++
		}
		found.size += next
	}
	return found
}

func (f *framer) skipTooLong(text []byte, window int, ended bool) extent {
	text = prefix(text, max(window, 2), ended)
	_, next := f.syntax.FindEnd(&f.scan, text, len(text), true)
	if f.scan.At < len(text) {
		f.scan.IsRest = false
		return extent{size: next, kind: tooLongRest}
	}
	return extent{size: len(text), kind: tooLongRest}
}

// take makes a frame, and moves past it.
func (f *framer) take(unread plugins.Unread, found extent) plugins.Frame {
	data, preamble := unread.Data, f.preamble
	frame := plugins.Frame{Size: preamble + found.size, Rows: found.records}
	if frame.Lines = linesBefore(unread, frame.Size); found.records < 0 {
		frame.Rows = frame.Lines + 1
	}
	frame.IsClosed = found.size == 0 && data[preamble-1] == 0 || found.assembly != nil && found.assembly.IsClosed
	switch {
	case found.assembly != nil && found.records == 0:
	case found.kind == tooLongStart:
		frame.Decode = func(b plugins.Block, out plugins.Collector) error {
			return out.Reject(f.tooLongRecord(skip(b, preamble)))
		}
	case found.kind == wholeRecords && found.size > 0:
		frame.Decode = func(b plugins.Block, out plugins.Collector) error {
			return f.decodeBlock(skip(b, preamble), found.assembly, out)
		}
	}
	if f.preamble, f.scan.At = 0, 0; !f.scan.IsRest {
		f.scan.State = 0
	}
	if preamble > 0 || found.kind != wholeRecords || f.state == nil || found.assembly != nil {
		f.state = f.encodeState()
	}
	return frame
}

// linesBefore returns the line ends in the first bytes of what is unread. It counts the others if that is less work.
func linesBefore(unread plugins.Unread, size int) int {
	if unread.Lines > 0 && size > len(unread.Data)/2 && unread.Data[size-1] == '\n' {
		return unread.Lines - CountLines(unread.Data[size:])
	}
	return CountLines(unread.Data[:size])
}

// skip returns a block without its first bytes.
func skip(b plugins.Block, size int) plugins.Block {
	b.Offset, b.Line, b.Data = b.Offset+int64(size), b.Line+int64(CountLines(b.Data[:size])), b.Data[size:]
	return b
}

func (f *framer) decodeBlock(b plugins.Block, assembly *Assembly, out plugins.Collector) error {
	d, _ := f.decoders.Get().(*Decoder)
	if d == nil {
		d = newDecoder(f.input)
	}
	d.Syntax = f.syntax
	err := d.decode(b, assembly, out)
	if len(b.Data) <= mostPooledBytes {
		f.decoders.Put(d)
	}
	return err
}

func (f *framer) tooLongRecord(b plugins.Block) *plugins.BadRecord {
	hint := ""
	if CountLines(b.Data) > 0 {
		hint = "; it has a quoted cell of many lines, so a closing quote may be missing"
	}
	return &plugins.BadRecord{
		Where:  fmt.Sprintf("%s:%d", b.Name, b.Line+1),
		Cause:  fmt.Errorf("%w%s", f.tooLong(), hint),
		Record: validText(b.Data[:min(len(b.Data), keptBytes)]),
	}
}

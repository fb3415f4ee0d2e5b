package format

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var errManyRows = errors.New("the message holds more than one row")

// messageDecoder joins messages into a text, which a splitter then reads as it would a file.
type messageDecoder struct {
	*decoder
	input *Input

	joined   []byte
	placed   []placement // one for each message of the chunk
	lastEnds []uint32    // where the line end after each joined message is
	chosen   []uint32    // the message of each tuple
}

// placement tells what became of a message. One with no record and no cause was nil.
type placement struct {
	record tuple.Span
	cause  error
}

// join takes as many values as make a chunk.
func (d *messageDecoder) join(values [][]byte) {
	values = values[:min(len(values), tuple.ChunkRows)]
	d.joinAll(values, false)
	if d.needsCare() {
		d.joinAll(values, true)
	}
	d.joined = slices.Grow(d.joined, bufferMargin)
}

// needsCare reports whether some message might not be exactly one record of the text.
func (d *messageDecoder) needsCare() bool {
	if d.table == nil && d.input.format != formatJSONL {
		return false
	}
	return bytes.Count(d.joined, []byte{'\n'}) != len(d.lastEnds) || bytes.IndexByte(d.joined, '\r') >= 0 ||
		d.table != nil && bytes.IndexByte(d.joined, '"') >= 0
}

func (d *messageDecoder) joinAll(values [][]byte, withCare bool) {
	d.joined, d.placed, d.lastEnds = d.joined[:0], d.placed[:0], d.lastEnds[:0]
	for _, value := range values {
		if len(d.joined) >= pieceBytes {
			return
		}
		if value == nil {
			d.placed = append(d.placed, placement{})
			continue
		}
		start := len(d.joined)
		err := d.add(value)
		if err == nil && withCare {
			err = d.confine(d.joined[start:])
		}
		if err != nil {
			d.joined, d.placed = d.joined[:start], append(d.placed, placement{cause: err})
			continue
		}
		d.lastEnds, d.joined = append(d.lastEnds, uint32(len(d.joined))), append(d.joined, '\n')
		d.placed = append(d.placed, placement{record: tuple.Span{Start: uint32(start), End: uint32(len(d.joined))}})
	}
}

// add appends a value as UTF-8, less one final newline.
func (d *messageDecoder) add(value []byte) (err error) {
	if d.input.encoding != nil || len(value) > 0 && value[0] >= byteOrderMark[0] {
		if value, err = io.ReadAll(d.input.decode(bytes.NewReader(value), value)); err != nil {
			return err
		}
		value = bytes.TrimPrefix(value, byteOrderMark)
	}
	if last := len(value) - 1; last >= 0 && value[last] == '\n' {
		value = value[:last]
	}
	if len(value) > d.input.recordBytes {
		return d.input.tooLong()
	}
	d.joined = append(d.joined, value...)
	return nil
}

// confine makes sure that a message's text is one record, and so cannot spoil the next.
func (d *messageDecoder) confine(text []byte) error {
	if d.table == nil {
		// In JSON a tab, like a line end, is white space between values and an error inside one.
		for i, c := range text {
			if isLineEnd(c) {
				text[i] = '\t'
			}
		}
		return nil
	}
	scanner := recordScanner{dialect: d.table.dialect}
	switch _, next := scanner.find(text, len(text), true); {
	case scanner.state == inQuotedCell:
		return errOpenQuote
	case next < len(text) || bytes.HasSuffix(text, []byte{'\n'}):
		return errManyRows
	}
	return nil
}

// parse fills the columns that are read from the joined text.
func (d *messageDecoder) parse(needed []bool) {
	// A splitter needs some text, and is given no end in this one.
	if len(d.joined) == 0 {
		d.joined = append(d.joined, '\n')
	}
	d.start(d.joined, needed)
	d.startChunk(len(d.lastEnds))
	d.splitter.split(d.decoder, d.lastEnds)
	for i := range d.columns {
		if c := &d.columns[i]; c.inRecord() {
			d.convert(c)
		}
	}
}

// deliver gives out the chunk, whose first message is the given one, and then its bad records.
func (d *messageDecoder) deliver(messages Messages, first int, out plugins.Collector) error {
	if err := d.sortFaults(); err != nil {
		return err
	}
	d.chooseRows(first)
	if d.fillChunk(messages); d.chunk.Len > 0 {
		if err := out.Emit(&d.chunk); err != nil {
			return err
		}
	}
	for i := 0; d.chunk.Len < len(d.placed) && i < len(d.placed); i++ {
		if cause := d.placed[i].cause; cause != nil {
			if err := out.Reject(d.badRecord(messages, first+i, cause)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *messageDecoder) badRecord(messages Messages, message int, cause error) *plugins.BadRecord {
	value := messages.Values()[message]
	if len(value) > d.input.recordBytes {
		value = value[:min(len(value), keptBytes)]
	}
	return &plugins.BadRecord{Where: messages.Where(message), Cause: cause, Record: validText(value)}
}

// chooseRows finds the row of each message that gives a tuple, and the cause of each
// bad one. Nil messages share a row after the last.
func (d *messageDecoder) chooseRows(first int) {
	d.kept, d.chosen = d.kept[:0], d.chosen[:0]
	row, faults := 0, d.faults
	for i := range d.placed {
		p, at := &d.placed[i], len(d.records)
		if row < len(d.records) && d.records[row] == p.record {
			at, row = row, row+1
		}
		if len(faults) > 0 && faults[0].record == p.record {
			p.cause, faults = faults[0].cause, faults[1:]
		} else if p.cause == nil && (at < len(d.records) || p.record.End == 0) {
			d.kept, d.chosen = append(d.kept, uint32(at)), append(d.chosen, uint32(first+i))
		}
	}
}

func (d *messageDecoder) fillChunk(messages Messages) {
	d.chunk.Len = len(d.kept)
	isEveryRow := len(d.records) == len(d.placed) && len(d.faults) == 0
	for i := range d.columns {
		switch c := &d.columns[i]; {
		case !c.needed:
			d.chunk.Columns[i] = nil
		case !c.inRecord():
			c.vector.Reset()
			messages.AppendMeta(c.vector, c.meta, d.chosen)
			d.chunk.Columns[i] = c.vector
		case isEveryRow:
			d.chunk.Columns[i] = c.vector
		default:
			c.vector.AppendNil()
			c.view.View(c.vector, d.kept)
			d.chunk.Columns[i] = c.view
		}
	}
}

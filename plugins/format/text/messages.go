package text

import (
	"bytes"
	"io"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// joinedBytes is how much text of messages is parsed at a time.
const joinedBytes = 256 << 10

// messageDecoder joins messages into a text, which a splitter then reads as it would a file.
type messageDecoder struct {
	*Decoder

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

func (in *input) Decode(messages plugins.Messages, needed []bool, out plugins.Collector) (err error) {
	d, _ := in.decoders.Get().(*messageDecoder)
	if d == nil {
		d = &messageDecoder{Decoder: newDecoder(in)}
		if d.Syntax, err = in.syntax("", nil); err != nil {
			return err
		}
	}
	values := messages.Values()
	for first := 0; first < len(values); first += len(d.placed) {
		d.join(values[first:])
		d.parse(needed)
		if err := d.deliver(messages, first, out); err != nil {
			return err
		}
	}
	if cap(d.joined) <= mostPooledBytes {
		in.decoders.Put(d)
	}
	return nil
}

// join takes as many values as make a chunk.
func (d *messageDecoder) join(values [][]byte) {
	values = values[:min(len(values), tuple.ChunkRows)]
	d.joinAll(values, false)
	if d.mayHoldSeveralRecords() {
		d.joinAll(values, true)
	}
	d.joined = slices.Grow(d.joined, 2*plugins.SpareBytes)
}

// mayHoldSeveralRecords reports whether some message might not be exactly one record of the text.
func (d *messageDecoder) mayHoldSeveralRecords() bool {
	if d.input.Confine == nil {
		return false
	}
	return bytes.Count(d.joined, []byte{'\n'}) != len(d.lastEnds) || bytes.IndexByte(d.joined, '\r') >= 0 ||
		d.input.Quote != 0 && bytes.IndexByte(d.joined, d.input.Quote) >= 0 ||
		d.input.Escape != 0 && bytes.IndexByte(d.joined, d.input.Escape) >= 0
}

func (d *messageDecoder) joinAll(values [][]byte, confine bool) {
	d.joined, d.placed, d.lastEnds = d.joined[:0], d.placed[:0], d.lastEnds[:0]
	for _, value := range values {
		if len(d.joined) >= joinedBytes {
			return
		}
		if value == nil {
			d.placed = append(d.placed, placement{})
			continue
		}
		start := len(d.joined)
		err := d.add(value)
		if err == nil && confine {
			err = d.input.Confine(d.joined[start:])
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
	if d.input.encoding != nil || len(value) > 0 && value[0] >= ByteOrderMark[0] {
		if value, err = io.ReadAll(d.input.decode(bytes.NewReader(value), value)); err != nil {
			return err
		}
		value = bytes.TrimPrefix(value, ByteOrderMark)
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

// parse fills the columns that are read from the joined text.
func (d *messageDecoder) parse(needed []bool) {
	// A splitter cannot start on an empty text. This line end is not among those that it splits.
	if len(d.joined) == 0 {
		d.joined = append(d.joined, '\n')
	}
	d.start(d.joined, needed)
	d.startChunk(len(d.lastEnds))
	d.splitter.Split(d.Decoder, d.lastEnds)
	for i := range d.Columns {
		if c := &d.Columns[i]; c.InRecord() {
			d.convert(c)
		}
	}
}

// deliver gives out the chunk, whose first message is the given one, and then its bad records.
func (d *messageDecoder) deliver(messages plugins.Messages, first int, out plugins.Collector) error {
	if err := d.sortFaults(); err != nil {
		return err
	}
	d.chooseRows(first)
	d.fillChunk(messages)
	describe := func(i int) *plugins.BadRecord { return d.badRecord(messages, int(d.chosen[i]), nil) }
	if err := d.emitChunk(d.kept, describe, out); err != nil {
		return err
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

func (d *messageDecoder) badRecord(messages plugins.Messages, message int, cause error) *plugins.BadRecord {
	value := messages.Values()[message]
	if len(value) > d.input.recordBytes {
		value = value[:min(len(value), keptBytes)]
	}
	return &plugins.BadRecord{Where: messages.Where(message), Cause: cause, Record: validText(value)}
}

// chooseRows finds the row of each message that gives a tuple, and the cause of each
// bad one. Nil messages share a row after the last, but among changes they are tombstones.
func (d *messageDecoder) chooseRows(first int) {
	d.kept, d.chosen = d.kept[:0], d.chosen[:0]
	row, faults := 0, d.faults
	for i := range d.placed {
		p, at := &d.placed[i], len(d.Records)
		if row < len(d.Records) && d.Records[row] == p.record {
			at, row = row, row+1
		}
		if len(faults) > 0 && faults[0].record == p.record {
			p.cause, faults = faults[0].cause, faults[1:]
		} else if p.cause == nil && (at < len(d.Records) || p.record.End == 0 && d.changes == nil) {
			d.kept, d.chosen = append(d.kept, uint32(at)), append(d.chosen, uint32(first+i))
		}
	}
}

func (d *messageDecoder) fillChunk(messages plugins.Messages) {
	d.chunk.Len = len(d.kept)
	isEveryRow := len(d.Records) == len(d.placed) && len(d.faults) == 0
	for i := range d.Columns {
		switch c := &d.Columns[i]; {
		case !c.needed:
			d.chunk.Columns[i] = nil
		case !c.InRecord():
			c.Vector.Reset()
			messages.AppendMeta(c.Vector, c.Meta, d.chosen)
			d.chunk.Columns[i] = c.Vector
		case isEveryRow:
			d.chunk.Columns[i] = c.Vector
		default:
			c.Vector.AppendNil()
			c.view.View(c.Vector, d.kept)
			d.chunk.Columns[i] = c.view
		}
	}
}

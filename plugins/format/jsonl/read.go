package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

const oneObjectALine = "an input that starts as JSON lines needs one whole object on each line"

var (
	errArray  = errors.New("this is a JSON array, where an object is expected")
	errPretty = errors.New("this is JSON spread over several lines, but " + oneObjectALine + "; `jq -c .` converts it")
)

type splitter struct {
	jsontext.Walker
	root              *jsontext.Member
	isSpellingChecked *atomic.Bool   // shared by all splitters
	cells             [][]tuple.Span // by field, from a group's first row on
}

func (s *splitter) Start(d *text.Decoder) {
	d.FindLines()
	s.Reset(d.Text)
}

func (s *splitter) Split(d *text.Decoder, ends []uint32) {
	// Cells are best unquoted while their text is in the cache, but that makes a null look absent.
	checksSpelling, unquoted := d.Block.Log != nil && !s.isSpellingChecked.Load(), 0
	for group := range slices.Chunk(ends, jsontext.GroupLines) {
		s.splitGroup(d, group)
		if !checksSpelling {
			s.unquoteFrom(d, unquoted)
			unquoted = len(d.Records)
		}
	}
	if checksSpelling && len(d.Records) > 0 {
		s.warnOfMisspelling(d, d.Raw(d.Records[0]), func(i int) bool {
			return !slices.ContainsFunc(d.Columns[i].Cells[:len(d.Records)], func(cell tuple.Span) bool { return cell.End > 0 })
		})
		s.unquoteFrom(d, 0)
	}
}

func (s *splitter) unquoteFrom(d *text.Decoder, from int) {
	for i := range d.Columns {
		if c := &d.Columns[i]; c.InRecord() && from < len(d.Records) {
			s.unquote(d, c, from)
		}
	}
}

// splitGroup takes the lines that have the expected shape all at once, and the others one by one.
func (s *splitter) splitGroup(d *text.Decoder, ends []uint32) {
	matched, first := uint64(0), len(d.Records)
	if d.IsUTF8 && s.ExpectsShape(s.root) {
		s.cells = s.cells[:0]
		for i := range d.Columns {
			s.cells = append(s.cells, d.Columns[i].Cells[first:])
		}
		matched = s.Group(d.Next, ends, s.cells)
	}
	if bits.OnesCount64(matched) == len(ends) {
		d.TakeRecords(ends)
		return
	}
	for line, end := range ends {
		record := d.NextRecord(end)
		if matched>>line&1 != 0 {
			for i, cells := range s.cells {
				s.Found[i] = cells[line]
			}
		} else if !d.IsUTF8 && !d.CheckUTF8(record) || !s.walk(d, record) {
			continue
		}
		for i, value := range s.Found {
			d.Columns[i].Cells[len(d.Records)] = value
		}
		d.Records = append(d.Records, record)
	}
}

// walk reports whether a record is an object.
func (s *splitter) walk(d *text.Decoder, record tuple.Span) bool {
	start := record.Start
	if d.Text[start] != '{' {
		if bytes.HasPrefix(d.Text[start:], text.ByteOrderMark) {
			start += uint32(len(text.ByteOrderMark)) // where files were joined
		}
		if start = jsontext.SkipPadding(d.Text, start); text.IsLineEnd(d.Text[start]) {
			return false
		}
	}
	if end := s.Object(start, s.root); end != 0 {
		if end = jsontext.SkipPadding(d.Text, end); text.IsLineEnd(d.Text[end]) {
			return true
		}
		s.ProblemAt, s.Problem = end, "text follows the object, and "+oneObjectALine+"; `jq -c .` puts objects in a row on lines of their own"
	}
	d.Refuse(record, s.explain(d.Raw(record), int(s.ProblemAt-record.Start)))
	return false
}

func (s *splitter) explain(line []byte, at int) error {
	switch trimmed := bytes.TrimSpace(bytes.TrimPrefix(line, text.ByteOrderMark)); {
	case container.IsLine(line):
		return errors.New("invalid JSON" + text.ContainerAdvice)
	case bytes.HasPrefix(trimmed, []byte("[")):
		return errArray
	case string(trimmed) == "{":
		return errPretty
	case at == 0 && bytes.ContainsAny(trimmed, " \t,=") && !bytes.ContainsAny(trimmed, "{}"):
		return fmt.Errorf("invalid JSON at column 1, %s: expected an object; for other text, set `format`, such as csv, logfmt or syslog", field.Excerpt(line))
	case at == len(line):
		return fmt.Errorf("invalid JSON: the line ends too soon (%s); %s", s.Problem, oneObjectALine)
	default:
		return fmt.Errorf("invalid JSON at column %d, %s: %s", utf8.RuneCount(line[:at])+1, field.Excerpt(line[at:]), s.Problem)
	}
}

// refuseNotFinite refuses the rows in which a field's value is NaN or an infinity, unless that stands for nil.
func refuseNotFinite(d *text.Decoder, c *text.Column, from int) {
	for row, cell := range c.Cells[from:len(d.Records)] {
		if value := d.Text[cell.Start:cell.End]; jsontext.IsNotFinite(value) && !c.IsNil(value) {
			d.Refuse(d.Records[from+row], c.BadValue(value, field.ErrNotFinite))
		}
	}
}

// unquote turns a column's JSON values, from a row on, into the text that they stand for.
func (s *splitter) unquote(d *text.Decoder, c *text.Column, from int) {
	if s.HasNotFinite {
		refuseNotFinite(d, c, from)
	}
	if c.Type == tuple.JSON || c.Type == tuple.List {
		return
	}
	isUsed, mayEscape := c.IsUsed(), s.Escaped > d.Records[from].Start
	cells := c.Cells[:len(d.Records)]
	for row := from; row < len(cells); row++ {
		if !mayEscape {
			row += unquotePlain(cells[row:], d.Text)
		}
		if row == len(cells) {
			return
		}
		cell := cells[row]
		switch first := d.Text[cell.Start]; {
		case cell.End == 0 || first == 'n':
			cells[row] = tuple.Span{}
			c.Vector.SetNil(row)
		case first == '"' && cell.Len() == 2 && c.Type == tuple.Bytes: // an empty cell would be nil
		case first == '"':
			cells[row] = tuple.Span{Start: cell.Start + 1, End: cell.End - 1}
			if inside := d.Text[cell.Start+1 : cell.End-1]; mayEscape && isUsed && bytes.IndexByte(inside, '\\') >= 0 {
				cells[row] = d.Rewrite(jsontext.AppendUnescaped, inside)
			}
		case first == '{' || first == '[':
			d.Refuse(d.Records[row], c.BadValue(d.Text[cell.Start:cell.End], field.ErrComposite))
		}
	}
}

// unquotePlain takes the cells up to the first that is neither a number nor a string with something in it. None has an escape.
func unquotePlain(cells []tuple.Span, text []byte) int {
	for row, cell := range cells {
		switch first := text[cell.Start]; {
		case first == '"' && cell.Len() > 2:
			cells[row] = tuple.Span{Start: cell.Start + 1, End: cell.End - 1}
		case first-'-' > '9'-'-' || cell.End == 0:
			return row
		}
	}
	return len(cells)
}

package format

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"tridentctl/plugins/tuple"
)

const oneObjectALine = "format jsonl needs one whole object on each line"

var (
	errArray     = errors.New("this is a JSON array, but " + oneObjectALine + "; `jq -c '.[]'` converts it")
	errPretty    = errors.New("this is JSON spread over several lines, but " + oneObjectALine + "; `jq -c .` converts it")
	errComposite = errors.New("an object or array needs a field of type json or list")
)

// checkJSONStart refuses a stream that is one JSON array or indented JSON. Skipping its lines
// as bad records would leave the few that happen to be objects. It reports whether text is enough to tell.
func checkJSONStart(text []byte, ended bool) (known bool, err error) {
	const space = " \t\r\n"
	start := bytes.TrimLeft(text, space)
	if len(start) == 0 {
		return ended, nil
	}
	inside := bytes.TrimLeft(start[1:], space)
	switch {
	case start[0] != '[' && start[0] != '{':
		return true, nil
	case len(inside) == 0:
		return ended, nil
	case start[0] == '{' && inside[0] == '"' && bytes.ContainsAny(start[:len(start)-len(inside)], "\r\n"):
		err = errPretty
	case start[0] == '[' && inside[0] == '{':
		// An array on one line is only a bad record, if objects follow it.
		line, rest := cutLine(start)
		rest = bytes.TrimLeft(rest, space)
		if len(rest) == 0 && !ended {
			return false, nil
		}
		if !bytes.HasSuffix(bytes.TrimRight(line, space), []byte("]")) || !bytes.HasPrefix(rest, []byte("{")) {
			err = errArray
		}
	}
	if err != nil {
		return true, lineError{1 + int64(countLines(text[:len(text)-len(start)])), err}
	}
	return true, nil
}

type jsonSplitter struct {
	jsonWalker
	root *member
}

func (s *jsonSplitter) start(d *decoder) {
	d.findLines()
	s.text, s.stops, s.escaped = d.text, stringStops.Bitmap(s.stops, d.text), 0
	if s.found == nil {
		s.found = make([]tuple.Span, len(d.columns))
	}
}

func (s *jsonSplitter) split(d *decoder, ends []uint32) {
	for _, end := range ends {
		record := d.nextRecord(end)
		if (d.isUTF8 || d.checkUTF8(record)) && s.walk(d, record) {
			for i, value := range s.found {
				d.columns[i].cells[len(d.records)] = value
			}
			d.records = append(d.records, record)
		}
	}
	d.warnOfMisspelling()
	for i := range d.columns {
		if c := &d.columns[i]; c.inRecord() {
			s.unquote(d, c)
		}
	}
}

// walk reports whether a record is an object.
func (s *jsonSplitter) walk(d *decoder, record tuple.Span) bool {
	start := record.Start
	if s.text[start] != '{' {
		if bytes.HasPrefix(s.text[start:], byteOrderMark) {
			start += uint32(len(byteOrderMark)) // where files were joined
		}
		if start = skipPadding(s.text, start); isLineEnd(s.text[start]) {
			return false
		}
	}
	clear(s.found)
	if s.text[start] != '{' {
		s.fail(start, "expected an object")
	} else if end := s.object(start, s.root, 1); end != 0 {
		s.note(s.root, start, end)
		if end = skipPadding(s.text, end); isLineEnd(s.text[end]) {
			return true
		}
		s.fail(end, "text follows the object, and "+oneObjectALine)
	}
	d.refuse(record, s.explain(d.raw(record), int(s.problemAt-record.Start)))
	return false
}

func (s *jsonSplitter) explain(line []byte, at int) error {
	switch trimmed := bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark)); {
	case bytes.HasPrefix(trimmed, []byte("[")):
		return errArray
	case string(trimmed) == "{":
		return errPretty
	case at == len(line):
		return fmt.Errorf("invalid JSON: the line ends too soon (%s); %s", s.problem, oneObjectALine)
	default:
		return fmt.Errorf("invalid JSON at column %d, %s: %s", utf8.RuneCount(line[:at])+1, shorten(line[at:]), s.problem)
	}
}

// unquote turns a column's JSON values into the text that they stand for.
func (s *jsonSplitter) unquote(d *decoder, c *column) {
	if c.Type == tuple.JSON || c.Type == tuple.List {
		return
	}
	isUsed, mayEscape := c.isUsed(), len(d.records) > 0 && s.escaped > d.records[0].Start
	cells := c.cells[:len(d.records)]
	for row, cell := range cells {
		switch first := s.text[cell.Start]; {
		case cell.End == 0 || first == 'n':
			cells[row] = tuple.Span{}
			c.vector.SetNil(row)
		case first == '"':
			cells[row] = tuple.Span{Start: cell.Start + 1, End: cell.End - 1}
			if inside := s.text[cell.Start+1 : cell.End-1]; mayEscape && isUsed && bytes.IndexByte(inside, '\\') >= 0 {
				cells[row] = d.rewrite(appendUnescaped, inside)
			}
		case first == '{' || first == '[':
			d.refuse(d.records[row], c.badValue(s.text[cell.Start:cell.End], errComposite))
		}
	}
}

package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
)

// documentState is stored for a stream that is a document: arrays, or indented objects in a row.
const documentState = '['

var (
	errCutShort   = errors.New("the JSON is cut short: the input ends before a closing bracket, or one is missing from here on")
	errOpenString = errors.New("invalid JSON: a string has no closing quote, so the records from here on cannot be told apart")
)

// syntax is that of lines, unless the stream starts as a document. A document's records are
// assembled, each on one line.
type syntax struct {
	text.Lines
	recordBytes           int
	isSettled, isDocument bool
}

func newSyntax(state []byte, recordBytes int) (text.Syntax, error) {
	if len(state) > 0 && !bytes.Equal(state, []byte{documentState}) {
		return nil, plugins.ErrBadFramerState
	}
	return &syntax{recordBytes: recordBytes, isSettled: len(state) > 0, isDocument: len(state) > 0}, nil
}

func (s *syntax) State() []byte {
	if !s.isDocument {
		return nil
	}
	return []byte{documentState}
}

func (s *syntax) Begin(unread plugins.Unread) (size int, known bool, err error) {
	if s.isSettled || unread.Line > 0 {
		return 0, true, nil
	}
	is, known := isDocument(unread.Data, unread.Drained, unread.Ended)
	s.isSettled, s.isDocument = known, known && is
	return 0, known, nil
}

func (s *syntax) Assembles() bool { return s.isDocument }

// Assemble ends a frame before the comma or bracket that follows a record. The next frame can
// tell from that whether it is inside an array, so nothing more has to be stored.
func (s *syntax) Assemble(unread plugins.Unread, limit plugins.Limit, out *text.Assembly) (size int, err error) {
	data := unread.Data
	out.IsClosed = true
	for size < len(data) {
		start, end, err := s.findRecord(data[size:], unread)
		isFull := size+end > limit.Bytes || start < end && limit.Rows > 0 && out.Len() == limit.Rows
		switch {
		case err != nil && size == 0:
			return 0, text.LineError{Line: 1 + text.CountLines(data[:start]), Cause: err}
		case err != nil, end == 0, size > 0 && isFull:
			return size, nil
		case start < end:
			if out.Text == nil {
				out.Text = make([]byte, 0, min(len(data), limit.Bytes)+2*plugins.SpareBytes+1)
			}
			had := len(out.Text)
			out.Text = append(out.Text, data[size+start:size+end]...)
			flatten(out.Text[had:])
			out.Add(size + start)
		}
		size += end
	}
	return size, nil
}

// findRecord returns where the next value is in data. Both places are the same after white
// space or a closing bracket, and end is 0 if more is needed.
func (s *syntax) findRecord(data []byte, unread plugins.Unread) (start, end int, err error) {
	isLast := unread.Ended && !unread.IsPrefix
	start = skipSpace(data, 0)
	switch {
	case start == len(data) && data[start-1] == '\r' && !unread.Ended:
		return start - 1, start - 1, nil // A line feed may follow.
	case start == len(data):
		return start, start, nil
	case data[start] == ']':
		return start + 1, start + 1, nil
	}
	inArray := data[start] == '[' || data[start] == ','
	if inArray {
		start = skipSpace(data, start+1)
	}
	size := 0
	switch {
	case start == len(data):
	case inArray && data[start] == ']':
		return start + 1, start + 1, nil
	case !inArray && data[start] != '{', data[start] == ',', data[start] == '}':
		line, _ := text.CutLine(data[start:])
		return start, 0, fmt.Errorf("invalid JSON at %s: expected an object, so the records from here on cannot be told apart", field.Excerpt(line[:1]))
	default:
		var scanner valueScanner
		if size = scanner.scan(data[start:min(len(data), start+s.recordBytes+1)]); scanner.isBroken {
			return start, 0, errOpenString
		}
	}
	switch end = start + size; {
	case size > s.recordBytes, size == 0 && len(data)-start > s.recordBytes:
		return start, 0, fmt.Errorf("the JSON value that starts here is longer than max_record_bytes (%d), or lacks a closing bracket; "+
			"if the records are in an array inside it, jq can take that out, as in `jq '.features'`", s.recordBytes)
	case size == 0 && unread.Ended, size > 0 && inArray && isLast && skipSpace(data, end) == len(data):
		return start, 0, errCutShort
	case size == 0, inArray && !unread.Ended && skipSpace(data, end) == len(data):
		return 0, 0, nil // An element waits for what follows it, so that an array that stops there is noticed.
	}
	return start, end, nil
}

func skipSpace(data []byte, at int) int {
	for at < len(data) && (text.IsPadding(data[at]) || text.IsLineEnd(data[at]) || data[at] == 0) {
		at++
	}
	// A mark is left where files were joined.
	if at < len(data) && data[at] == text.ByteOrderMark[0] && bytes.HasPrefix(data[at:], text.ByteOrderMark) {
		return skipSpace(data, at+len(text.ByteOrderMark))
	}
	return at
}

// valueScanner finds the end of a value by its quotes and brackets, and checks nothing else.
type valueScanner struct {
	inString bool
	isBroken bool // a line ends inside a string
}

var (
	stringStops = [256]bool{'"': true, '\\': true, '\n': true, '\r': true}
	depthSteps  = [256]int8{'{': 1, '[': 1, '}': -1, ']': -1}
)

// scan returns the size of the value that data starts with, or 0 if it does not end.
func (s *valueScanner) scan(data []byte) int {
	if data[0] != '{' && data[0] != '[' && data[0] != '"' {
		return max(0, bytes.IndexAny(data, ",]}"+whiteSpace))
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		if data[i] == '"' {
			if i = s.skipString(data, i+1); s.inString {
				return 0
			}
		}
		if depth += int(depthSteps[data[i]]); depth == 0 {
			return i + 1
		}
	}
	return 0
}

// skipString returns the place of a string's closing quote, or sets inString.
func (s *valueScanner) skipString(data []byte, at int) int {
	for ; at < len(data); at++ {
		if !stringStops[data[at]] {
			continue
		}
		if data[at] == '"' {
			return at
		}
		if s.isBroken = data[at] != '\\'; s.isBroken {
			break
		}
		at++
	}
	s.inString = true
	return at
}

// flatten puts a value on one line. In JSON a tab, like a line end, is white space between
// values and an error inside one.
func flatten(value []byte) {
	for _, lineEnd := range [...]byte{'\n', '\r'} {
		rest := value
		for at := bytes.IndexByte(rest, lineEnd); at >= 0; at = bytes.IndexByte(rest, lineEnd) {
			rest[at], rest = '\t', rest[at+1:]
		}
	}
}

// unfold returns a whole text with one record a line. A text that is
// one JSON document gives its object, or the elements of its array. Any other is unchanged.
func unfold(data []byte) []byte {
	document := bytes.TrimSpace(bytes.TrimPrefix(data, text.ByteOrderMark))
	if len(document) == 0 {
		return data
	}
	isArray := document[0] == '['
	if !isArray && !bytes.ContainsAny(document, "\r\n") || !json.Valid(document) {
		return data
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	if isArray {
		if _, err := decoder.Token(); err != nil {
			return data
		}
	}
	var lines bytes.Buffer
	var record json.RawMessage
	for decoder.More() {
		if decoder.Decode(&record) != nil || json.Compact(&lines, record) != nil {
			return data
		}
		lines.WriteByte('\n')
	}
	return lines.Bytes()
}

package jsonl

import (
	"bytes"
	"encoding/json"

	"tridentctl/plugins"
	"tridentctl/plugins/format/text"
)

// syntax is that of lines, but refuses a stream that is one JSON document.
type syntax struct {
	text.Lines
	recordBytes int
}

func (s syntax) Begin(unread plugins.Unread) (size int, known bool, err error) {
	if unread.Offset > 0 {
		return 0, true, nil
	}
	known, err = checkStart(unread.Data, unread.Ended || len(unread.Data) > s.recordBytes)
	return 0, known, err
}

// checkStart refuses a stream that is one JSON array or indented JSON. Skipping its lines
// as bad records would leave the few that happen to be objects. It reports whether data is enough to tell.
func checkStart(data []byte, ended bool) (known bool, err error) {
	const space = " \t\r\n"
	start := bytes.TrimLeft(data, space)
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
		line, rest := text.CutLine(start)
		rest = bytes.TrimLeft(rest, space)
		if len(rest) == 0 && !ended {
			return false, nil
		}
		if !bytes.HasSuffix(bytes.TrimRight(line, space), []byte("]")) || !bytes.HasPrefix(rest, []byte("{")) {
			err = errArray
		}
	}
	if err != nil {
		return true, text.LineError{Line: 1 + text.CountLines(data[:len(data)-len(start)]), Cause: err}
	}
	return true, nil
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

package exec

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	messageEnd      = "\nend\n"
	maxMessageBytes = 64 << 20
	strayOutputHint = "standard output is for the protocol alone, so print anything else to standard error"
)

// message is anything that a program may send.
type message struct {
	Command     string            `json:"command"`
	PID         json.RawMessage   `json:"pid"`
	ID          json.RawMessage   `json:"id"`
	Anchors     anchors           `json:"anchors"`
	Stream      string            `json:"stream"`
	Task        int64             `json:"task"`
	NeedTaskIDs *bool             `json:"need_task_ids"`
	Tuple       []json.RawMessage `json:"tuple"`
	Text        string            `json:"msg"`
	Level       json.RawMessage   `json:"level"`
	Name        json.RawMessage   `json:"name"`
	Params      json.RawMessage   `json:"params"`
}

// anchors is a list of ids, or a lone one.
type anchors []json.RawMessage

func (a *anchors) UnmarshalJSON(text []byte) error {
	if text[0] == '[' || isNull(text) {
		return json.Unmarshal(text, (*[]json.RawMessage)(a))
	}
	*a = anchors{bytes.Clone(text)}
	return nil
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// wantsTaskIDs reports whether an emit waits to be told where its tuple went.
func (m *message) wantsTaskIDs() bool { return m.Task == 0 && (m.NeedTaskIDs == nil || *m.NeedTaskIDs) }

// messageReader cuts a program's output into messages: JSON, then a line "end".
type messageReader struct {
	lines *bufio.Reader
	text  []byte
}

func newMessageReader(r io.Reader) *messageReader {
	return &messageReader{lines: bufio.NewReaderSize(r, 64<<10)}
}

// next returns io.EOF if the output ends between messages, and io.ErrUnexpectedEOF if within one.
func (r *messageReader) next() (*message, error) {
	r.text = r.text[:0]
	for lineStart := 0; ; {
		part, err := r.lines.ReadSlice('\n')
		if len(r.text) == 0 {
			part = bytes.TrimLeft(part, " \t\r\n\ufeff")
		}
		r.text = append(r.text, part...)
		switch line := r.text[lineStart:]; {
		case len(r.text) > 0 && r.text[0] != '{': // no need to wait for an end that may never come
			return nil, fmt.Errorf("printed %s, which is not a message; %s", quoteStart(r.text), strayOutputHint)
		case len(r.text) > maxMessageBytes:
			return nil, fmt.Errorf("sent a message longer than the limit of 64MiB, starting %s", quoteStart(r.text))
		case errors.Is(err, bufio.ErrBufferFull):
		case string(bytes.TrimRight(line, "\r\n")) == "end":
			return parseMessage(r.text[:lineStart])
		case err != nil && len(r.text) > 0:
			return nil, io.ErrUnexpectedEOF
		case err != nil:
			return nil, io.EOF
		default:
			lineStart = len(r.text)
		}
	}
}

func parseMessage(text []byte) (*message, error) {
	m := new(message)
	err := json.Unmarshal(text, m)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("sent %s, in which %q cannot be a JSON %s", quoteStart(text), wrong.Field, wrong.Value)
	} else if err != nil {
		return nil, fmt.Errorf("sent %s, which is not valid JSON: %w", quoteStart(text), err)
	}
	if m.Command == "" && m.PID == nil {
		return nil, fmt.Errorf("sent %s, which has no command; %s", quoteStart(text), strayOutputHint)
	}
	return m, nil
}

func quoteStart(text []byte) string { return fmt.Sprintf("%#q", shorten(bytes.TrimSpace(text))) }

func shorten(text []byte) string {
	const most = 200
	if len(text) <= most {
		return strings.ToValidUTF8(string(text), string(utf8.RuneError))
	}
	return strings.ToValidUTF8(string(text[:most]), "") + "..."
}

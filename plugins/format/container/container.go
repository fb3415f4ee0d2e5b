// Package container reads the lines in which container runtimes store a program's output:
// those of CRI, as under /var/log/pods, and those of Docker's json-file driver.
package container

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// Envelope is the value of `envelope` for container logs.
const Envelope = "container"

// Meta lists what the envelope tells of a record.
var Meta = tuple.Schema{{Name: "time", Type: tuple.Time}, {Name: "stream", Type: tuple.String}}

// Streams is the number of StreamNames.
const Streams = 2

// StreamNames has the name of each Line.Stream.
var StreamNames = [Streams]string{"stdout", "stderr"}

// Line is a line that a program wrote, or a part of one.
type Line struct {
	Text      []byte // without a line end
	Time      int64
	Stream    uint8
	IsPartial bool // the stream's next part continues it
}

var (
	errNotContainer = errors.New("this is not a line of a container's log, which looks like `2026-03-01T10:00:00Z stdout F text` " +
		`or {"log":"text\n","stream":"stdout","time":"…"}; if no line does, remove ` + "`envelope`")

	timeFormat = sync.OnceValue(func() *timefmt.Format {
		format, _ := timefmt.New("", "") // The default cannot be refused.
		return format
	})
)

// Parse reads one line of a log. Text that has to be unescaped is appended to texts.
func Parse(raw, texts []byte) (line Line, _ []byte, err error) {
	var when, stream []byte
	if len(raw) > 0 && raw[0] == '{' {
		start := len(texts)
		texts, stream, when = parseDocker(raw, texts)
		text, isWhole := bytes.CutSuffix(texts[start:], []byte{'\n'})
		line.Text, line.IsPartial = text, !isWhole
	} else {
		line, stream, when = parseCRI(raw)
	}
	number := slices.Index(StreamNames[:], string(stream))
	if number < 0 {
		return line, texts, errNotContainer
	}
	if line.Time, err = timeFormat().Parse(when); err != nil {
		return line, texts, fmt.Errorf("the container log's time cannot be read: %.60q", when)
	}
	if line.Stream = uint8(number); !line.IsPartial {
		line.Text = bytes.TrimRight(line.Text, "\r") // as a terminal adds
	}
	return line, texts, nil
}

// IsLine reports whether Parse takes a line.
func IsLine(raw []byte) bool {
	_, _, err := Parse(raw, nil)
	return err == nil
}

// parseCRI reads `TIME STREAM TAGS TEXT`, whose first tag is F or P. It returns no stream for anything else.
func parseCRI(raw []byte) (line Line, stream, when []byte) {
	space := []byte{' '}
	when, raw, _ = bytes.Cut(raw, space)
	stream, raw, _ = bytes.Cut(raw, space)
	tags, text, _ := bytes.Cut(raw, space)
	if len(tags) == 0 || tags[0] != 'F' && tags[0] != 'P' || len(tags) > 1 && tags[1] != ':' {
		return line, nil, nil
	}
	return Line{Text: text, IsPartial: tags[0] == 'P'}, stream, when
}

// parseDocker appends the member `log` to texts. It returns no stream if raw is not Docker's.
func parseDocker(raw, texts []byte) (_, stream, when []byte) {
	// This is how Docker itself writes a line that has no attributes, and it is read many times faster.
	if rest, ok := bytes.CutPrefix(raw, []byte(`{"log":"`)); ok {
		end := jsontext.StringEnd(rest)
		after, hasStream := bytes.CutPrefix(rest[max(0, end):], []byte(`","stream":"`))
		stream, after, _ = bytes.Cut(after, []byte{'"'})
		after, hasTime := bytes.CutPrefix(after, []byte(`,"time":"`))
		when, after, _ = bytes.Cut(after, []byte{'"'})
		if end >= 0 && hasStream && hasTime && string(after) == "}" {
			return jsontext.AppendUnescaped(texts, rest[:end]), stream, when
		}
	}
	var entry struct {
		Log          *string
		Stream, Time string
	}
	if json.Unmarshal(raw, &entry) != nil || entry.Log == nil {
		return texts, nil, nil
	}
	return append(texts, *entry.Log...), []byte(entry.Stream), []byte(entry.Time)
}

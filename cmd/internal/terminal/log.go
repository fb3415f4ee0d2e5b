package terminal

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
)

// The formats of a log.
const (
	Text   = "text" // for people, as in "warning: message key=value"
	Logfmt = "logfmt"
	JSON   = "json"
)

// NewLogger returns a logger that writes what is at least as grave as level.
func NewLogger(stream *Stream, format string, level slog.Level) *slog.Logger {
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case Logfmt:
		return slog.New(slog.NewTextHandler(stream, options))
	case JSON:
		return slog.New(slog.NewJSONHandler(stream, options))
	default:
		return slog.New(logHandler{stream: stream, level: level})
	}
}

type logHandler struct {
	stream *Stream
	level  slog.Level
	attrs  string // already formatted
	group  string
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h logHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += h.format(attr)
	}
	return h
}

func (h logHandler) format(attr slog.Attr) string {
	value := attr.Value.Resolve()
	if text, isJSON := value.Any().(json.RawMessage); isJSON { // slog would list its bytes as numbers
		value = slog.StringValue(string(text))
	}
	return Escape(" " + h.group + attr.Key + "=" + value.String())
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	var line strings.Builder
	switch {
	case record.Level >= slog.LevelError:
		line.WriteString(h.stream.Paint(Red, "error:") + " ")
	case record.Level >= slog.LevelWarn:
		line.WriteString(h.stream.Paint(Yellow, "warning:") + " ")
	}
	line.WriteString(Escape(record.Message) + h.attrs)
	for attr := range record.Attrs {
		line.WriteString(h.format(attr))
	}
	h.stream.Say("%s", &line)
	return nil
}

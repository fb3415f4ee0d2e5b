package terminal

import (
	"context"
	"log/slog"
	"strings"
)

// NewLogger returns a logger that writes lines such as "warning: message key=value".
func NewLogger(stream *Stream) *slog.Logger { return slog.New(logHandler{stream: stream}) }

type logHandler struct {
	stream *Stream
	attrs  string // already formatted
	group  string
}

func (logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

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
	return Escape(" " + h.group + attr.Key + "=" + attr.Value.Resolve().String())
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

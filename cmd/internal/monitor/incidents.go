package monitor

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostIncidents     = 20
	mostIncidentBytes = 2000
)

// incident is a warning or an error that was logged.
type incident struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}

type incidents struct {
	mu     sync.Mutex
	recent []incident
}

func (s *incidents) add(i incident) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append(s.recent[max(0, len(s.recent)+1-mostIncidents):], i)
}

func (s *incidents) list() []incident {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]incident{}, s.recent...)
}

// Overhear returns a logger that also tells the status page of warnings and errors.
func (m *Monitor) Overhear(log *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(log.Handler(), listener{to: &m.incidents}))
}

type listener struct {
	to    *incidents
	attrs []slog.Attr
}

func (listener) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (l listener) WithGroup(string) slog.Handler                  { return l }

func (l listener) WithAttrs(attrs []slog.Attr) slog.Handler {
	return listener{l.to, slices.Concat(l.attrs, attrs)}
}

func (l listener) Handle(_ context.Context, record slog.Record) error {
	message := record.Message
	for _, attr := range slices.AppendSeq(slices.Clip(l.attrs), record.Attrs) {
		message += " " + attr.Key + "=" + attr.Value.Resolve().String()
	}
	l.to.add(incident{record.Time, shortened(message, mostIncidentBytes)})
	return nil
}

func shortened(text string, mostBytes int) string {
	if len(text) > mostBytes {
		return strings.ToValidUTF8(text[:mostBytes], "") + "…"
	}
	return text
}

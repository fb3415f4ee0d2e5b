package terminal

import (
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// screen is the terminal that stdout and stderr share. Its last line may be a live
// one, which gives way to whatever else is written.
type screen struct {
	mu       sync.Mutex
	file     *os.File
	showing  bool
	unclosed bool // the last write left its line open
	// shared is set if others write to the terminal too: a person who types, or the reader of a pipe.
	shared atomic.Bool
}

func (s *screen) makeWay(next []byte) {
	if s.showing {
		_, _ = s.file.WriteString(eraseLine)
	}
	s.showing, s.unclosed = false, len(next) > 0 && next[len(next)-1] != '\n'
}

// CanRedraw reports whether ShowLive has any effect.
func (s *Stream) CanRedraw() bool {
	return s.screen != nil && !s.screen.shared.Load() && os.Getenv("TERM") != "dumb"
}

// Input returns a reader of stdin. If that is a terminal, the first read ends the live
// line, which would erase what is typed.
func (s *Stream) Input(stdin *os.File) io.Reader {
	if s.screen == nil || !term.IsTerminal(int(stdin.Fd())) {
		return stdin
	}
	return typing{stdin, s}
}

type typing struct {
	stdin  *os.File
	stderr *Stream
}

func (t typing) Read(p []byte) (int, error) {
	t.stderr.ShowLive("")
	t.stderr.screen.shared.Store(true)
	return t.stdin.Read(p)
}

// ShowLive replaces stderr's live line with escaped text, or takes it away if that is empty.
func (s *Stream) ShowLive(text string) {
	if !s.CanRedraw() {
		return
	}
	if columns, _, err := term.GetSize(int(s.file.Fd())); err == nil && columns > 0 {
		text = cut(text, columns-1) // a line that wraps cannot be erased
	}
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	if !s.screen.unclosed && (text != "" || s.screen.showing) {
		_, _ = s.file.WriteString(eraseLine + text)
		s.screen.showing = text != ""
	}
}

func cut(text string, columns int) string {
	for i, r := range text {
		if columns -= Width([]byte(string(r))); columns < 0 {
			return text[:i]
		}
	}
	return text
}

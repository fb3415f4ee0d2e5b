package terminal

import (
	"os"
	"sync"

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
}

func (s *screen) makeWay(next []byte) {
	if s.showing {
		_, _ = s.file.WriteString(eraseLine)
	}
	s.showing, s.unclosed = false, len(next) > 0 && next[len(next)-1] != '\n'
}

// CanRedraw reports whether ShowLive has any effect.
func (s *Stream) CanRedraw() bool { return s.screen != nil && os.Getenv("TERM") != "dumb" }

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

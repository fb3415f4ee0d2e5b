// Package terminal writes text for people: colour, logs, and users' text made safe to show.
package terminal

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
)

// Stream is stdout or stderr.
type Stream struct {
	file       *os.File
	IsTerminal bool
	Colour     bool
	pipeClosed atomic.Bool
	screen     *screen // nil unless it is a terminal
}

// NewStreams looks at where the two files lead. Colour is for terminals, unless NO_COLOR is set.
func NewStreams(stdout, stderr *os.File) (out, log *Stream) {
	common := &screen{file: stderr}
	if info, err := stdout.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		common.shared.Store(true)
	}
	open := func(file *os.File) *Stream {
		if !term.IsTerminal(int(file.Fd())) {
			return &Stream{file: file}
		}
		return &Stream{file: file, IsTerminal: true, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", screen: common}
	}
	return open(stdout), open(stderr)
}

func (s *Stream) Write(p []byte) (int, error) {
	if s.screen != nil {
		s.screen.mu.Lock()
		defer s.screen.mu.Unlock()
		s.screen.makeWay(p)
	}
	n, err := s.file.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		s.pipeClosed.Store(true)
	}
	return n, err
}

// PipeClosed reports whether the reader went away, as head does.
func (s *Stream) PipeClosed() bool { return s.pipeClosed.Load() }

// Say writes a line whose loss would leave nobody to tell.
func (s *Stream) Say(format string, args ...any) { _, _ = fmt.Fprintf(s, format+"\n", args...) }

// Style is the parameters of an ANSI escape sequence.
type Style string

// The styles in use.
const (
	Bold   Style = "1"
	Red    Style = "1;31"
	Yellow Style = "1;33"
	Green  Style = "1;32"
)

// Paint returns text in a style, if the stream has colour.
func (s *Stream) Paint(style Style, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

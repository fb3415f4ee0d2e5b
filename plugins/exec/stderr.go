package exec

import (
	"bufio"
	"io"
	"strings"
	"sync/atomic"
)

const (
	tailLines = 20
	lineBytes = 2 << 10 // a longer line is shown as several
)

// stderrTail passes on a program's standard error, and keeps the last of it.
type stderrTail struct {
	muted atomic.Bool
	ended chan struct{}
	lines []string // may be read once ended is closed
}

func followStderr(r io.Reader, show func(line string)) *stderrTail {
	t := &stderrTail{ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		lines := bufio.NewReaderSize(r, lineBytes)
		for {
			line, _, err := lines.ReadLine()
			if err != nil {
				return
			}
			if text := strings.TrimRight(string(line), " \t\r"); text != "" && !t.muted.Load() {
				show(text)
				t.lines = append(t.lines[max(0, len(t.lines)+1-tailLines):], text)
			}
		}
	}()
	return t
}

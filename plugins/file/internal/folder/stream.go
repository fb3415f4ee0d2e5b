package folder

import (
	"cmp"
	"slices"
)

const (
	// Each stream gets one in so many of the sink's bytes of memory, but at least leastStreamMemory.
	streamShare       = 16
	leastStreamMemory = 8 << 20
)

// stream writes the draft of an open part, so that encoding and compression overlap with the
// rest of the run. After a crash the draft is dropped, and the part is made again from the segments.
type stream struct {
	draft Draft
	// blocks lends rows until the next send, which may be of none.
	blocks  chan [][]byte
	done    chan struct{}
	isEnded bool
	err     error // once done is closed
}

func (w *writer) streamMemory() int { return max(w.bufferBytes/streamShare, leastStreamMemory) }

// spareMemory returns what the streams leave for parts that are written once they are finished.
func (w *writer) spareMemory() int { return w.bufferBytes - len(w.streams)*w.streamMemory() }

// feed hands the incoming blocks of some parts to their streams, starting those that are due, and
// spools the rest. It returns once all are taken.
func (w *writer) feed(touched []*part) error {
	var fed []*stream
	for _, p := range touched {
		if p.stream == nil && p.bytes >= w.largeBytes && w.spareMemory()-w.streamMemory() >= w.bufferBytes/4 {
			w.startStream(p)
		}
		if p.stream != nil {
			p.stream.blocks <- p.incoming
			p.incoming, fed = nil, append(fed, p.stream)
		}
	}
	err := w.parts.spool(touched)
	for _, s := range fed {
		s.blocks <- nil
	}
	return err
}

func (w *writer) startStream(p *part) {
	draft, err := w.to.Begin(w.nameOf(p))
	if err != nil {
		return // The part is spooled instead, and writing it reports a fault that lasts.
	}
	s := &stream{draft: draft, blocks: make(chan [][]byte), done: make(chan struct{})}
	p.stream, w.streams = s, append(w.streams, s)
	go func() {
		defer close(s.done)
		var readErr error
		writeErr := w.writeFile(draft, func(yield func([]byte) bool) {
			goesOn := true
			readErr = w.parts.read(p, func(rows []byte) bool { goesOn = yield(rows); return goesOn })
			if readErr == nil && goesOn {
				s.receive(yield)
			}
		}, w.streamMemory(), true)
		s.err = cmp.Or(readErr, writeErr)
		s.receive(func([]byte) bool { return true }) // after an error
	}()
}

func (s *stream) receive(yield func([]byte) bool) {
	for blocks := range s.blocks {
		for _, rows := range blocks {
			if !yield(rows) {
				return
			}
		}
	}
}

// end completes the draft. It may be called again.
func (s *stream) end() error {
	if !s.isEnded {
		s.isEnded = true
		close(s.blocks)
	}
	<-s.done
	return s.err
}

// closeStream frees a stream and its draft.
func (w *writer) closeStream(s *stream) {
	_ = s.end() // Its error was reported, or its part is left to the next run.
	s.draft.Close()
	w.streams = slices.DeleteFunc(w.streams, func(other *stream) bool { return other == s })
}

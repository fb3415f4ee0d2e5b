package objects

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
)

// checkPatience is how long Version waits for an answer, once it has an older one to give.
const checkPatience = time.Second

// Watched is one object that a table is loaded from.
type Watched struct {
	URL      objectstore.URL
	patience time.Duration // 0 for checkPatience

	mu      sync.Mutex
	client  *objectstore.Client
	last    check
	first   string     // the first version that was found
	pending chan check // nil unless one is under way
}

// check is the outcome of asking for the object's version.
type check struct {
	object objectstore.Object
	err    error
	at     time.Time
}

// Version returns the object's version as of a moment ago. While it is called often, it asks
// in the background.
func (w *Watched) Version() (_ string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.client == nil {
		if w.client, err = objectstore.Connect(context.Background()); err != nil {
			return "", err
		}
	}
	if len(w.pending) > 0 {
		w.awaitCheck()
	}
	switch age := time.Since(w.last.at); {
	case w.first == "":
		w.last = w.check()
		w.first = w.last.object.Version
	case age > pollInterval && w.pending == nil:
		pending := make(chan check, 1)
		w.pending = pending
		go func() { pending <- w.check() }()
		if age > 2*pollInterval { // as after a pause in the input
			w.awaitCheck()
		}
	}
	return w.last.object.Version, w.last.err
}

func (w *Watched) check() check {
	o, err := w.client.Stat(context.Background(), w.URL)
	return check{o, err, time.Now()}
}

func (w *Watched) awaitCheck() {
	select {
	case w.last = <-w.pending:
		w.pending = nil
	case <-time.After(cmp.Or(w.patience, checkPatience)):
	}
}

// Open returns the bytes of the version that Version has just returned, and when that was written.
func (w *Watched) Open(ctx context.Context, input *format.Input) (*io.SectionReader, time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	o := w.last.object
	reader := tableReader{newReader(ctx, w.client, o, input, defaultBufferBytes), o.Version != w.first}
	return io.NewSectionReader(reader, 0, o.Size), o.Modified
}

// tableReader marks the failures after which a table is to be loaded again. Once an earlier
// version has been read, that is all of them, or the table would keep its rows until the next.
type tableReader struct {
	object   io.ReaderAt
	isReload bool
}

func (r tableReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.object.ReadAt(p, offset)
	if isOutdated(err) || r.isReload && err != nil && !isEnd(err) {
		err = plugins.Temporary(err)
	}
	return n, err
}

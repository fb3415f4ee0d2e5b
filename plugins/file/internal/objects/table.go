package objects

import (
	"context"
	"io"
	"sync"
	"time"

	"tridentctl/plugins/format"
	"tridentctl/plugins/objectstore"
)

// Watched is one object that a table is loaded from.
type Watched struct {
	URL objectstore.URL

	mu      sync.Mutex
	client  *objectstore.Client
	version string
	asked   time.Time // when the version was last known; zero while it is being asked for
}

// Version returns the object's version as of a moment ago. Only the first call waits for the network.
func (w *Watched) Version() (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.client == nil {
		client, err := objectstore.Connect(context.Background())
		if err != nil {
			return "", err
		}
		o, err := client.Stat(context.Background(), w.URL)
		if err != nil {
			return "", err
		}
		w.client, w.version, w.asked = client, o.Version, time.Now()
	}
	if !w.asked.IsZero() && time.Since(w.asked) > pollInterval {
		w.asked = time.Time{}
		go w.refresh()
	}
	return w.version, nil
}

func (w *Watched) refresh() {
	o, err := w.client.Stat(context.Background(), w.URL)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asked = time.Now(); err == nil { // otherwise the rows that are loaded are the best there are
		w.version = o.Version
	}
}

// Open returns the current version's bytes, and when it was written. Version has succeeded before.
func (w *Watched) Open(ctx context.Context, input *format.Input) (*io.SectionReader, time.Time, error) {
	o, err := w.client.Stat(ctx, w.URL)
	if err != nil {
		return nil, time.Time{}, err
	}
	return io.NewSectionReader(newReader(ctx, w.client, o, input, defaultBufferBytes), 0, o.Size), o.Modified, nil
}

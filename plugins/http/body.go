package http

import (
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

var errNoMemory = errors.New("too many bodies are held")

// holding is one body's share of the spout's memory.
type holding struct {
	memory *semaphore.Weighted
	bytes  int64
}

func (h *holding) add(n int64) bool {
	if !h.memory.TryAcquire(n) {
		return false
	}
	h.bytes += n
	return true
}

func (h *holding) release() { h.memory.Release(h.bytes) }

// readBody returns nothing with a refusal. It charges for bytes as they arrive,
// so that merely announcing a large body keeps nobody else out. The server's
// read timeout ends a sender that stalls.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, held *holding) ([]byte, *refusal) {
	body, err := io.ReadAll(meter{http.MaxBytesReader(w, r.Body, limit), held})
	switch {
	case err == nil:
		return body, nil
	case errors.Is(err, errNoMemory):
		return nil, full
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge(limit)
	default:
		return nil, unreadable(err)
	}
}

type meter struct {
	body io.Reader
	held *holding
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if !m.held.add(int64(n)) {
		return 0, errNoMemory
	}
	return n, err
}

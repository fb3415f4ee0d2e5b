package http

import (
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

var errNoMemory = errors.New("too many bodies are held")

// reservation is one body's share of the spout's memory.
type reservation struct {
	memory *semaphore.Weighted
	bytes  int64
}

func (r *reservation) add(n int64) bool {
	if !r.memory.TryAcquire(n) {
		return false
	}
	r.bytes += n
	return true
}

func (r *reservation) release() { r.memory.Release(r.bytes) }

// readBody returns the body or a refusal. It reserves memory as bytes arrive, so that
// a large Content-Length alone keeps nobody else out. The server's read timeout
// ends a sender that stalls.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, held *reservation) ([]byte, *refusal) {
	body, err := io.ReadAll(reservingReader{http.MaxBytesReader(w, r.Body, limit), held})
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

type reservingReader struct {
	body io.Reader
	held *reservation
}

func (r reservingReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if !r.held.add(int64(n)) {
		return 0, errNoMemory
	}
	return n, err
}

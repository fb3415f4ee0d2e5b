package http

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// refusal is any answer but 204.
type refusal struct {
	status  int
	message string
}

var (
	wrongMethod = &refusal{http.StatusMethodNotAllowed, "send records with POST"}
	compressed  = &refusal{http.StatusUnsupportedMediaType, "send the body without a Content-Encoding"}
	full        = &refusal{http.StatusTooManyRequests, "the spout has no room just now; nothing was taken, so send it again"}
	stopping    = &refusal{http.StatusServiceUnavailable, "the run is stopping; nothing was taken"}
	abandoned   = &refusal{http.StatusServiceUnavailable, "the request ended before its batch; the records may still commit"}
)

func tooLarge(limit int64) *refusal {
	return &refusal{http.StatusRequestEntityTooLarge,
		fmt.Sprintf("the body is longer than max_record_bytes (%d); split it, or raise that limit", limit)}
}

func unreadable(err error) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf("reading the body: %v; nothing was taken", err)}
}

func badBody(err error) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf("%v; nothing was taken", err)}
}

func notCommitted(err error) *refusal {
	return &refusal{http.StatusServiceUnavailable, fmt.Sprintf("the run stopped before it could confirm the records: %v", err)}
}

// write answers in the form of a DRPC error, and with its names.
func (r *refusal) write(w http.ResponseWriter) {
	body := map[string]string{"error": "FAILED_REQUEST", "errorMessage": r.message}
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	switch r.status {
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		body["error"] = "SERVER_SHUTDOWN"
	case http.StatusMethodNotAllowed:
		header.Set("Allow", http.MethodPost)
	}
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the sender has gone
}

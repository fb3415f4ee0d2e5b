package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"tridentctl/cmd/internal/dump"
	"tridentctl/cmd/internal/monitor"
	"tridentctl/executor"
	"tridentctl/plugins"
)

type routes struct {
	address Address
	engine  Engine
	monitor *monitor.Monitor
	log     *slog.Logger
}

// ServeHTTP routes by hand, because a ServeMux would tidy the slashes and dots in DRPC arguments.
func (s *routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.containPanic(w)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	route, name, rest := splitPath(r.URL)
	switch {
	case !s.address.serves(namedHost(r)):
		refuse(w, http.StatusForbidden, fmt.Sprintf("the host %q is not served here", r.Host))
	case isCrossOrigin(r):
		refuse(w, http.StatusForbidden, "requests from another web origin are refused")
	case r.URL.Path == "/healthz":
		onlyGet(w, r, s.health)
	case s.address.token != "" && !hasToken(r, s.address.token):
		w.Header().Set("WWW-Authenticate", "Bearer")
		if r.URL.Path == "/" {
			monitor.WritePage(w, http.StatusUnauthorized) // which asks for the token
		} else {
			refuse(w, http.StatusUnauthorized, `send the run's --token in the header "Authorization: Bearer TOKEN"`)
		}
	case r.URL.Path == "/":
		onlyGet(w, r, func(w http.ResponseWriter, _ *http.Request) { monitor.WritePage(w, http.StatusOK) })
	case r.URL.Path == "/metrics":
		onlyGet(w, r, s.monitor.Metrics().ServeHTTP)
	case r.URL.Path == "/status":
		onlyGet(w, r, s.status)
	case r.URL.Path == "/status/state":
		onlyGet(w, r, s.statePage)
	case route == "drpc" && name != "":
		s.drpc(w, r, name, rest)
	case route == "state" && name != "":
		onlyGet(w, r, func(w http.ResponseWriter, r *http.Request) { s.stateRow(w, r, name) })
	case route == "ingest" && name != "" && rest == "":
		s.ingest(w, r, name)
	default:
		refuse(w, http.StatusNotFound, "the routes are /, /drpc/FUNCTION[/ARGS], /state/STATE/KEY, /ingest/SPOUT, /metrics and /healthz")
	}
}

// splitPath cuts /ROUTE/NAME/REST before decoding it, so that a name may hold %2F.
func splitPath(u *url.URL) (route, name, rest string) {
	var parts [3]string
	for i, escaped := range strings.SplitN(strings.TrimPrefix(u.EscapedPath(), "/"), "/", len(parts)) {
		parts[i], _ = url.PathUnescape(escaped) // EscapedPath is always well formed
	}
	return parts[0], parts[1], parts[2]
}

func (s *routes) containPanic(w http.ResponseWriter) {
	if cause := recover(); cause != nil {
		s.log.Error(fmt.Sprint("internal error while answering a request: ", cause))
		refuse(w, http.StatusInternalServerError, "internal error; see the run's log")
	}
}

func (s *routes) ingest(w http.ResponseWriter, r *http.Request, spout string) {
	handler, found := s.engine.Ingest(spout)
	if !found {
		refuse(w, http.StatusNotFound, fmt.Sprintf("there is no http spout called %q", spout))
	} else if allow(w, r, http.MethodPost) {
		handler.ServeHTTP(w, r) // limits the body itself, by its max_record_bytes
	}
}

func (s *routes) drpc(w http.ResponseWriter, r *http.Request, function, pathArgs string) {
	args, ok := readArgs(w, r, pathArgs)
	if !ok {
		return
	}
	if !utf8.ValidString(args) {
		refuse(w, http.StatusBadRequest, "the arguments are not UTF-8")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	began := time.Now()
	reply, err := s.engine.Call(ctx, function, args)
	s.monitor.Answered(function, time.Since(began), err)
	if err != nil {
		refuse(w, queryStatus(err), err.Error())
		return
	}
	if reply.Skipped > 0 {
		first := reply.BadRows[0]
		w.Header().Set("Tridentctl-Skipped", strconv.FormatInt(reply.Skipped, 10))
		w.Header().Set("Tridentctl-Skipped-Cause", url.PathEscape(first.Where+": "+first.Cause))
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(reply.Tuples)
}

// stateRow answers with a key's row, as `state get` prints it. The path has one segment for each of the key's fields.
func (s *routes) stateRow(w http.ResponseWriter, r *http.Request, state string) {
	key := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")[2:]
	for i, escaped := range key {
		key[i], _ = url.PathUnescape(escaped) // EscapedPath is always well formed
	}
	if len(key) == 0 {
		key = r.URL.Query()["key"] // browsers cannot send "." or ".." as a segment
	}
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	schema, rows, err := s.engine.Get(ctx, state, key)
	if errors.Is(err, executor.ErrBadKey) && len(key) > 1 {
		err = fmt.Errorf("%w; a slash within a value is written %%2F", err)
	}
	if err != nil {
		refuse(w, queryStatus(err), err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = dump.Write(w, dump.JSONL, schema, dump.Chunk(rows)) // it fails only if the caller has left
}

func readArgs(w http.ResponseWriter, r *http.Request, pathArgs string) (args string, ok bool) {
	if pathArgs != "" {
		return pathArgs, allow(w, r, http.MethodGet, http.MethodHead)
	}
	if r.Method != http.MethodPost {
		return "", allow(w, r, http.MethodGet, http.MethodHead, http.MethodPost)
	}
	const tooLarge = "the body is past the limit of 16 MiB"
	if r.ContentLength > maxBodyBytes {
		refuse(w, http.StatusRequestEntityTooLarge, tooLarge)
		return "", false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		refuse(w, http.StatusRequestEntityTooLarge, tooLarge)
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "reading the body: "+err.Error())
	}
	return string(body), err == nil
}

func queryStatus(err error) int {
	switch {
	case errors.Is(err, executor.ErrUnknownFunction), errors.Is(err, executor.ErrUnknownState), errors.Is(err, executor.ErrNoRow):
		return http.StatusNotFound
	case errors.As(err, new(*plugins.BadRecord)), errors.Is(err, executor.ErrBadKey), errors.Is(err, executor.ErrQueryTooLarge),
		errors.Is(err, executor.ErrUnknownField):
		return http.StatusBadRequest
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// allow refuses a request that has none of the methods, and reports whether to go on.
func allow(w http.ResponseWriter, r *http.Request, methods ...string) bool {
	if slices.Contains(methods, r.Method) {
		return true
	}
	allowed := strings.Join(methods, ", ")
	w.Header().Set("Allow", allowed)
	refuse(w, http.StatusMethodNotAllowed, "this route takes "+allowed)
	return false
}

// refuse answers as Storm's DRPC server does, with its name for each status.
func refuse(w http.ResponseWriter, status int, message string) {
	name := "FAILED_REQUEST"
	switch status {
	case http.StatusInternalServerError:
		name = "INTERNAL_ERROR"
	case http.StatusServiceUnavailable:
		name = "SERVER_SHUTDOWN"
	case http.StatusGatewayTimeout:
		name = "SERVER_TIMEOUT"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": name, "errorMessage": message})
}

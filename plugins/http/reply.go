package http

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins"
)

const (
	longestWait = time.Hour // that a Retry-After can impose
	replyBytes  = 64 << 10  // of a reply are read, so that its connection can be used again
)

// defaultRowStatuses are those that RFC 9110 gives for a fault in a request's content.
var defaultRowStatuses = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// retriedStatuses are the client errors that may pass. A receiver answers 409 while
// it is still working on an earlier request with the same Idempotency-Key.
var retriedStatuses = []int{
	http.StatusRequestTimeout, http.StatusConflict, http.StatusMisdirectedRequest, http.StatusLocked,
	http.StatusFailedDependency, http.StatusTooEarly, http.StatusTooManyRequests,
}

// badRequestForAll matches the pages with which nginx, Apache, IIS and Go answer 400 before reading any content.
var badRequestForAll = regexp.MustCompile(`HTTP request to an HTTPS server|plain HTTP request was sent to HTTPS port|plain HTTP to an SSL-enabled server|` +
	`No required SSL certificate was sent|The SSL certificate error|Request Header Or Cookie Too Large|` +
	`Size of a request header field exceeds server limit|Bad Request - Invalid Hostname|malformed Host header`)

// handleReply returns nil if the row was taken, or refused and passed over by on_error.
func (w *writer) handleReply(reply *http.Response, row []byte) error {
	page, _ := io.ReadAll(io.LimitReader(reply.Body, replyBytes)) // the status holds even if the rest is cut short
	status := reply.StatusCode
	if status/100 == 2 {
		return nil
	}
	answer := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", w.server, status, http.StatusText(status)))
	wait, asked := retryAfter(reply.Header, time.Now())
	blamesRow := slices.Contains(w.rowStatuses, status)
	ifRow := fmt.Sprintf("; if this server answers so only for a bad tuple, add %d to row_statuses", status)
	switch {
	case status < 400:
		return errors.New(answer + "; redirects are not followed, so set url to the final address")
	case status == http.StatusUnauthorized, status == http.StatusProxyAuthRequired, status == http.StatusForbidden && !asked && !blamesRow:
		return errors.New(answer + "; check the credentials in the sink's headers or url")
	case asked:
		w.notBefore = time.Now().Add(wait)
		return plugins.Temporary(fmt.Errorf("%s, and asks to wait %s", answer, wait.Round(time.Second)))
	case status == http.StatusBadRequest && badRequestForAll.Match(page):
		return fmt.Errorf("%s (%q); check the sink's url and headers", answer, badRequestForAll.Find(page))
	case blamesRow:
		return w.env.Reject(w.sent, &plugins.BadRecord{Where: "POST", Cause: errors.New(answer), Record: string(row)})
	case status == http.StatusConflict:
		return plugins.Temporary(errors.New(answer + ifRow))
	case status >= 500, slices.Contains(retriedStatuses, status):
		if status == http.StatusMisdirectedRequest {
			w.client.CloseIdleConnections() // only another connection can reach the right server
		}
		return plugins.Temporary(errors.New(answer))
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusGone, status == http.StatusUnsupportedMediaType:
		return errors.New(answer + "; check that the sink's url takes a POST of JSON")
	}
	return errors.New(answer + "; check the sink's url and headers" + ifRow)
}

// retryAfter reads a number of seconds or a date. A date is measured by the
// server's own clock, if the reply shows that.
func retryAfter(headers http.Header, now time.Time) (wait time.Duration, given bool) {
	text := headers.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(longestWait/time.Second))) * time.Second, true
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(headers.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), longestWait), true
}

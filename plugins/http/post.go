package http

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

const (
	longestWait  = time.Hour // that a Retry-After can impose
	drainedBytes = 64 << 10  // of a reply, to use its connection again
)

// poster is an open sink. It sends one request at a time, so rows arrive in order.
type poster struct {
	*sink
	env    plugins.SinkEnv
	client *http.Client
	// server is all that messages show of the URL, whose path or query may be a secret.
	// Nor do they show a reply's text, which may echo a header.
	server string

	// A retry goes on from the row that failed.
	delivery  uint64
	sent      int
	notBefore time.Time
}

func (s *sink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	client := &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		Timeout:   s.timeout,
		// Following would turn the POST into a GET, or take the headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &poster{sink: s, env: env, client: client, server: s.url.Scheme + "://" + s.url.Host}, nil
}

func (p *poster) Deliver(ctx context.Context, delivery plugins.Delivery) ([]byte, error) {
	if delivery.Number != p.delivery {
		p.delivery, p.sent = delivery.Number, 0
	}
	row, resumed := 0, p.sent
	for _, part := range delivery.Payload {
		if len(part) > 0 && part[0] != '{' {
			return nil, errors.New("the store owes this sink output that was made for another type of sink; run once as before to deliver it")
		}
		for line := range bytes.Lines(part) {
			if row++; row <= p.sent {
				continue
			}
			// The transport may read a body after its reply has come, when the payload is no longer ours.
			body := bytes.Clone(bytes.TrimSuffix(line, []byte("\n")))
			pause := p.notBefore
			err := p.post(ctx, body)
			// The engine's backoff grows with each failure of a delivery. A rate limit
			// that lets some rows through each time should not make it.
			if plugins.IsTemporary(err) && p.sent > resumed && !p.notBefore.Equal(pause) {
				p.env.Log.Warn("the server asks for a pause", "sink", p.env.Name, "error", err)
				err = p.post(ctx, body)
			}
			if err != nil {
				return nil, err
			}
			p.sent++
		}
	}
	return nil, nil
}

// key is the same whenever a row is sent again. It covers the body since a store
// that is restored from a backup gives old numbers to what may be other rows.
func (p *poster) key(body []byte) string {
	sum := sha256.Sum256(append(fmt.Appendf(nil, "%q %q %d %d ", p.env.StoreID, p.env.Name, p.delivery, p.sent), body...))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80 // a UUID of version 8
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (p *poster) post(ctx context.Context, body []byte) error {
	select {
	case <-time.After(time.Until(p.notBefore)):
	case <-ctx.Done():
		return ctx.Err()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url.String(), bytes.NewReader(body))
	if err != nil {
		return p.unanswered(err)
	}
	request.Header, request.Host = p.headers.Clone(), p.headers.Get("Host")
	request.Header.Set(idempotencyKey, p.key(body))
	reply, err := p.client.Do(request)
	if err != nil {
		return p.unanswered(err)
	}
	_, _ = io.CopyN(io.Discard, reply.Body, drainedBytes) // the status has said all
	_ = reply.Body.Close()
	return p.judge(reply, body)
}

func (p *poster) unanswered(err error) error {
	if withURL, found := errors.AsType[*url.Error](err); found {
		err = withURL.Err
	}
	err = fmt.Errorf("POST to %s: %w", p.server, err)
	if remote.IsTLSRefusal(err) || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return plugins.Temporary(err)
}

func (p *poster) judge(reply *http.Response, body []byte) error {
	status := reply.StatusCode
	if status/100 == 2 {
		return nil
	}
	answer := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", p.server, status, http.StatusText(status)))
	wait, asked := retryAfter(reply.Header, time.Now())
	switch {
	case status < 400:
		return errors.New(answer + "; redirects are not followed, so set url to the final address")
	case status == http.StatusUnauthorized, status == http.StatusProxyAuthRequired, status == http.StatusForbidden && !asked:
		return errors.New(answer + "; check the credentials in the sink's headers or url")
	case asked:
		p.notBefore = time.Now().Add(wait)
		return plugins.Temporary(fmt.Errorf("%s, and asks to wait %s", answer, wait.Round(time.Second)))
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusTooEarly:
		return plugins.Temporary(errors.New(answer))
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusGone, status == http.StatusUnsupportedMediaType:
		return errors.New(answer + "; check that the sink's url takes a POST of JSON")
	}
	return p.env.Reject(p.sent, &plugins.BadRecord{Where: "POST", Cause: errors.New(answer), Record: string(body)})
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

func (p *poster) Close() error {
	p.client.CloseIdleConnections()
	return nil
}

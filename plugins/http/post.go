package http

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// writer is an open sink. It sends one request at a time, so rows arrive in order.
type writer struct {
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
	return &writer{sink: s, env: env, client: client, server: s.url.Scheme + "://" + s.url.Host}, nil
}

func (w *writer) Deliver(ctx context.Context, delivery plugins.Delivery) ([]byte, error) {
	if delivery.Number != w.delivery {
		w.delivery, w.sent = delivery.Number, 0
	}
	row, resumed := 0, w.sent
	for _, part := range delivery.Payload {
		if len(part) > 0 && part[0] != '{' {
			return nil, errors.New("the state folder holds undelivered output that was made for another type of sink; " + remote.RestoreDefinition)
		}
		for line := range bytes.Lines(part) {
			if row++; row <= w.sent {
				continue
			}
			// The transport may read a body after its reply has come, when the payload is no longer ours.
			body := bytes.Clone(bytes.TrimSuffix(line, []byte("\n")))
			pause := w.notBefore
			err := w.post(ctx, body)
			// The engine's backoff grows with each failure of a delivery. While a rate limit
			// lets some rows through, wait only as long as the server asks.
			if plugins.IsTemporary(err) && w.sent > resumed && !w.notBefore.Equal(pause) {
				w.env.Log.Warn("the server asks for a pause", "sink", w.env.Name, "error", err)
				err = w.post(ctx, body)
			}
			if err != nil {
				return nil, err
			}
			w.sent++
		}
	}
	return nil, nil
}

// key is the same whenever a row is sent again. It covers the body since a store
// that is restored from a backup gives old numbers to what may be other rows.
func (w *writer) key(body []byte) string {
	sum := sha256.Sum256(append(fmt.Appendf(nil, "%q %q %d %d ", w.env.StoreID, w.env.Name, w.delivery, w.sent), body...))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80 // a UUID of version 8
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (w *writer) post(ctx context.Context, body []byte) error {
	select {
	case <-time.After(time.Until(w.notBefore)):
	case <-ctx.Done():
		return ctx.Err()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(body))
	if err != nil {
		return w.explain(err)
	}
	request.Header, request.Host = w.headers.Clone(), w.headers.Get("Host")
	request.Header.Set(idempotencyKey, w.key(body))
	reply, err := w.client.Do(request)
	if err != nil {
		return w.explain(err)
	}
	defer func() { _ = reply.Body.Close() }()
	return w.handleReply(reply, body)
}

func (w *writer) explain(err error) error {
	if withURL, found := errors.AsType[*url.Error](err); found {
		err = withURL.Err
	}
	err = fmt.Errorf("POST to %s: %w", w.server, err)
	if remote.IsTLSRefusal(err) || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return plugins.Temporary(err)
}

func (w *writer) Close() error {
	w.client.CloseIdleConnections()
	return nil
}

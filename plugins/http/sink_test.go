package http

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

const secret = "hunter2-hunter2"

// hook is a server that gives scripted answers, such as "429 0" for a status and a
// Retry-After, and then 204. Each echoes the secret.
type hook struct {
	*httptest.Server
	lock     sync.Mutex
	script   []string
	bodies   []string
	requests []*http.Request
	rejected []string
}

func newHook(t *testing.T, script ...string) *hook {
	h := &hook{script: script}
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	return h
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	h.lock.Lock()
	h.bodies, h.requests = append(h.bodies, string(body)), append(h.requests, r)
	answer := "204"
	if len(h.script) > 0 {
		answer, h.script = h.script[0], h.script[1:]
	}
	h.lock.Unlock()
	if answer == "hang" {
		<-r.Context().Done()
		return
	}
	text, wait, asks := strings.Cut(answer, " ")
	if asks {
		w.Header().Set("Retry-After", wait)
	}
	w.Header().Set("Location", "/elsewhere")
	status, _ := strconv.Atoi(text)
	http.Error(w, secret, status)
}

func (h *hook) open(t *testing.T, storeID, options string) plugins.SinkWriter {
	address := strings.Replace(h.URL, "://", "://ann:"+secret+"@", 1) + "/" + secret + "?token=" + secret
	configured := plugintest.Sink(t, sinkType, fmt.Sprintf("{url: %q, %s}", address, options))
	writer, err := configured.(plugins.StreamSink).Open(t.Context(), plugins.SinkEnv{
		Name: "hook", StoreID: storeID, Log: slog.New(slog.DiscardHandler),
		Reject: func(row int, bad *plugins.BadRecord) error {
			h.rejected = append(h.rejected, fmt.Sprint(row, " ", bad.Record, " ", strings.TrimPrefix(bad.Cause.Error(), h.URL)))
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func (h *hook) keys() (keys []string) {
	for _, r := range h.requests {
		keys = append(keys, r.Header.Get(idempotencyKey))
	}
	return keys
}

func deliver(t *testing.T, w plugins.SinkWriter, number uint64, rows ...int) error {
	delivery := plugins.Delivery{Number: number}
	for _, n := range rows {
		delivery.Payload = append(delivery.Payload, fmt.Appendf(nil, "{\"n\":%d}\n", n))
	}
	_, err := w.Deliver(t.Context(), delivery)
	if err != nil && strings.Contains(err.Error(), secret) {
		t.Errorf("the secret shows: %v", err)
	}
	return err
}

func TestEachTupleIsOnePost(t *testing.T) {
	h := newHook(t)
	if err := deliver(t, h.open(t, "s", `headers: {x-token: "abc\n", Host: example.test}`), 1, 1, 2); err != nil {
		t.Fatal(err)
	}
	r := h.requests[0]
	user, password, _ := r.BasicAuth()
	got := []string{r.Method, r.Host, r.Header.Get("Content-Type"), r.Header.Get("X-Token"), user, password, r.URL.Query().Get("token"), h.bodies[0], h.bodies[1]}
	if want := []string{"POST", "example.test", "application/json", "abc", "ann", secret, secret, `{"n":1}`, `{"n":2}`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAKeyRepeatsOnlyWithItsRow(t *testing.T) {
	h := newHook(t)
	err := errors.Join(
		deliver(t, h.open(t, "s", ""), 1, 7, 7), deliver(t, h.open(t, "s", ""), 2, 7),
		deliver(t, h.open(t, "after a reset", ""), 1, 7),
		deliver(t, h.open(t, "s", ""), 1, 8), // from a backup
		deliver(t, h.open(t, "s", ""), 1, 7), // after a crash
	)
	keys := h.keys()
	if err != nil || keys[5] != keys[0] || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != 5 {
		t.Errorf("got %q, %v", keys, err)
	}
	if !regexp.MustCompile(`^\w{8}-\w{4}-8\w{3}-[89ab]\w{3}-\w{12}$`).MatchString(keys[0]) {
		t.Errorf("%s is no UUID", keys[0])
	}
}

func TestARetryGoesOnFromTheRowThatFailed(t *testing.T) {
	for _, answer := range []string{"408", "409", "421", "423", "424", "425", "429", "500", "503"} {
		h := newHook(t, "200", answer)
		w := h.open(t, "s", "")
		if err := deliver(t, w, 1, 1, 2, 3); !plugins.IsTemporary(err) {
			t.Fatalf("%s: got %v", answer, err)
		}
		err := deliver(t, w, 1, 1, 2, 3)
		if got := strings.Join(h.bodies, ""); err != nil || got != `{"n":1}{"n":2}{"n":2}{"n":3}` || h.keys()[1] != h.keys()[2] {
			t.Errorf("%s: got %s, %q, %v", answer, got, h.keys(), err)
		}
	}
}

func TestNothingIsSentBeforeRetryAfter(t *testing.T) {
	for _, status := range []string{"429", "503", "403", "409"} {
		h := newHook(t, status+" 600")
		w := h.open(t, "s", "")
		if err := deliver(t, w, 1, 1); !plugins.IsTemporary(err) || !strings.Contains(err.Error(), "wait 10m0s") {
			t.Fatalf("got %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := w.Deliver(ctx, plugins.Delivery{Number: 1, Payload: [][]byte{[]byte("{}\n")}})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || len(h.bodies) != 1 {
			t.Errorf("got %v after %d requests", err, len(h.bodies))
		}
	}
}

func TestARateLimitThatLetsRowsThroughIsNoFailure(t *testing.T) {
	h := newHook(t, "200", "429 0", "200", "429 0")
	if err := deliver(t, h.open(t, "s", ""), 1, 1, 2, 3); err != nil || len(h.bodies) != 5 {
		t.Errorf("got %q, %v", h.bodies, err)
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		text, date string
		want       time.Duration // or -1
	}{
		{"120", "", 2 * time.Minute}, {strings.Repeat("9", 30), "", time.Hour}, {"-1", "", -1}, {"soon", "", -1}, {"", "", -1},
		{"Tue, 01 Jan 2030 00:00:30 GMT", "", 30 * time.Second},
		{"Tue, 01 Jan 2019 00:00:30 GMT", "", 0},
		{"Tue, 01 Jan 2019 00:00:30 GMT", "Tue, 01 Jan 2019 00:00:25 GMT", 5 * time.Second},
	} {
		if got, given := retryAfter(http.Header{"Retry-After": {c.text}, "Date": {c.date}}, now); given != (c.want >= 0) || got != max(c.want, 0) {
			t.Errorf("%+v: got %v, %v", c, got, given)
		}
	}
}

func TestARefusedRowFollowsOnError(t *testing.T) {
	h := newHook(t, "200", "422", "200", "400")
	err := deliver(t, h.open(t, "s", ""), 1, 1, 2, 3, 4)
	want := []string{`1 {"n":2}  answered 422 Unprocessable Entity`, `3 {"n":4}  answered 400 Bad Request`}
	if err != nil || !slices.Equal(h.rejected, want) {
		t.Errorf("got %q, %v", h.rejected, err)
	}
}

func TestRowStatusesAddToTheDefault(t *testing.T) {
	h := newHook(t, "409 0", "409", "413", "403")
	w := h.open(t, "s", "row_statuses: [409, 403]")
	if err := deliver(t, w, 1, 1, 2, 3); !plugins.IsTemporary(err) {
		t.Errorf("Retry-After gave %v", err)
	}
	if err := deliver(t, w, 1, 1, 2, 3); err != nil || len(h.rejected) != 3 {
		t.Errorf("got %q, %v", h.rejected, err)
	}
}

func TestAWrongAddressOrCredentialStopsTheRun(t *testing.T) {
	for answer, want := range map[string]string{"401": "credentials", "401 5": "credentials", "403": "credentials", "404": "url", "302": "redirects", "308": "redirects",
		"402": "row_statuses", "406": "headers", "411": "headers", "412": "headers", "414": "url", "426": "url", "428": "headers", "431": "headers", "451": "url", "499": "url"} {
		h := newHook(t, answer)
		err := deliver(t, h.open(t, "s", ""), 1, 1, 2)
		if err == nil || plugins.IsTemporary(err) || !strings.Contains(err.Error(), want) || len(h.bodies) != 1 || h.rejected != nil {
			t.Errorf("%s: got %v after %q", answer, err, h.bodies)
		}
	}
}

func TestASilentOrAbsentServerIsRetried(t *testing.T) {
	h := newHook(t, "hang")
	w := h.open(t, "s", "timeout: 20ms")
	if err := deliver(t, w, 1, 1); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
	h.Close()
	if err := deliver(t, w, 1, 1); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestTLSMistakesAreNotRetried(t *testing.T) {
	untrusted, cleartext := new(hook), newHook(t)
	untrusted.Server = httptest.NewUnstartedServer(untrusted)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	cleartext.URL = strings.Replace(cleartext.URL, "http", "https", 1)
	withoutTLS := &hook{Server: &httptest.Server{URL: strings.Replace(untrusted.URL, "https", "http", 1)}} // is answered 400
	for _, h := range []*hook{untrusted, cleartext, withoutTLS} {
		if err := deliver(t, h.open(t, "s", ""), 1, 1); err == nil || plugins.IsTemporary(err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMistakesInASinksDefinition(t *testing.T) {
	for yaml, want := range map[string]string{
		`{url: "example.test/hunter2"}`:                             "must start with http://",
		`{url: "http://h", row_statuses: [409, 401]}`:               "not 401",
		`{url: "http://u:my hunter2@h"}`:                            "malformed",
		`{url: "http://u:1#hunter2@h"}`:                             "%23",
		`{url: "http://h", headers: {"Authorization hunter2": x}}`:  "not a header's name",
		`{url: "http://h", headers: {X-Key: "hunter2\r\nEvil: 1"}}`: "line break",
		`{url: "http://h", headers: {a: x, A: y}}`:                  "twice",
		`{url: "http://h", headers: {idempotency-key: x}}`:          "sets Idempotency-Key itself",
	} {
		_, got := plugintest.Configure(sinkType.Options, sinkType.Configure, yaml)
		if len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "hunter2") {
			t.Errorf("%s\n got %q\nwant %q", yaml, got, want)
		}
	}
}

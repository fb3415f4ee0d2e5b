package http

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

const numbers = "fields: {n: int}\n"

func open(t *testing.T, yaml string, env plugins.SpoutEnv, room int) (*source, plugintest.Inbox) {
	t.Helper()
	env.Name = "events"
	inbox := make(plugintest.Inbox, room)
	opened, err := plugintest.Spout(t, Spout, yaml).(plugins.RichSpout).OpenRich(t.Context(), env, inbox)
	if err != nil {
		t.Fatal(err)
	}
	return opened.(*source), inbox
}

func request(body io.Reader) *http.Request {
	return httptest.NewRequest(http.MethodPost, "/ingest/events", body)
}

func send(handler http.Handler, r *http.Request) <-chan *httptest.ResponseRecorder {
	answer := make(chan *httptest.ResponseRecorder, 1)
	go func() {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		answer <- w
	}()
	return answer
}

func post(handler http.Handler, body string) <-chan *httptest.ResponseRecorder {
	return send(handler, request(strings.NewReader(body)))
}

func expect(t *testing.T, answer <-chan *httptest.ResponseRecorder, status int, message string) {
	t.Helper()
	w := <-answer
	var body struct{ Error, ErrorMessage string }
	if status != http.StatusNoContent && (json.Unmarshal(w.Body.Bytes(), &body) != nil || body.Error == "") {
		t.Errorf("the body is no JSON error: %s", w.Body)
	}
	if w.Code != status || !strings.Contains(body.ErrorMessage, message) {
		t.Errorf("got %d %s, want %d %s", w.Code, w.Body, status, message)
	}
	if waits := w.Header().Get("Retry-After") != ""; waits != (status == http.StatusTooManyRequests) {
		t.Errorf("got %d with headers %v", w.Code, w.Header())
	}
}

func expectNothingHeld(t *testing.T, s *source, inbox plugintest.Inbox) {
	t.Helper()
	if len(inbox) > 0 || !s.memory.TryAcquire(max(heldBodies*s.spout.bodyBytes, leastHeldBytes)) {
		t.Errorf("memory is still held, with %d messages queued", len(inbox))
	}
}

func TestABodyIsOneMessageAndIsAnsweredAfterItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, inbox := open(t, numbers, plugins.SpoutEnv{}, 1)
		answer := post(s, strings.Repeat("{\"n\": 1}\n", 50_000)+`{"n": 2}`)
		message := <-inbox
		if rows := plugintest.Rows(t, message.Pieces); len(rows) != 50_001 || rows[50_000] != "[2]" {
			t.Errorf("got %d rows", len(rows))
		}
		if synctest.Wait(); len(answer) > 0 {
			t.Fatal("answered before the commit")
		}
		message.Done(nil)
		expect(t, answer, http.StatusNoContent, "")
		expect(t, post(s, ""), http.StatusNoContent, "")
		expectNothingHeld(t, s, inbox)
	})
}

func TestABodyMayBeOneJSONDocument(t *testing.T) {
	s, inbox := open(t, numbers, plugins.SpoutEnv{}, 1)
	for body, want := range map[string]string{
		"{\r\n  \"n\": 9007199254740993\r\n}\r\n": "[9007199254740993]",
		`[{"n": 1}, {"n": 2}]`:                    "[1] [2]",
		"\ufeff[\n  {\n    \"n\": 3\n  }\n]":      "[3]",
	} {
		answer := post(s, body)
		message := <-inbox
		if rows := strings.Join(plugintest.Rows(t, message.Pieces), " "); rows != want {
			t.Errorf("%q gave %s, want %s", body, rows, want)
		}
		message.Done(nil)
		expect(t, answer, http.StatusNoContent, "")
	}
	expect(t, post(s, "[]"), http.StatusNoContent, "")
	expect(t, post(s, `[{"n": 1}, {"n": "x"}]`), http.StatusBadRequest, `/ingest/events:2: field "n"`)
	expectNothingHeld(t, s, inbox)
}

func TestRefusalsQueueNothing(t *testing.T) {
	s, inbox := open(t, numbers+"max_record_bytes: 30", plugins.SpoutEnv{}, 1)
	expect(t, post(s, "{\"n\":1}\n{\"n\":\"x\"}\n"), http.StatusBadRequest, `/ingest/events:2: field "n"`)
	expect(t, send(s, httptest.NewRequest(http.MethodGet, "/", nil)), http.StatusMethodNotAllowed, "POST")

	cutShort := io.MultiReader(strings.NewReader("{\"n\":1}\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	expect(t, send(s, request(cutShort)), http.StatusBadRequest, "unexpected EOF")

	announced := request(iotest.ErrReader(errors.New("the body was read")))
	announced.ContentLength = 31
	expect(t, send(s, announced), http.StatusRequestEntityTooLarge, "max_record_bytes (30)")
	chunked := request(io.MultiReader(strings.NewReader(strings.Repeat("{}\n", 11))))
	expect(t, send(s, chunked), http.StatusRequestEntityTooLarge, "max_record_bytes (30)")

	gzipped := request(strings.NewReader("\x1f\x8b"))
	gzipped.Header.Set("Content-Encoding", "gzip")
	expect(t, send(s, gzipped), http.StatusUnsupportedMediaType, "Content-Encoding")
	expectNothingHeld(t, s, inbox)
}

func TestBadRecordsAreLeftToOnError(t *testing.T) {
	s, inbox := open(t, numbers+"format: csv", plugins.SpoutEnv{SkipsBadRecords: true}, 1)
	answer := post(s, "n\n1\nx\n")
	message := <-inbox
	if got := plugintest.Collect(t, message.Pieces); !slices.Equal(got.Rows, []string{"[1]"}) || len(got.Bad) != 1 {
		t.Errorf("got %s and %v", got.Rows, got.Bad)
	}
	message.Done(nil)
	expect(t, answer, http.StatusNoContent, "")
	expect(t, post(s, "other\n1\n"), http.StatusBadRequest, `"n"`)
}

func TestABodyThatCannotBeReadIsRefusedEvenUnderSkip(t *testing.T) {
	s, inbox := open(t, "format: csv\nfields: {a: int, b: int}\n", plugins.SpoutEnv{SkipsBadRecords: true}, 1)
	expect(t, post(s, "a,b\n1,2\nb,a\n3,4\n"), http.StatusBadRequest, "nothing was taken")
	expectNothingHeld(t, s, inbox)
}

func TestAFullInboxPushesBack(t *testing.T) {
	s, inbox := open(t, numbers, plugins.SpoutEnv{}, 0)
	expect(t, post(s, "{}"), http.StatusTooManyRequests, "send it again")
	expectNothingHeld(t, s, inbox)
}

func TestBodiesAwaitingACommitAreBoundedEvenIfTheirSendersLeave(t *testing.T) {
	s, inbox := open(t, "max_record_bytes: 4MiB", plugins.SpoutEnv{SkipsBadRecords: true}, 100)
	body := strings.Repeat(strings.Repeat("x", 1023)+"\n", 4<<10)
	left, leave := context.WithCancel(t.Context())
	leave()
	for range heldBodies {
		expect(t, send(s, request(strings.NewReader(body)).WithContext(left)), http.StatusServiceUnavailable, "may still commit")
	}
	expect(t, post(s, "x"), http.StatusTooManyRequests, "no room")
	for range heldBodies {
		(<-inbox).Done(nil)
	}
	expectNothingHeld(t, s, inbox)
}

func TestAStoppingRunAnswers503(t *testing.T) {
	s, inbox := open(t, numbers, plugins.SpoutEnv{}, 1)
	answer := post(s, "{}")
	(<-inbox).Done(errors.New("the disk is full"))
	expect(t, answer, http.StatusServiceUnavailable, "the disk is full")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, post(s, "{}"), http.StatusServiceUnavailable, "stopping")
	expectNothingHeld(t, s, inbox)
}

func TestDrainEndsTheSpoutAtOnce(t *testing.T) {
	s, _ := open(t, numbers, plugins.SpoutEnv{Drain: true}, 1)
	if err := s.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, post(s, "{}"), http.StatusServiceUnavailable, "stopping")
}

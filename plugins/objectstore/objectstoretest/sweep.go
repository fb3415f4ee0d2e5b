package objectstoretest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// mishap answers a request in the service's place.
type mishap struct {
	answer func(w http.ResponseWriter, serve func() *httptest.ResponseRecorder)
	// mayStop is set for an answer that no S3 service gives, and that a client need not try again after.
	mayStop bool
}

var mishaps = map[string]mishap{
	"dropped": {answer: func(http.ResponseWriter, func() *httptest.ResponseRecorder) { panic(http.ErrAbortHandler) }},
	"answer lost": {answer: func(_ http.ResponseWriter, serve func() *httptest.ResponseRecorder) {
		serve()
		panic(http.ErrAbortHandler)
	}},
	"cut short": {answer: func(w http.ResponseWriter, serve func() *httptest.ResponseRecorder) {
		whole := serve()
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}},
	"a proxy's 404": {mayStop: true, answer: func(w http.ResponseWriter, _ func() *httptest.ResponseRecorder) {
		http.Error(w, "no route", http.StatusNotFound)
	}},
	"a proxy's 200": {mayStop: true, answer: func(w http.ResponseWriter, _ func() *httptest.ResponseRecorder) {
		_, _ = io.WriteString(w, "<html><body>Back soon</body></html>")
	}},
}

// Trial is one case of a Sweep.
type Trial struct {
	// Folder must start the key of every object that the trial uses. It ends in /.
	Folder string

	t       *testing.T
	mishap  mishap
	request int64
	left    atomic.Int64 // requests until the mishap
	isHit   atomic.Bool
}

// Disturb calls work, one of whose requests meets the mishap. The work must succeed all the
// same, or if the mishap may stop it, succeed when it is called again.
func (c *Trial) Disturb(work func() error) {
	c.t.Helper()
	c.left.Store(c.request)
	err := work()
	c.left.Store(0)
	if err != nil && c.mishap.mayStop {
		c.t.Log(err)
		err = work()
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

// Sweep runs a test once for each kind of mishap and each request that its Disturb makes.
// Several run at a time. A page of a listing has two objects.
func (s *Server) Sweep(t *testing.T, test func(*testing.T, *Trial)) {
	var trials sync.Map // by folder
	s.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		// On a connection that has been used before, Go's client would hide a mishap by asking again.
		w.Header().Set("Connection", "close")
		key := strings.TrimPrefix(r.URL.Path, "/"+Bucket+"/")
		if r.URL.Query().Has("list-type") {
			key, r.URL.RawQuery = r.URL.Query().Get("prefix"), r.URL.RawQuery+"&max-keys=2"
		}
		found, _ := trials.Load(key[:strings.IndexByte(key, '/')+1])
		c := found.(*Trial)
		if c.left.Add(-1) != 0 {
			return false
		}
		c.isHit.Store(true)
		c.mishap.answer(w, func() *httptest.ResponseRecorder {
			answer := httptest.NewRecorder()
			s.service.ServeHTTP(answer, r)
			return answer
		})
		return true
	})
	defer s.SetFault(nil)
	var all sync.WaitGroup
	for name, m := range mishaps {
		all.Go(func() {
			for request, goesOn := int64(1), true; goesOn; request++ {
				c := &Trial{Folder: fmt.Sprintf("%s at %d/", name, request), mishap: m, request: request}
				trials.Store(c.Folder, c)
				t.Run(strings.TrimSuffix(c.Folder, "/"), func(t *testing.T) {
					c.t = t
					test(t, c)
				})
				goesOn = c.isHit.Load()
			}
		})
	}
	all.Wait()
}

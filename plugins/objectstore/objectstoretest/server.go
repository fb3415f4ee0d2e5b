// Package objectstoretest gives tests an S3 service on loopback, whose faults they control.
package objectstoretest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"tridentctl/plugins/objectstore"
)

// The fixed keys of every test, and a bucket that exists.
const (
	AccessKey = "tridentctl"
	SecretKey = "tridentctl-secret"
	Bucket    = "lake"
)

// Fault sees a request first, and reports whether it has answered in the service's place.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Server is the service that the AWS settings of a test lead to.
type Server struct {
	Client  *objectstore.Client
	t       testing.TB
	service http.Handler
	fault   atomic.Pointer[Fault]
}

// Mock returns a service that keeps its objects in memory.
func Mock(t testing.TB) http.Handler {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	return gofakes3.New(backend).Server()
}

// Start serves a service, and points this process and those that it starts at it. No
// setting of the machine has any effect, and the instance metadata service is off.
func Start(t testing.TB, service http.Handler) *Server {
	t.Helper()
	s := &Server{t: t, service: service}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := s.fault.Load(); fault == nil || *fault == nil || !(*fault)(w, r) {
			service.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "", "AWS_REGION": "us-east-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_CA_BUNDLE": "", "AWS_MAX_ATTEMPTS": "1", // so that every fault reaches our own retries, and quickly
	} {
		t.Setenv(name, value)
	}
	var err error
	if s.Client, err = objectstore.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// SetFault replaces the fault. Nil is none.
func (s *Server) SetFault(fault Fault) { s.fault.Store(&fault) }

// Put writes an object in Bucket.
func (s *Server) Put(key string, content []byte) {
	s.t.Helper()
	body := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	if _, err := s.Client.Put(s.t.Context(), objectstore.URL{Bucket: Bucket, Key: key}, body, objectstore.Condition{}); err != nil {
		s.t.Fatal(err)
	}
}

// Contents returns the objects in Bucket whose keys start with a prefix.
func (s *Server) Contents(prefix string) map[string]string {
	s.t.Helper()
	contents := map[string]string{}
	for o, err := range s.Client.List(s.t.Context(), objectstore.URL{Bucket: Bucket, Key: prefix}) {
		content := make([]byte, o.Size)
		if err == nil && o.Size > 0 {
			err = s.Client.ReadRange(s.t.Context(), o, content, 0)
		}
		if err != nil {
			s.t.Fatal(err)
		}
		contents[o.Key] = string(content)
	}
	return contents
}

// Throttle answers as S3 does when it gets too many requests.
func Throttle(w http.ResponseWriter) {
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")
}

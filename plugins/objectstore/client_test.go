package objectstore_test

import (
	"errors"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/objectstore/objectstoretest"
)

var key = objectstore.URL{Bucket: objectstoretest.Bucket, Key: "key"}

func expectStop(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || plugins.IsTemporary(err) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a lasting error with %q", err, want)
	}
}

// statAnew connects under the present settings.
func statAnew(t *testing.T, u objectstore.URL) error {
	client, err := objectstore.Connect(t.Context())
	if err == nil {
		_, err = client.Stat(t.Context(), u)
	}
	return err
}

func TestOnlyAnAbsentObjectIsAbsent(t *testing.T) {
	server := objectstoretest.Start(t, objectstoretest.Mock(t))
	if err := statAnew(t, key); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	expectStop(t, statAnew(t, objectstore.URL{Bucket: "no-such", Key: "key"}), "no such bucket")

	server.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	})
	expectStop(t, statAnew(t, key), "404")

	// The request for credentials now gets that answer.
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("token"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_ENDPOINT_URL_STS", os.Getenv("AWS_ENDPOINT_URL"))
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/test")
	expectStop(t, statAnew(t, key), "credentials")
}

func TestAListingThatCannotGoOnIsNotWhole(t *testing.T) {
	server := objectstoretest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextMarker>a</NextMarker></ListBucketResult>")
	}))
	var err error
	for _, listErr := range server.Client.List(t.Context(), key) {
		err = listErr
	}
	expectStop(t, err, "only the start of the listing")
}

func TestARangeThatIsIgnoredIsRefused(t *testing.T) {
	server := objectstoretest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"v"`)
		_ = http.NewResponseController(w).Flush() // so that no length is sent
		_, _ = io.WriteString(w, "abcd")
	}))
	expectStop(t, server.Client.ReadRange(t.Context(), objectstore.Object{URL: key, Version: "v", Size: 4}, make([]byte, 2), 2), "bytes 2-3")
}

func TestAnAnswerThatEndsAfterItsHeadersIsTriedAgain(t *testing.T) {
	server := objectstoretest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"v"`)
		w.Header().Set("Content-Range", "bytes 0-1/2")
		w.WriteHeader(http.StatusPartialContent)
	}))
	err := server.Client.ReadRange(t.Context(), objectstore.Object{URL: key, Version: "v", Size: 2}, make([]byte, 2), 0)
	if !plugins.IsTemporary(err) || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestAnUntrustedServerIsNotTriedAgain(t *testing.T) {
	objectstoretest.Start(t, http.NotFoundHandler())
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	t.Setenv("AWS_ENDPOINT_URL_S3", untrusted.URL)
	expectStop(t, statAnew(t, key), "AWS_CA_BUNDLE")
}

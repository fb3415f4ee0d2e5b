package objects

import (
	"errors"
	"io/fs"
	"testing"
	"time"

	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/objectstore/objectstoretest"
)

func TestTheFirstCallAfterAPauseSeesWhatHappenedMeanwhile(t *testing.T) {
	server := objectstoretest.Start(t, objectstoretest.Mock(t))
	w := &Watched{URL: objectstore.URL{Bucket: objectstoretest.Bucket, Key: "t"}, patience: time.Hour}
	afterAPause := func() (string, error) {
		w.last.at = time.Now().Add(-time.Hour)
		return w.Version()
	}
	server.Put("t", []byte("1"))
	first, firstErr := afterAPause()
	server.Put("t", []byte("2"))
	second, secondErr := afterAPause()
	if err := errors.Join(firstErr, secondErr, server.Client.Delete(t.Context(), w.URL)); err != nil || first == second {
		t.Fatalf("got the versions %q and %q, and %v", first, second, err)
	}
	if _, err := afterAPause(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

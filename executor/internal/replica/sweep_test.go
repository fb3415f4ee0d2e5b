package replica

import (
	"errors"
	"slices"
	"testing"
	"time"

	"tridentctl/plugins/objectstore/objectstoretest"
)

// One machine makes the replica, and another restores it and goes on.
func TestNoMishapAtAnyRequestLosesACommit(t *testing.T) {
	server := objectstoretest.Start(t, objectstoretest.Mock(t))
	server.Sweep(t, func(t *testing.T, trial *objectstoretest.Trial) {
		s := folderSite(t)
		s.url, s.lease = "s3://"+objectstoretest.Bucket+"/"+trial.Folder, time.Hour
		left := []string{"a", "b"} // each commits its own name
		trial.Disturb(func() error {
			for ; len(left) > 0; left = left[1:] {
				r := s.newRun(left[0])
				if err := r.open(t.Context()); err != nil {
					return err
				}
				must(t, errors.Join(r.commit(left[0]), r.close()))
			}
			return nil
		})
		if names, err := s.replicated(); !slices.Equal(names, []string{"a", "b"}) || err != nil {
			t.Errorf("the replica has %v, and gives %v", names, err)
		}
	})
}

//go:build integration

package objecttest

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins/objectstore/objectstoretest"
	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var service = testserver.StartSeaweedFS

func TestWrongKeysStopTheRun(t *testing.T) {
	j := &job{Server: objectstoretest.Start(t, service(t)), t: t, dir: t.TempDir()}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	j.expectError(totals("path: s3://lake/*.csv"), "check the AWS credentials")
}

func TestKillsAndOutagesLoseNoRow(t *testing.T) {
	const rows = 1_000_000 // far more than the runs that are killed can copy, however the load varies
	weed := testserver.StartSeaweedFS(t)
	j := &job{Server: objectstoretest.Start(t, weed), t: t, dir: t.TempDir()}
	j.Put("kills/in.csv", numbers(1, rows))
	var writes atomic.Int64
	var down atomic.Bool
	j.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		if r.Method == http.MethodPut {
			writes.Add(1)
		}
		return false
	})
	yaml := fmt.Sprintf(copyToLake, "kills")
	copier := testserver.NewJob(t, strings.Replace(yaml, "4KiB", "1KiB", 1))
	copier.Torture(testserver.Torture{Kills: 20, Outages: 2, Progress: writes.Load, Outage: func(run *testserver.Process) {
		down.Store(true)
		run.AwaitOutput("warning")
		down.Store(false)
	}}, "run", "topology.yaml")
	copier.Write("topology.yaml", strings.Replace(yaml, "4KiB", "1MiB", 1))
	copier.Run("run", "topology.yaml")
	j.expect(totals("path: s3://lake/kills/out/odd=*/*.csv"), upTo(rows))
}

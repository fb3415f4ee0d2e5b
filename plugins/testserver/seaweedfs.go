//go:build integration

package testserver

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins/objectstore/objectstoretest"
)

// StartSeaweedFS starts the weed that is on PATH, as an S3 service that checks signatures and has the
// keys and the bucket of objectstoretest. It returns a handler that passes requests on to it.
func StartSeaweedFS(t testing.TB) http.Handler {
	t.Helper()
	folder := t.TempDir()
	identities := filepath.Join(folder, "s3.json")
	Must(t, os.WriteFile(identities, fmt.Appendf(nil,
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`,
		objectstoretest.AccessKey, objectstoretest.SecretKey), 0o600))
	args := []string{
		"server", "-dir=" + folder, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.raftHashicorp",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0", "-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
	}
	ports := map[string]int{}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc"} {
		ports[flag] = FreePort(t)
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[flag]))
	}
	master := fmt.Sprintf("127.0.0.1:%d.%d", ports["master.port"], ports["master.port.grpc"])
	target := &url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", ports["s3.port"])}
	server := Start(t, exec.Command("weed", args...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(server.Output())
		}
	})
	server.Await("the S3 service", func() bool { return answersOK(target.String() + "/status") })
	shell := exec.Command("weed", "shell", "-master="+master)
	shell.Stdin = strings.NewReader("s3.bucket.create -name " + objectstoretest.Bucket + "\n")
	Must(t, Start(t, shell).Wait())
	// For its first 15 seconds the master refuses writes, but only once it has a volume. The first request makes one.
	assign := fmt.Sprintf("http://127.0.0.1:%d/dir/assign?collection=%s", ports["master.port"], objectstoretest.Bucket)
	server.Await("a volume", func() bool { return answersOK(assign) })
	server.Await("the master to accept writes", func() bool { return answersOK(assign) })
	return httputil.NewSingleHostReverseProxy(target)
}

func answersOK(address string) bool {
	answer, err := http.Get(address)
	return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
}

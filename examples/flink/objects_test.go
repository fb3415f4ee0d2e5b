//go:build flink

package flink

import (
	"os"
	"testing"

	"tridentctl/examples/internal/localflink"
	"tridentctl/plugins/objectstore/objectstoretest"
	"tridentctl/plugins/testserver"
)

func copyOf(from, to string) string {
	return `
name: objects
spouts: {in: {type: file, format: csv, fields: {n: int, shop: string}, ` + from + `}}
sinks: {out: {` + to + `}}
streams: {copy: {from: in, operations: [sink: out]}}`
}

// A cluster's endpoint is set when it starts, so this test has its own.
func TestObjectStorage(t *testing.T) {
	objectstoretest.Start(t, testserver.StartSeaweedFS(t))
	options := localflink.ForTests(t.TempDir(), 1, 1)
	options.S3 = &localflink.S3{Endpoint: os.Getenv("AWS_ENDPOINT_URL"), AccessKey: objectstoretest.AccessKey, SecretKey: objectstoretest.SecretKey}
	own, err := localflink.Start(t.Context(), options)
	must(t, err)
	defer own.Stop()

	job := testserver.NewJob(t, copyOf(`path: "s3://lake/in/*/*.csv"`, `type: file, path: "s3://lake/out/", format: csv, header: false`))
	job.Write("sales.csv", "n,shop\n1,York\n2,Leeds\n3,York\n")
	job.Write("load.yaml", copyOf("path: sales.csv", `type: file, path: "s3://lake/in/", format: csv, partition_by: [shop]`))
	job.Write("show.yaml", copyOf(`path: "s3://lake/out/part-*", header: false`, "type: stdout"))
	job.Run("run", "load.yaml", "--ephemeral")
	job.Run("run", "topology.yaml", "--engine", "flink", "--cluster", own.URL, "--gateway", own.GatewayURL)
	compare(t, "the objects", printedRows(job, "show.yaml"), []string{`{"n":1,"shop":"York"}`, `{"n":2,"shop":"Leeds"}`, `{"n":3,"shop":"York"}`})
}

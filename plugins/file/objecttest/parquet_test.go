package objecttest

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
)

func parquet(j *job) {
	const rows = 20_000
	text := []byte("n,text\n")
	for n := 1; n <= rows; n++ {
		text = fmt.Appendf(text, "%d,%0200d\n", n, n)
	}
	j.Put("parquet/a.csv", text)
	writer := &job{Server: j.Server, t: j.t, dir: filepath.Join(j.dir, "writer")}
	writer.expect(`
spouts: {in: {type: file, path: s3://lake/parquet/a.csv, fields: {n: int, text: string}}}
sinks: {out: {type: file, path: s3://lake/parquet/out/, format: parquet, compression: none}}
states: {totals: {}}
streams:
  copy: {from: in, operations: [{sink: out}, {persistent_aggregate: {state: totals, aggregate: {rows: count(), sum: sum(n)}}}]}
  ask: {drpc: totals, operations: [{state_query: {state: totals, scan: true}}, {project: [rows, sum]}]}
`, upTo(rows))

	var fetched atomic.Int64
	fail := flaky(3, 6, 10)
	j.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			fetched.Add(last - first)
		}
		return fail(w, r)
	})
	yaml := "batch: {max_bytes: 64KiB}" + totals("path: s3://lake/parquet/out/*.parquet")
	j.expect(yaml, upTo(rows))
	j.expect(yaml, upTo(rows))
	if fetched.Load() > int64(len(text))/4 {
		j.t.Errorf("%d bytes were fetched for one small column", fetched.Load())
	}

	j.SetFault(nil)
	j.Put("parquet/out/short.parquet", []byte("PAR1\x15\x00"))
	j.expectError(yaml, "short.parquet: the file ends too early")
}

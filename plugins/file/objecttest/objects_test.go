package objecttest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins/objectstore"
	"tridentctl/plugins/objectstore/objectstoretest"
)

// The cases share one service, since a real one is slow to start, and each has a prefix of its own.
func TestObjects(t *testing.T) {
	handler := service(t)
	for name, test := range map[string]func(*job){
		"globs": globs, "paging": paging, "versions": versions, "faults": faults, "overwritten midway": overwrittenMidway,
		"follow": follow, "options": changedOptions, "latest": latest, "table": table, "folder sink": folderSink, "refusals": refusals,
		"rebuild": rebuild, "parquet": parquet, "avro": avroParts, "changes": changesInOrder,
	} {
		t.Run(name, func(t *testing.T) { test(&job{Server: objectstoretest.Start(t, handler), t: t, dir: t.TempDir()}) })
	}
}

func globs(j *job) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(numbers(11, 20))
	j.must(err)
	j.must(w.Close())
	j.Put("globs/a b+c%20é.csv", numbers(1, 10))
	j.Put("globs/day=1/b.csv.gz", packed.Bytes())
	j.Put("globs/empty.csv", nil)
	j.Put("globs/other.txt", []byte("not CSV"))
	yaml := totals("path: 's3://lake/globs/**/*.csv*', format: csv")
	j.expect(yaml, upTo(20))
	j.Put("globs/0.csv", bytes.TrimSpace(numbers(21, 30)))
	j.expect(yaml, upTo(30))
	j.expectWarning("")
}

func changesInOrder(j *job) {
	set := func(id, n int) string { return fmt.Sprintf(`{"op":"u","after":{"id":%d,"n":%d}}`+"\n", id, n) }
	j.Put("changes/9.jsonl", []byte(set(1, 7)+set(2, 7)+set(3, 7)))
	j.Put("changes/10.jsonl", []byte(set(3, 3)+set(2, 2)+set(1, 1)))
	yaml := totals("path: s3://lake/changes/*.jsonl, batch_size: 1, envelope: debezium, key: [id]")
	yaml = strings.Replace(yaml, "{n: int}", "{id: int, n: int}", 1)
	j.expect(yaml, upTo(3))
	// Another field has the spout's table read again.
	yaml = strings.Replace(yaml, "{id: int,", "{copy: {type: int, from: id}, id: int,", 1)
	j.must(j.rebuild(yaml, false))
	j.expect(yaml, upTo(3))
}

func paging(j *job) {
	const objects = 1005 // a page has 1,000
	for n := 1; n <= objects; n++ {
		j.Put(fmt.Sprintf("paging/%d.csv", n), numbers(n, n))
	}
	j.expect(totals("path: s3://lake/paging/*.csv"), upTo(objects))
}

func versions(j *job) {
	yaml := totals("path: s3://lake/versions/*.csv")
	j.Put("versions/other.csv", []byte("n\n"))
	for _, last := range []int{2000, 2000, 3000} { // the same again, and then a longer version
		j.Put("versions/a.csv", numbers(1, last))
		j.expect(yaml, upTo(last))
		j.expectWarning("")
	}
	j.must(j.Client.Delete(j.t.Context(), objectstore.URL{Bucket: objectstoretest.Bucket, Key: "versions/a.csv"}))
	j.expect(yaml, upTo(3000))
	j.Put("versions/a.csv", numbers(1, 3000))
	j.expect(yaml, upTo(3000))

	// Its length, start and end stay as they were.
	j.Put("versions/a.csv", bytes.Replace(numbers(1, 3000), []byte("\n1500\n"), []byte("\n1501\n"), 1))
	j.expect(yaml, fmt.Sprintf("[[6000,%d]]", 3000*3001+1))
	j.expectWarning("s3://lake/versions/a.csv has been overwritten")
}

// flaky throttles or drops the requests of the given numbers.
func flaky(requests ...int64) objectstoretest.Fault {
	var count atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) bool {
		n := count.Add(1)
		for i, failing := range requests {
			if n == failing && i%2 == 0 {
				objectstoretest.Throttle(w)
				return true
			} else if n == failing {
				w.Header().Set("Connection", "close")
				panic(http.ErrAbortHandler)
			}
		}
		return false
	}
}

const largeRows = 1_300_000 // more than one range

func faults(j *job) {
	j.Put("faults/a.csv", numbers(1, largeRows))
	j.SetFault(flaky(1, 3, 5, 8, 11))
	j.expect("batch: {max_bytes: 1MiB}"+totals("path: s3://lake/faults/*.csv"), upTo(largeRows))
	j.expectWarning("SlowDown")
}

func overwrittenMidway(j *job) {
	j.Put("midway/a.csv", numbers(1, largeRows))
	var done atomic.Bool
	j.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if from := r.Header.Get("Range"); from != "" && !strings.HasPrefix(from, "bytes=0-") && done.CompareAndSwap(false, true) {
			j.Put("midway/a.csv", numbers(1, largeRows+10))
		}
		return false
	})
	j.expect("batch: {max_bytes: 1MiB}"+totals("path: s3://lake/midway/a.csv"), upTo(largeRows+10))
}

func follow(j *job) {
	await := j.live(totals("path: s3://lake/follow/*.csv, follow: true"))
	j.awaitUnmatched("s3://lake/follow/*.csv")
	j.Put("follow/b.csv", numbers(1, 5))
	await(upTo(5))
	j.awaitUnmatched("")
	j.Put("follow/a.csv", numbers(6, 9))
	await(upTo(9))
}

func changedOptions(j *job) {
	j.Put("options/a.csv", numbers(1, 3))
	j.expect(totals("path: s3://lake/options/*.csv"), upTo(3))
	j.Put("options/b.csv", []byte("x;n\n0;4\n"))
	changed := "path: s3://lake/options/*.csv, delimiter: ';'"
	j.expectError(totals(changed), "`delimiter` was not set")
	j.expect(totals(changed+", on_change: continue"), upTo(4))
	j.expect(totals(changed), upTo(4))
}

func latest(j *job) {
	yaml := totals("path: s3://lake/latest/*.csv, follow: true, start: latest")
	j.Put("latest/old.csv", numbers(100, 200))
	_, err := j.drain(yaml)
	j.must(err)
	j.Put("latest/new.csv", numbers(1, 4))
	j.expect(yaml, upTo(4))
}

const tableTotals = `
spouts: {in: {type: file, path: s3://lake/table/none/*.csv, follow: true, fields: {n: int}}}
states: {t: {type: table, path: s3://lake/%s, key: [n], fields: {n: int}}}
streams:
  idle: {from: in, operations: [{peek: row}]}
  ask: {drpc: totals, operations: [{state_query: {state: t, scan: true}}, {aggregate: {rows: count(), sum: sum(n)}}]}`

func table(j *job) {
	var reads atomic.Int64
	drop := dropRead(2, &reads) // the first attempt to load the second version
	j.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		isRefused := !drop(w, r) && r.Header.Get("Range") != "" && reads.Load() == 3
		if isRefused {
			w.WriteHeader(http.StatusForbidden)
		}
		return isRefused
	})
	j.Put("table/t.csv", numbers(1, 2))
	await := j.live(fmt.Sprintf(tableTotals, "table/t.csv"))
	await(upTo(2))
	j.Put("table/t.csv", numbers(1, 7))
	await(upTo(7))
}

const copyToLake = `
batch: {max_bytes: 4KiB}
spouts: {in: {type: file, path: s3://lake/%[1]s/in.csv, fields: {n: int}}}
sinks: {out: {type: file, path: s3://lake/%[1]s/out/, format: csv, partition_by: [odd], roll: {bytes: 8KiB}}}
streams:
  copy: {from: in, operations: [{each: {odd: n %% 2}}, {sink: out}]}
  ask: {drpc: totals, operations: [{project: [args]}]}
`

func folderSink(j *job) {
	for _, last := range []int{5000, 6000} {
		j.Put("sink/in.csv", numbers(1, last))
		j.SetFault(flaky(2, 6, 9, 12))
		j.expect(fmt.Sprintf(copyToLake, "sink"), `[[""]]`)
	}
	j.SetFault(nil)
	j.must(os.RemoveAll(j.dir))
	j.expect(totals("path: s3://lake/sink/out/odd=*/*.csv"), upTo(6000))
}

func avroParts(j *job) {
	j.Put("avro/in.csv", numbers(1, 5000))
	j.expect(strings.Replace(fmt.Sprintf(copyToLake, "avro"), "format: csv", "format: avro", 1), `[[""]]`)
	j.must(os.RemoveAll(j.dir))
	j.expect(totals("path: s3://lake/avro/out/odd=*/*.avro"), upTo(5000))
}

func refusals(j *job) {
	j.expectError(totals("path: s3://lake/nothing/*.csv"), "no object matches s3://lake/nothing/*.csv")
	j.Put("folder/a.csv", numbers(1, 1))
	j.expectError(totals("path: s3://lake/folder, format: csv"), "no object matches s3://lake/folder")
	j.expectError(totals("path: s3://no-such/*.csv"), "there is no such bucket")
	j.expectError(totals("path: s3://no-such/a.csv, follow: true"), "there is no such bucket")
	j.expectError(totals("path: s3://lake/folder/, format: csv"), "is a prefix")
	j.expectError(totals("path: gs://lake/a.csv"), "gs:// is a URL scheme")
	j.expectError(totals("path: [s3://lake/a.csv, a.csv]"), "both local files and objects")
	j.expectError(strings.Replace(fmt.Sprintf(copyToLake, "x"), "out/,", "out.csv,", 1), "neither appended to")
	j.t.Setenv("AWS_ACCESS_KEY_ID", "")
	j.expectError(totals("path: s3://lake/a.csv"), "no AWS credentials were found")
}

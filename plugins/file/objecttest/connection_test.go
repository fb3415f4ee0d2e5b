package objecttest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins/objectstore/objectstoretest"
)

// dropRead closes the connection of one request for an object's bytes, with no answer, and counts those requests.
func dropRead(number int64, reads *atomic.Int64) objectstoretest.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		// On a connection that has been used before, Go's client would hide the fault by asking again.
		w.Header().Set("Connection", "close")
		if r.Header.Get("Range") != "" && reads.Add(1) == number {
			panic(http.ErrAbortHandler)
		}
		return false
	}
}

// Go reports such a connection as io.EOF, which is also how an object ends.
func TestADroppedConnectionIsNotTheEndOfAnObject(t *testing.T) {
	const rows = 10_000
	server := objectstoretest.Start(t, objectstoretest.Mock(t))
	j := &job{Server: server, t: t, dir: t.TempDir()}
	j.SetFault(dropRead(0, new(atomic.Int64)))
	j.Put("small/in.csv", numbers(1, 10))
	j.Put("csv/in.csv", numbers(1, rows))
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	j.must(err)
	_, err = w.Write(numbers(1, rows))
	j.must(err)
	j.must(w.Close())
	j.Put("gzip/in.csv.gz", packed.Bytes())
	for _, format := range []string{"avro", "parquet"} {
		j.Put(format+"/in.csv", numbers(1, rows))
		whole := strings.NewReplacer("csv, partition_by: [odd], roll: {bytes: 8KiB}", format, "4KiB", "1MiB")
		j.expect(whole.Replace(fmt.Sprintf(copyToLake, format)), `[[""]]`)
		j.must(os.RemoveAll(j.dir))
	}

	for path, last := range map[string]int{
		"small/in.csv": 10, "csv/in.csv": rows, "gzip/in.csv.gz": rows, "avro/out/*.avro": rows, "parquet/out/*.parquet": rows,
	} {
		t.Run(filepath.Dir(path), func(t *testing.T) {
			for number := int64(1); ; number++ {
				var reads atomic.Int64
				j := &job{Server: server, t: t, dir: t.TempDir()}
				j.SetFault(dropRead(number, &reads))
				j.expect(totals("path: s3://lake/"+path), upTo(last))
				if reads.Load() < number {
					break
				}
			}
		})
	}

	t.Run("a later range", func(t *testing.T) {
		j := &job{Server: server, t: t, dir: t.TempDir()}
		j.Put("large/in.csv", numbers(1, largeRows))
		j.SetFault(dropRead(2, new(atomic.Int64)))
		j.expect(totals("path: s3://lake/large/in.csv"), upTo(largeRows))
		j.expectWarning("EOF")
	})

	t.Run("a table", func(t *testing.T) {
		j := &job{Server: server, t: t, dir: t.TempDir()}
		j.SetFault(dropRead(1, new(atomic.Int64)))
		j.expectError(fmt.Sprintf(tableTotals, "small/in.csv"), `state "t": read s3://lake/small/in.csv`)
	})
}

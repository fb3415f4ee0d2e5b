package objecttest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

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
	shuffled := []byte("n\n") // so that it takes several ranges also when compressed
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(rows) {
		shuffled = fmt.Appendf(shuffled, "%d\n", n+1)
	}
	j.Put("csv/in.csv", shuffled)
	for key, open := range map[string]func(io.Writer) (io.WriteCloser, error){
		"gzip/in.csv.gz":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"zstd/in.csv.zst": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithWindowSize(4<<10)) },
		"xz/in.csv.xz":    func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
	} {
		var packed bytes.Buffer
		w, err := open(&packed)
		j.must(err)
		_, err = w.Write(shuffled)
		j.must(errors.Join(err, w.Close()))
		j.Put(key, packed.Bytes())
	}
	for _, format := range []string{"avro", "parquet"} {
		j.Put(format+"/in.csv", numbers(1, rows))
		whole := strings.NewReplacer("csv, partition_by: [odd], roll: {bytes: 8KiB}", format, "4KiB", "1MiB")
		j.expect(whole.Replace(fmt.Sprintf(copyToLake, format)), `[[""]]`)
		j.must(os.RemoveAll(j.dir))
	}

	for path, last := range map[string]int{
		"small/in.csv": 10, "csv/in.csv": rows, "gzip/in.csv.gz": rows, "zstd/in.csv.zst": rows, "xz/in.csv.xz": rows,
		"avro/out/*.avro": rows, "parquet/out/*.parquet": rows,
	} {
		t.Run(filepath.Dir(path), func(t *testing.T) {
			for number := int64(1); ; number++ {
				var reads atomic.Int64
				j := &job{Server: server, t: t, dir: t.TempDir(), memory: 4 << 20} // for ranges of 11 KB
				j.SetFault(dropRead(number, &reads))
				j.expect("on_error: skip"+totals("path: s3://lake/"+path), upTo(last))
				if reads.Load() < number {
					break
				}
			}
		})
	}
}

//go:build torture

package torture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

const avroTopology = `
batch: {max_bytes: 4KiB}
spouts:
  records: {type: file, path: "*.avro", fields: {id: string, n: {meta: offset}}}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  parts: {type: file, path: parts/, format: avro, roll: {bytes: 16KiB}}
streams:
  copy: {from: records, operations: [sink: ledger, sink: parts]}
`

const rowsPerHeader = 4000

type avroRecord struct {
	ID string `avro:"id"`
	N  int64  `avro:"n"`
}

// newAvroJob has files of several codecs. Each is two files joined, so a run may resume under either header.
func newAvroJob(t *testing.T, binary string, random *rand.Rand) (*job, map[string][]string) {
	j := &job{binary: binary, dir: t.TempDir(), readers: map[string]func(string) ([]string, error){"parts": readAvroParts}}
	var lines []string
	for number, codec := range []ocf.Codec{ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		var file bytes.Buffer
		for half, fields := range []string{`{"name":"id","type":"string"}`, `{"name":"n","type":"long"},{"name":"id","type":["null","string"]}`} {
			schema := avro.MustParse(`{"type":"record","name":"R","fields":[` + fields + "]}")
			w, err := ocf.NewWriter(&file, schema, ocf.WithCodec(codec), ocf.WithBlockCount(1+random.IntN(200)))
			must(t, err)
			for row := range rowsPerHeader {
				id := fmt.Sprintf("id-%d-%d", number, random.Int64())
				must(t, w.Encode(avroRecord{ID: id}))
				lines = append(lines, fmt.Sprintf("%s,%d", id, half*rowsPerHeader+row))
			}
			must(t, w.Close())
		}
		must(t, os.WriteFile(j.path(fmt.Sprint(number, ".avro")), file.Bytes(), 0o644))
	}
	must(t, os.WriteFile(j.path("topology.yaml"), []byte(avroTopology), 0o644))
	return j, map[string][]string{"ledger.csv": lines, "parts": lines}
}

func readAvroParts(folder string) (lines []string, err error) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.avro")) // the pattern is valid
	for _, path := range paths {
		part, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r, err := ocf.NewReader(bytes.NewReader(part))
		for record := (avroRecord{}); err == nil; {
			if err = r.Decode(&record); err == nil {
				lines = append(lines, fmt.Sprintf("%s,%d", record.ID, record.N))
			}
		}
		if !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return lines, nil
}

func TestKillsLoseNoAvroRecord(t *testing.T) { tortureOutputs(t, newAvroJob) }

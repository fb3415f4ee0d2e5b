//go:build torture

package torture

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

const (
	makeParquet = `
spouts:
  text: {type: file, path: in.jsonl, fields: {id: string, k: int, amount: string, tags: list}}
sinks:
  files: {type: file, path: in/, format: parquet, roll: {bytes: 512KiB}}
streams:
  copy: {from: text, operations: [sink: files]}
`
	parquetTopology = `
on_error: skip
batch: {max_bytes: 16KiB}
spouts:
  rows: {type: file, path: in/*.parquet, fields: {id: string, k: int, amount: int, tag: {type: int, from: "tags[1]"}}}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  lake: {type: file, path: lake/, format: parquet, partition_by: [k], roll: {bytes: 16KiB}}
streams:
  copy: {from: rows, operations: [sink: ledger, sink: lake]}
`
	readLake = `
spouts:
  rows: {type: file, path: lake/*/*.parquet, fields: {id: string, k: int, amount: int, tag: int}}
sinks:
  out: {type: stdout, format: csv, header: false}
streams:
  copy: {from: rows, operations: [sink: out]}
`
)

// newParquetJob has batches that end inside pages, a column that repeats, and bad records.
func newParquetJob(t *testing.T, binary string, random *rand.Rand) (*job, map[string][]string) {
	j := &job{binary: binary, dir: t.TempDir()}
	j.readers = map[string]func(string) ([]string, error){"lake": func(string) ([]string, error) {
		text, err := j.command("run", "read.yaml", "--ephemeral").Output()
		return strings.Fields(string(text)), err
	}}
	var input []byte
	var lines []string
	for row := range inputFiles * rowsPerFile {
		id, k, amount := fmt.Sprint("id-", row), random.IntN(4), fmt.Sprint(random.IntN(1000))
		if random.IntN(500) == 0 {
			amount = "oops"
		} else {
			lines = append(lines, fmt.Sprintf("%s,%d,%s,%d", id, k, amount, row))
		}
		input = fmt.Appendf(input, `{"id":%q,"k":%d,"amount":%q,"tags":[0,%d%s]}`+"\n", id, k, amount, row, strings.Repeat(",0", k))
	}
	for name, content := range map[string]string{"in.jsonl": string(input), "make.yaml": makeParquet, "topology.yaml": parquetTopology, "read.yaml": readLake} {
		must(t, os.WriteFile(j.path(name), []byte(content), 0o644))
	}
	must(t, j.command("run", "make.yaml", "--ephemeral").Run())
	return j, map[string][]string{"ledger.csv": lines, "lake": lines}
}

func TestKillsLoseNoParquetRow(t *testing.T) { tortureOutputs(t, newParquetJob) }

// Here most deliveries are staged, and each part is written while its rows come.
func TestKillsLoseNoRowOfLargeDeliveries(t *testing.T) {
	tortureOutputsOf(t, buildWith(t, "plugins/file/internal/folder/sink.go", "largeBytes = 1 << 20", "largeBytes = 4 << 10"), newParquetJob)
}

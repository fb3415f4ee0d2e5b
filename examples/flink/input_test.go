//go:build flink

package flink

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tridentctl/plugins/testserver"
)

// compareRejects compares the records of the dead letters.
func compareRejects(t *testing.T, job *testserver.Job) {
	t.Helper()
	records := func(glob string) (all []string) {
		files, err := filepath.Glob(filepath.Join(job.Dir, glob))
		must(t, err)
		for _, file := range files {
			for line := range strings.Lines(read(t, file)) {
				var letter struct{ Record string }
				must(t, json.Unmarshal([]byte(line), &letter))
				all = append(all, canonical(letter.Record))
			}
		}
		return all
	}
	compare(t, "dead letters", records("flink-rejects.jsonl/part-*"), records("local-rejects.jsonl"))
}

// numbered writes a row for each of some texts, which are separated by |.
func numbered(texts string) (rows string) {
	for i, text := range strings.Split(texts, "|") {
		rows += fmt.Sprintf("%d\t%s\n", i, text)
	}
	return rows
}

func TestSpellingsOfValues(t *testing.T) {
	job := newJob(t, "spellings")
	job.Write("numbers.tsv", numbered(`0|1|-0|+7| 42 |" 43 "||42.|42.0|42.5|.0|.5|-.25|.|-|+|1.000|1.234|1,5|1.234,5|12.34.567,25|1.10|1.100|1.101|007|`+
		`9223372036854775807|9223372036854775808|-9223372036854775808|1_000|0x10|1d|1f|NaN|Infinity|N/A|café|1 2|--1|TRUE|y|Off|maybe|`+
		strings.Repeat("9", 36)+"|"+strings.Repeat("9", 37)+"|"+strings.Repeat("9", 400)))
	job.Write("unix.tsv", numbered("0\t0|1700000000.125\t1700000000123|-1.5\t-1500|1700000000123\t1|1\t99999999999999999|x\t1|\t| 5 \t+5"))
	job.Write("times.tsv", numbered(`2024-03-05|2024-3-5|2024-03-05T14:30|2024-03-05 4:30:07.5|2024-03-05T14:30:00.123Z|2024-03-05T14:30:00-07:30|`+
		`2024-03-05 14:30:00+01|2024-03-05 14:30:00 -0030|1969-12-31T23:59:59.250Z|2024-02-29|2023-02-29|1900-02-29|2000-02-29|2024-02-30T10:00:00Z|2024-04-31|2024-13-01|`+
		`2024-03-31T02:30:00|2024-03-31T03:00:00|2024-10-27T02:30:00|2024-10-27T02:30:00+02:00|2024-10-27T03:00:00|2024-10-27T01:59:59.999|`+
		`9999-12-31|0000-00-00 00:00:00|01/02/2024|1700000000|soon|`))
	job.Write("formatted.tsv", numbered(`05/Mar/2024:14:30:00 -0700|5/Dec/2024:4:03:09 +05:45|31/Feb/2024:14:30:00 +0000|29/Feb/2024:00:00:00 Z|05/Mar/2024|05/Foo/2024:14:30:00 +0000|`+
		`240305 1430.25|240229 0000.125|230229 0000.1|241103 0130.0|240310 0230.0`))
	compareFiles(t, job)
	compareRejects(t, job)
}

func TestOnError(t *testing.T) {
	job := newJob(t, "on_error")
	job.Write("bad.jsonl", "\ufeff"+`{"id":1,"at":"2026-01-01T00:00:01Z","s":"a","items":[{"sku":"x"}],"a":{"n":7}}`+"\r\n\n \t\n"+`{"id":2,"at":"2026-01-01T00:00:02Z","s":1.50,"a.n":3}
{"id":"x","at":"2030-01-01T00:00:00Z"}
{"id":4,"at":"2026-01-01T00:00:04Z","s":{"a":1}}
{"id":5,"at":"2026-01-01T00:00:05Z"} and more
{"id":6,"at":"2026-01-01T00:0
[INFO] not JSON
42
{"id":7,"at":null,"s":"no time","sku":null,"n":null}
{"id":8,"at":"2026-01-01T00:00:08Z","s":"first","s":"a","items":[{"sku":"x"}],"a":{"n":0}}
{"id":9,"at":"2026-01-01T00:00:09Z","s":"first","s":"a","items":[{"sku":"x"}],"a":{"n":9}}
{"id":10,"at":"2026-01-01T00:00:10Z","s":"\u00e9\n","items":7,"a":5}
`)
	job.Write("bad1.csv", "n,s\n1,5\n2, 6 \n3,7\n0,8\n1,8.5\nx,y\n1\n1,2,3\n1,\"a\"b\nN/A,N/A\n\n,\n1,2026-02-31\n1,2026-02-28\n1,\" a,\"\"b\"\" \"\n1,a\"\"b\n")
	job.Write("bad2.csv", "N,S\r\n2,\r\n")
	job.Write("bad.log", "INFO n=1\n\x1b[31mERROR\x1b[0m 2\nno level\n\nWARN \nINFO n=x\n")
	job.Write("bad.logfmt", `n=1 msg="said \"n=2\"\n" hot`+"\nn=1 n=2 msg= other=\"a b\"\nn=x\nwords only\nmsg=\"open\nmsg=\"a\"b\nhot=no hot msg=a=b\n")
	compareFiles(t, job)
	compareRejects(t, job)
}

// Whatever Flink cannot read as the local engine does must fail the job.
func TestDoubtfulRecordsFail(t *testing.T) {
	for _, c := range []struct{ policy, record, cause string }{
		{"fail", `{"n":42.5}`, `Flink cannot read "42.5" as int`},
		{"skip", `{"n":1e3}`, "cannot tell that it is none"},
	} {
		job := testserver.NewJob(t, "name: doubtful\non_error: "+c.policy+`
spouts: {in: {type: file, path: in.jsonl, fields: {n: int}}}
sinks: {out: {type: file, path: out.jsonl}}
streams: {copy: {from: in, operations: [sink: out]}}`)
		job.Write("in.jsonl", c.record+"\n")
		job.Fail(c.cause, onFlink()...)
	}
}

// connectDecimal is a number as Kafka Connect writes it.
func connectDecimal(n *big.Int) string {
	size := n.BitLen()/8 + 1
	unsigned := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	return base64.StdEncoding.EncodeToString(unsigned.FillBytes(make([]byte, size)))
}

func changeEvents() string {
	const wrapper = `{"schema":{"type":"struct","fields":[{"field":"after","fields":[{"field":"id","type":"int32"},` +
		`{"field":"total","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"%d"}},{"field":"at","name":"io.debezium.time.%s"}]}]},"payload":%s}`
	random := rand.New(rand.NewPCG(6, 0))
	var lines []string
	for range 300 {
		id, other := random.IntN(80), random.IntN(80)
		total := new(big.Int).Lsh(big.NewInt(random.Int64N(2000)-1000), uint(random.IntN(2)*random.IntN(80)))
		event := func(op, before, total, at string) string {
			return fmt.Sprintf(`{"before":%s,"after":{"id":%d,"name":"n%d","total":%s,"at":%s},"op":%q}`, before, id, other%5, total, at, op)
		}
		encoded := fmt.Sprintf("%q", connectDecimal(total))
		choices := []string{
			event("c", "null", fmt.Sprintf(`"%d.25"`, other), `"2026-01-01T10:00:00.5Z"`),
			event("u", fmt.Sprintf(`{"id":%d}`, other), "1.5", `"2026-01-01Z"`),
			event("r", "null", `{"scale":1,"value":`+encoded+"}", "null"),
			event("u", "null", `"1.234"`, "null"),
			fmt.Sprintf(wrapper, 2, "MicroTimestamp", event("u", fmt.Sprintf(`{"id":%d}`, id), encoded, "1767261600123000")),
			fmt.Sprintf(wrapper, 0, "Date", event("c", "null", encoded, "20454")),
			fmt.Sprintf(`{"op":"d","before":{"id":%d},"after":null}`, id),
			[]string{"null", `{"schema":null,"payload":null}`, `{"op":"m"}`, `{"id":1}`, `{"op":"d"}`, `{"op":"c","after":{"id":"x"}}`}[other%6],
		}
		lines = append(lines, choices[random.IntN(len(choices))])
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestChangeEvents(t *testing.T) {
	d, job := startDatabase(t), newJob(t, "events")
	job.Write("changes.jsonl", changeEvents())
	job.Run("run", "topology.yaml", "--set", "SIDE=local")
	job.Run(onFlink("--results", d.url)...)
	for _, state := range []string{"rows", "totals"} {
		dump := []string{"state", "dump", "topology.yaml", state, "--set", "SIDE=local"}
		compare(t, state, strings.Split(job.Run(append(dump, "--results", d.url)...), "\n"), strings.Split(job.Run(dump...), "\n"))
	}
	compareRejects(t, job)
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	job := newJob(t, "saved")
	for _, folder := range []string{"saved", "packed/kind=a%2Fb+c", "packed/kind=__HIVE_DEFAULT_PARTITION__"} {
		must(t, os.MkdirAll(filepath.Join(job.Dir, folder), 0o755))
	}
	job.Write("saved/one1.csv", "\ufeffsep=;\r\nSales, March\r\n\r\n Shop ; \"N\"\r\n York ;1\r\n  \"a; \"\"b\"\" \" ; 2 \r\n;\r\n\r\n5\" pipe;3\r\n\r\n")
	job.Write("saved/two2.csv", "shop;n\nLeeds;4\nshop;n\n;5")
	job.Write("saved/two3.csv", "")
	job.Write("loose.tsv", "# a comment\n\"a\t b\"\t1\nshort\n\t\t2\n")
	var lines, zipped bytes.Buffer
	for id := range 100_000 { // more than one of Flink's buffers
		fmt.Fprintf(&lines, "{\"id\":%d}\n", id)
	}
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(lines.Bytes())
	must(t, err)
	must(t, zipper.Close())
	job.Write("packed/kind=a%2Fb+c/1.jsonl.gz", strings.Repeat(zipped.String(), 2))
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	job.Write("packed/kind=__HIVE_DEFAULT_PARTITION__/2.jsonl.zst", strings.Repeat(string(encoder.EncodeAll(lines.Bytes(), nil)), 2))
	job.Write("plain.parquet", read(t, "../../plugins/format/parquet/testdata/plain.parquet"))
	job.Write("events.jsonl", strings.Join(events(5, 60), "\n")+"\n")
	job.Run("run", "parts.yaml", "--ephemeral", "--set", "SIDE=made")
	compareFiles(t, job)
}

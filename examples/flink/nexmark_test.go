//go:build flink

package flink

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

// writeNexmark writes a minute of events. Few ids and prices make many matches and ties.
func writeNexmark(t *testing.T) (folder string) {
	random, files := rand.New(rand.NewPCG(1, 0)), map[string]string{"side.csv": "key,value\n1001,one\n1107,\"a, b\"\n"}
	oneOf := func(options ...string) string { return options[random.IntN(len(options))] }
	for n := range 1200 {
		const start = 1_767_225_570_000 // 30 s before the year 2026
		at, latest := start+n*50, 1100+n/20
		switch n % 20 {
		case 0:
			files["person.jsonl"] += fmt.Sprintf(`{"id":%d,"name":"p %[1]d","city":"bend","state":%q,"date_time":%d}`+"\n", latest, oneOf("or", "id", "ca", "wa"), at)
		case 1:
			files["auction.jsonl"] += fmt.Sprintf(`{"id":%d,"item_name":"item %[1]d","description":"old, \"rare\"","seller":%d,"category":%d,"date_time":%d,"expires":%d}`+"\n",
				latest, []int{1100, latest - random.IntN(5)}[random.IntN(2)], 10+random.IntN(3), at, at+random.IntN(6000))
		default:
			files["bid.jsonl"] += fmt.Sprintf(`{"auction":%d,"bidder":%d,"price":%s,"channel":%q,"url":"https://a.example/b/c/d%d/item.htm?q=1%s","date_time":%d,"extra":%q}`+"\n",
				latest+1-random.IntN(6), 1100+random.IntN(150), oneOf("101", "9999", "10000", "777777", "1101322", "2500001", fmt.Sprint(n*40_001)),
				oneOf("Apple", "Google", "channel-7"), n%7, oneOf("", "&channel_id=12", "&channel_id=3&x=y"), at-random.IntN(3)*50, oneOf("abc", "cccp", "x"))
		}
	}
	folder = t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	return folder
}

// readParts is a topology that prints the folder of Parquet that q10 writes.
const readParts = `
spouts:
  parts: {type: file, path: "result/minute=${MINUTE}/*", format: parquet, fields: {auction: int, bidder: int, price: int, date_time: time, extra: string}}
streams: {all: {from: parts, operations: [sink: stdout]}}`

func TestNexmark(t *testing.T) {
	db, data := startDatabase(t), "DATA="+writeNexmark(t)
	for n := range 23 {
		if n == 12 { // which goes by processing time
			continue
		}
		name := fmt.Sprint("q", n)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topology := "name: nexmark_" + name + "\n" + read(t, filepath.Join("..", "bench", "nexmark", name+".yaml"))
			local, remote := testserver.NewJob(t, topology), testserver.NewJob(t, topology)
			local.Run("run", "topology.yaml", "--set", data)
			remote.Run(onFlink("--set", data, "--results", db.url)...)
			switch {
			case strings.Contains(topology, "path: result.csv"):
				got := rowsOfParts(t, filepath.Join(remote.Dir, "result.csv"))
				compare(t, name, got, rowsOf(t, "result.csv", read(t, filepath.Join(local.Dir, "result.csv")))[1:])
			case strings.Contains(topology, "path: result/"):
				for _, minute := range []string{"2025-12-31-23-59", "2026-01-01-00-00"} {
					rows := func(job *testserver.Job) []string {
						job.Write("read.yaml", readParts)
						return rowsOf(t, "", job.Run("run", "read.yaml", "--ephemeral", "--log-level", "error", "--set", "MINUTE="+minute))
					}
					compare(t, minute, rows(remote), rows(local))
				}
			default:
				dump := []string{"state", "dump", "topology.yaml", "result", "--set", data}
				compare(t, name, rowsOf(t, "", remote.Run(append(dump, "--results", db.url)...)), rowsOf(t, "", local.Run(dump...)))
			}
		})
	}
}

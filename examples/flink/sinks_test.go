//go:build flink

package flink

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"tridentctl/plugins/testserver"
)

// printedRows runs a topology locally, and returns the rows that it prints.
func printedRows(job *testserver.Job, args ...string) []string {
	return objectsIn(job.Run(append([]string{"run", "--ephemeral", "--drain"}, args...)...))
}

func TestFoldersOfParts(t *testing.T) {
	job := newJob(t, "parts")
	job.Write("events.jsonl", strings.Join(events(5, 60), "\n")+"\n")
	job.Run(locally()...)
	job.Run(onFlink()...)
	compare(t, "the parts", printedRows(job, "read_parts.yaml", "--set", "SIDE=flink"), printedRows(job, "read_parts.yaml", "--set", "SIDE=local"))
}

func TestMessages(t *testing.T) {
	b, registry := startBroker(t), srfake.New()
	defer registry.Close()
	b.create(1, "mixed", "made-avro", "local-headed", "flink-headed", "local-avro", "flink-avro", "orders")
	trace := []kgo.RecordHeader{{Key: "trace", Value: []byte("first")}, {Key: "trace", Value: []byte("é")}}
	must(t, b.client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "mixed", Value: []byte(`{"id":0}`), Timestamp: time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)},
		&kgo.Record{Topic: "mixed", Value: []byte("{\n  \"id\": 1\n}\n"), Headers: trace},
		&kgo.Record{Topic: "mixed", Key: []byte("a tombstone")},
		&kgo.Record{Topic: "mixed", Value: []byte(`{"id":2}`), Key: []byte{0xff}},
		&kgo.Record{Topic: "mixed", Value: []byte(`{"id":`)},
		&kgo.Record{Topic: "mixed", Value: []byte{}},
		&kgo.Record{Topic: "mixed", Value: []byte(`{"id":3}`)},
	).FirstErr())
	job, variables := newJob(t, "messages"), set("BROKERS="+b.Address, "REGISTRY="+registry.URL())
	job.Write("events.jsonl", strings.Join(events(7, 30), "\n")+"\n")
	job.Run(append([]string{"run", "make_messages.yaml", "--ephemeral"}, variables...)...)
	job.Run(locally(append(variables, "--drain")...)...)
	r := detach(t, job, variables...)
	for _, topic := range []string{"headed", "avro"} {
		local, remote := b.watch("local-"+topic, false), b.watch("flink-"+topic, false)
		await(func() bool { return r.hasEnded() || len(local()) > 0 && len(remote()) >= len(local()) })
	}
	r.cancel()
	messages := func(side string) []string {
		return printedRows(job, append([]string{"read_messages.yaml", "--set", "SIDE=" + side}, variables...)...)
	}
	compare(t, "the messages", messages("flink"), messages("local"))

	t.Run("example kafka-lake", func(t *testing.T) {
		job := example(t, "kafka-lake")
		job.Run(append([]string{"run", "load.yaml"}, variables...)...)
		r, want := detach(t, job, variables...), read(t, filepath.Join(job.Dir, "expected.csv"))
		await(func() bool {
			parts, _ := filepath.Glob(filepath.Join(job.Dir, "lake", "*", "part-*"))
			return r.hasEnded() || len(parts) >= strings.Count(want, "\n")-1
		})
		enough := r.checkpoints().Completed + 2
		await(func() bool { return r.hasEnded() || r.checkpoints().Completed >= enough })
		job.Write("revenue.yaml", strings.Replace(read(t, filepath.Join(job.Dir, "revenue.yaml")), "*.parquet", "part-*\n    format: parquet", 1))
		if got := job.Run("run", "revenue.yaml", "--dump", "days", "-o", "csv"); !strings.Contains(got, want) {
			t.Errorf("the lake adds up to\n%s\nwant\n%s", got, want)
		}
	})
}

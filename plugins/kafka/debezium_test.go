//go:build integration

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

func TestDebeziumEventsWithTombstones(t *testing.T) {
	_, tp := fakeTopic(t, 2)
	job := testserver.NewJob(t, fmt.Sprintf(`
spouts:
  orders: {type: kafka, brokers: %q, topics: %s, envelope: debezium, key: [id], fields: {id: int, total: int, at: {meta: offset}}}
sinks: {out: {type: file, path: out.csv, key: [id], header: false}}
streams: {copy: {from: orders, operations: [sink: out]}}
`, tp.broker, tp.name))
	copied := func() []string {
		job.Run(drain...)
		text, err := os.ReadFile(filepath.Join(job.Dir, "out.csv"))
		must(t, err)
		return strings.Fields(string(text))
	}
	tp.produce(0, `1={"op": "c", "after": {"id": 1, "total": 100}}`)
	tp.produce(1, `2={"op": "c", "after": {"id": 2, "total": 30}}`)
	expect(t, copied(), "1,100,0", "2,30,0")
	tp.produce(0, `1={"op": "u", "after": {"id": 1, "total": 70}}`)
	tp.produce(1, `2={"op": "d", "before": {"id": 2}}`, "2="+null)
	expect(t, copied(), "1,70,1")
}

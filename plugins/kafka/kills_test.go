//go:build integration

package kafka

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

// The two spouts read the same topic. One writes to Kafka and the other to a file, so that
// a fault of the spout shows apart from one of the sink.
const killedTopology = `
batch: {max_bytes: 4KiB}
spouts:
  opaque:
    type: kafka
    brokers: &brokers %q
    topics: %[2]s
    batch_size: 7
    fields: &fields {line: string, partition: {meta: partition}}
    format: lines
  partitioned: {type: kafka, kind: partitioned, brokers: *brokers, topics: %[2]s, batch_size: 5, fields: *fields, format: lines}
sinks:
  topic: {type: kafka, brokers: *brokers, topic: %[3]s, key: partition, format: csv}
  file: {type: file, path: out.csv, header: false}
streams:
  to_topic: {from: opaque, operations: [sink: topic]}
  to_file: {from: partitioned, operations: [sink: file]}
`

const killedPartitions = 3

// feed writes numbered lines, some in transactions that abort, and returns the committed ones as CSV.
func feed(tp *topic, client *kgo.Client, random *rand.Rand, first, count int) []string {
	var committed []string
	for n := first; n < first+count; {
		must(tp.t, client.BeginTransaction())
		var records []*kgo.Record
		for range 1 + random.IntN(400) {
			records = append(records, &kgo.Record{Partition: random.Int32N(killedPartitions), Value: fmt.Appendf(nil, "%08d", n)})
			n++
		}
		must(tp.t, client.ProduceSync(tp.t.Context(), records...).FirstErr())
		commits := random.IntN(4) > 0
		must(tp.t, client.EndTransaction(tp.t.Context(), kgo.TransactionEndTry(commits)))
		for i := 0; commits && i < len(records); i++ {
			committed = append(committed, fmt.Sprintf("%s,%d", records[i].Value, records[i].Partition))
		}
	}
	return committed
}

// byPartition sorts rows by their last character, and keeps the order of each partition's.
func byPartition(rows []string) []string {
	slices.SortStableFunc(rows, func(a, b string) int { return int(a[len(a)-1]) - int(b[len(b)-1]) })
	return rows
}

// disturbance is an outage under a run. Progress grows with the output, and keeps the run in input.
type disturbance func(run *testserver.Process, progress func() int64)

func testKills(t *testing.T, from, to *topic, kills int, outages ...disturbance) {
	job := testserver.NewJob(t, fmt.Sprintf(killedTopology, from.broker, from.name, to.name))
	random, admin := rand.New(rand.NewPCG(1, 2)), to.admin()
	var want []string
	fed := 0
	progress := func() (written int64) {
		to.awaitOffsets(admin.ListCommittedOffsets).Each(func(end kadm.ListedOffset) { written += end.Offset })
		// The input stays ahead of the output, however fast the machine.
		if int(written)+3000 > len(want) {
			client := from.transactional("feeder")
			want, fed = append(want, feed(from, client, random, fed, 3000)...), fed+4000
			client.Close()
		}
		return written / 100 // aborting what a killed run left also moves the offsets, by less
	}
	job.Torture(testserver.Torture{Kills: kills, Outages: len(outages), Progress: progress, Outage: func(run *testserver.Process) {
		outages[0](run, progress)
		outages = outages[1:]
	}}, "run", "topology.yaml")
	job.Run(drain...)

	byPartition(want)
	text, err := os.ReadFile(filepath.Join(job.Dir, "out.csv"))
	must(t, err)
	expect(t, byPartition(strings.Fields(string(text))), want...)
	var got []string
	for _, r := range to.consume() {
		got = append(got, string(r.Value))
	}
	expect(t, byPartition(got), want...)
	t.Logf("%d rows", len(want))
}

//go:build integration

package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

func TestThreeBrokers(t *testing.T) {
	brokers := testserver.StartKafkaCluster(t, 3, "")
	var addresses []string
	for _, b := range brokers {
		addresses = append(addresses, b.Address)
	}
	all := strings.Join(addresses, ",")
	t.Run("hanging transactions", func(t *testing.T) { testHangingTransactions(t, brokers, all) })
	t.Run("leaders killed", func(t *testing.T) { testLeadersKilled(t, brokers, all) })
}

// partitionsOf waits for a topic's partitions to be as a test needs them.
func partitionsOf(tp *topic, what string, isReady func(leader int32, inSync int) bool) (leaders []int32) {
	admin := tp.admin()
	defer admin.Close()
	await(tp.t, what, func() bool {
		time.Sleep(100 * time.Millisecond)
		metadata, err := admin.Metadata(tp.t.Context(), tp.name)
		leaders = nil
		for _, p := range metadata.Topics[tp.name].Partitions.Sorted() {
			if !isReady(p.Leader, len(p.ISR)) {
				return false
			}
			leaders = append(leaders, p.Leader)
		}
		return err == nil && len(leaders) > 0
	})
	return leaders
}

func isReplicated(leader int32, inSync int) bool { return leader != noLeader && inSync == 3 }

// testLeadersKilled kills in turn the leader of the markers and the transaction coordinator. Each
// leads input and output too, and stays down until the run has gone on without it.
func testLeadersKilled(t *testing.T, brokers []*testserver.Kafka, all string) {
	spread := [][]int32{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}}
	from, to := newTopic(t, all).createOn(spread...), newTopic(t, all).createOn(spread...)
	killLeaderOf := func(name string) disturbance {
		return func(run *testserver.Process, progress func() int64) {
			led := &topic{t, all, name}
			victim := partitionsOf(led, "three replicas", isReplicated)[0]
			brokers[victim].Crash()
			partitionsOf(to, "new leaders", func(leader int32, _ int) bool { return leader != victim && leader != noLeader })
			before := progress()
			run.Await("output on two brokers", func() bool { return progress() > before+1 })
			brokers[victim].Start()
			partitionsOf(to, "the broker to catch up", isReplicated)
		}
	}
	testKills(t, from, to, 12, killLeaderOf("tridentctl-markers"), killLeaderOf("__transaction_state"))
}

// testHangingTransactions ends transactions while some of their partitions have no leader,
// which Kafka 4.3 then leaves open there.
func testHangingTransactions(t *testing.T, brokers []*testserver.Kafka, all string) {
	newTopic(t, all).createOn([]int32{0}).begin("makes the transaction log")(kgo.TryCommit)
	coordinator := partitionsOf(&topic{t, all, "__transaction_state"}, "the coordinator", isReplicated)[0]
	up, down := []int32{coordinator}, []int32{(coordinator + 1) % 3}

	type attempt struct {
		*sinkDriver
		options string
		outcome kgo.TransactionEndTry
		dead    *kgo.Client
	}
	attempts := map[string]attempt{}
	for _, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		for name, on := range map[string][2][]int32{"rows": {down, up}, "marker": {up, down}, "both": {down, down}} {
			// The keys cover both partitions.
			tp, markers := newTopic(t, all).createOn(on[0], up), newTopic(t, all).createOn(on[1])
			a := attempt{sinkDriver: tp.sinkDriver(), options: "marker_topic: " + markers.name, outcome: outcome}
			a.dead = a.open(a.options).enqueue("21=x", "b=y", "c=z", "d=w").writer.(*writer).producer.client
			attempts[fmt.Sprintf("%s, committed %v", name, outcome)] = a
		}
	}
	witness := newTopic(t, brokers[coordinator].Address).createOn(down)
	for _, a := range attempts { // as late as can be, since they time out
		w := a.writer.(*writer)
		messages, err := decodePayload(a.Owed[0].Payload)
		must(t, err)
		m := w.markerOf(a.Owed[0])
		m.destination = w.producer.destination
		must(t, a.dead.BeginTransaction())
		must(t, w.producer.write(t.Context(), messages, m))
	}
	brokers[down[0]].Crash()
	partitionsOf(witness, "the leader to be gone", func(leader int32, _ int) bool { return leader == noLeader })
	for _, a := range attempts {
		must(t, a.dead.EndTransaction(t.Context(), a.outcome))
	}
	brokers[down[0]].Start()
	t.Logf("the coordinator skipped partitions of %d transactions", strings.Count(brokers[coordinator].Log(), "Couldn't find leader endpoint"))

	for name, a := range attempts {
		t.Log(name)
		w := a.open(a.options).writer.(*writer)
		open, err := withOpenTransactions(t.Context(), w.producer.client, w.producer.partitions)
		must(t, err)
		if len(open) > 0 {
			t.Errorf("a transaction still hangs in %v", open)
		}
		a.enqueue("21=next").deliver()
		expect(t, slices.Sorted(slices.Values(a.contents())), "21=next", "21=x", "b=y", "c=z", "d=w")
	}
}

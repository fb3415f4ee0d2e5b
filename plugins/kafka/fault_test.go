package kafka

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"tridentctl/plugins"
	"tridentctl/plugins/testserver"
)

func fakeTopic(t *testing.T, partitions int32, settings ...string) (*kfake.Cluster, *topic) {
	t.Parallel()
	fake := newFake(t)
	return fake, newTopic(t, fake.ListenAddrs()[0]).create(partitions, settings...)
}

func TestAnUnreachablePartitionIsNotCaughtUp(t *testing.T) {
	fake, tp := fakeTopic(t, 2)
	r := tp.reader()
	r.drain = false
	expect(t, r.open("").all())
	fault := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Partitions: []int32{1}, Err: kerr.KafkaStorageError, Count: -1})
	await(t, "the backoff to show", func() bool { return r.log.has("retrying in 200ms") })
	tp.produce(1, "late")
	tp.produce(0, "a")
	expect(t, r.next(1), "a")
	if r.isCaughtUp() {
		t.Error("caught up")
	}
	stalling := r.source.(plugins.Stalling)
	if cause := stalling.Stall().Retrying; !errors.Is(cause, kerr.KafkaStorageError) {
		t.Errorf("it is retrying %v", cause)
	}
	fault.Remove()
	expect(t, r.all(), "late")
	notify(r.source.(*source).refreshNow)
	await(t, "the outage to end", func() bool { return stalling.Stall().Retrying == nil })
}

func TestLeadersMove(t *testing.T) {
	fake, tp := fakeTopic(t, 3)
	r := tp.reader()
	r.drain = false
	r.open("")
	for round := range int32(3) {
		must(t, fake.MoveTopicPartition(tp.name, 0, round))
		tp.produce(0, fmt.Sprint(round))
		expect(t, r.next(1), fmt.Sprint(round))
	}
}

func TestCompactionGaps(t *testing.T) {
	fake, tp := fakeTopic(t, 1, "cleanup.policy=compact")
	tp.produce(0, "a=1", "b=2", "a=3", "c=4", "b=5", "d=6", "e=7")
	tp.produce(0, "c=8")
	tp.produce(0, "e=9", "c=10")
	tp.produce(0, "z=11")
	r, id := tp.reader().open("kind: partitioned"), partitionID(tp.name, 0)
	must(t, r.until(func(bool) bool { return r.positions[id] != nil }))
	from := r.positions[id]
	r.all()
	fake.Compact()
	if _, err := r.source.(plugins.PartitionedSource).Replay(t.Context(), id, from, r.positions[id]); !errors.Is(err, plugins.ErrInputChanged) {
		t.Errorf("replay: got %v", err)
	}
	r = tp.reader()
	r.limit.Rows = 2
	for _, want := range [][]string{{"3", "5"}, {"6", "9"}, {"10", "11"}} {
		expect(t, r.open("").next(1), want...)
	}
	expect(t, r.all())
}

func TestReadingAheadIsBounded(t *testing.T) {
	_, tp := fakeTopic(t, 2)
	const messages, size = 128, 512 << 10
	client := tp.client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	for n := range messages {
		tp.send(client, int32(n%2), strings.Repeat("x", size))
	}
	r := tp.reader().open("fields: {at: {meta: offset}}, format: lines")
	s := r.source.(*source)
	_, err := s.Partitions(t.Context(), nil)
	must(t, err)
	await(t, "the queues to fill", func() bool {
		s.mu.Lock()
		brokers := []int32{s.partitions[0].leader, s.partitions[1].leader}
		s.mu.Unlock()
		return !slices.ContainsFunc(brokers, func(id int32) bool { return len((&fetcher{source: s, broker: id}).plan().wants) > 0 })
	})
	s.mu.Lock()
	queued := s.partitions[0].queued + s.partitions[1].queued
	s.mu.Unlock()
	if queued > readAheadBytes+2*maxFetchBytes {
		t.Errorf("%d bytes are queued", queued)
	}
	if rows := r.all(); len(rows) != messages {
		t.Errorf("got %d rows", len(rows))
	}
}

func TestACommitWhoseAnswerIsLost(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	c := tp.sinkDriver().open("")
	// The broker carries out a request that times out.
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.RequestTimedOut}, kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}})
	c.enqueue("committed").deliver()
	fault := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}})
	c.enqueue("not committed").deliver()
	if fault.Hits() == 0 {
		t.Error("no commit failed")
	}
	expect(t, tp.contents(), "committed", "not committed")
}

func TestMessagesThatOnlyTheBrokerRefuses(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	var refusals atomic.Int32
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: tp.name, Err: kerr.InvalidRecord, Count: -1, When: func(request kmsg.Request) bool {
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			var batch kmsg.RecordBatch
			_ = batch.ReadFrom(topic.Partitions[0].Records)
			records, _ := kfake.BatchRecords(batch)
			if slices.ContainsFunc(records, func(r kmsg.Record) bool { return string(r.Value) == "bad" }) {
				return refusals.Add(1) > 0
			}
		}
		return false
	}})
	good := numbered("m", 40)
	c := tp.sinkDriver().open("").enqueue(slices.Concat(good[:7], []string{"bad"}, good[7:], []string{"bad"})...)
	c.onError = errors.New("on_error is fail")
	if err := c.tryDeliver(); !errors.Is(err, c.onError) {
		t.Fatalf("got %v", err)
	}
	expect(t, tp.contents(), good[:7]...)
	c.onError = nil
	c.open("").deliver()
	c.open("").enqueue("last").deliver()
	c.expectRejected("INVALID_RECORD", 7, 41)
	expect(t, tp.contents(), append(good, "last")...)
	if refusals.Load() > 25 {
		t.Errorf("it took %d refusals to find two messages", refusals.Load())
	}
}

func TestAMissingTopicIsAMistake(t *testing.T) {
	t.Parallel()
	expectStop(t, newTopic(t, fakeBroker(t)).reader().tryOpen(""), "has no topic")
}

func TestBrokersThatAreDownAtTheStartAreWaitedFor(t *testing.T) {
	t.Parallel()
	fake := newFake(t)
	fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, errors.New("hang up, as a proxy with nothing behind it does"), true
	})
	if err := newTopic(t, fake.ListenAddrs()[0]).reader().tryOpen(""); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestASinkOutageReachesTheEngine(t *testing.T) {
	t.Parallel()
	fake := newFake(t, kfake.Ports(testserver.FreePort(t))) // or another test's broker may take the port, and answer
	c := newTopic(t, fake.ListenAddrs()[0]).create(1).sinkDriver().open("").enqueue("a")
	fake.Close()
	if _, err := c.writer.Deliver(t.Context(), c.Owed[0]); !plugins.IsTemporary(err) || !strings.Contains(err.Error(), "refused") {
		t.Errorf("got %v", err)
	}
}

// Before 2.8 a topic has no id, and before 3.1 a fetch names it.
func TestOlderProtocols(t *testing.T) {
	for _, versions := range []*kversion.Versions{kversion.V2_4_0(), kversion.V3_0_0()} {
		tp := newTopic(t, newFake(t, kfake.MaxVersions(versions), kfake.SeedTopics(1, "old")).ListenAddrs()[0])
		tp.name = "old"
		c := tp.sinkDriver().open("")
		stored := c.enqueue("a", "b").SinkEnv
		c.deliver()
		c.SinkEnv = stored
		c.open("").enqueue("c").deliver()
		expect(t, tp.reader().open("").all(), "a", "b", "c")
	}
}

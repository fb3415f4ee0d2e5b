package kafka

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tridentctl/plugins"
)

// withhold answers the next fetches as throttled tiered storage does: with the log's end, and no records.
func withhold(fake *kfake.Cluster, end int64, fetches int32) (left *atomic.Int32) {
	left = new(atomic.Int32)
	left.Store(fetches)
	fake.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		if left.Add(-1) < 0 {
			return nil, nil, false
		}
		response := r.ResponseKind().(*kmsg.FetchResponse)
		for _, asked := range r.(*kmsg.FetchRequest).Topics {
			answered := kmsg.FetchResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
			for _, p := range asked.Partitions {
				empty := kmsg.NewFetchResponseTopicPartition()
				empty.Partition, empty.HighWatermark, empty.LastStableOffset = p.Partition, end, end
				answered.Partitions = append(answered.Partitions, empty)
			}
			response.Topics = append(response.Topics, answered)
		}
		return response, nil, true
	})
	return left
}

func TestEmptyFetchesAreNotTheEnd(t *testing.T) {
	for name, drain := range map[string]bool{"drain": true, "idle": false} {
		t.Run(name, func(t *testing.T) {
			fake, tp := fakeTopic(t, 1)
			tp.produce(0, "a", "b")
			withhold(fake, 2, 3*emptyFetchLimit)
			r := tp.reader()
			r.drain = drain
			expect(t, r.open("").all(), "a", "b")
			if !r.log.has("still waiting for offsets 0 to 1") {
				t.Error("there was no warning")
			}
		})
	}
}

func TestEmptyFetchesAreTheEndOfACompactedTopic(t *testing.T) {
	fake, tp := fakeTopic(t, 1, "cleanup.policy=compact")
	tp.produce(0, "k=a")
	left := withhold(fake, 1, 1<<30)
	r := tp.reader()
	expect(t, r.open("").all())
	left.Store(0)
	expect(t, r.open("").all(), "a") // the position did not move past what was never seen
}

func TestAReplayWaitsOutEmptyFetches(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	tp.produce(0, "a")
	r, id := tp.reader().open("kind: partitioned"), partitionID(tp.name, 0)
	must(t, r.until(func(bool) bool { return r.positions[id] != nil }))
	from := r.positions[id]
	r.all()
	withhold(fake, 1, emptyFetchLimit+1)
	pieces, err := r.source.(plugins.PartitionedSource).Replay(t.Context(), id, from, r.positions[id])
	must(t, err)
	r.collect(pieces)
	expect(t, r.rows, "a")
}

func TestEmptyFetchesDoNotHideAMarker(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	options := "marker_topic: " + newTopic(t, tp.broker).create(1, "retention.ms=-1").name
	c := tp.sinkDriver().open(options)
	stored := c.enqueue("a").SinkEnv
	c.deliver()
	c.SinkEnv = stored
	withhold(fake, 2, 3*emptyFetchLimit)
	c.open(options).deliver()
	expect(t, tp.contents(), "a")
}

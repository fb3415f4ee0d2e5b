package kafka

import (
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// refuseTopics plays a hosted cluster's policy on new topics.
func refuseTopics(fake *kfake.Cluster, reason string, refuses func(kmsg.CreateTopicsRequestTopic) bool) {
	fake.ControlKey(kmsg.CreateTopics.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		asked := r.(*kmsg.CreateTopicsRequest).Topics[0]
		response := r.ResponseKind().(*kmsg.CreateTopicsResponse)
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: asked.Topic, ErrorCode: kerr.PolicyViolation.Code, ErrorMessage: &reason}}
		return response, nil, refuses(asked)
	})
}

func TestTheMarkerTopicOnAHostedCluster(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	refuseTopics(fake, "segments are too small", func(asked kmsg.CreateTopicsRequestTopic) bool {
		return slices.ContainsFunc(asked.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool {
			size, _ := strconv.Atoi(*c.Value)
			return c.Name == "segment.bytes" && size < 50<<20
		})
	})
	c := tp.sinkDriver().open("")
	c.enqueue("a").deliver()
	p := c.writer.(*writer).producer
	config, err := readTopicConfig(t.Context(), p.client, p.markerTopic)
	must(t, err)
	if replicas := fake.TopicInfo(p.markerTopic).NumReplicas; replicas != 3 || !config.isCompacted || config.hasRetention {
		t.Errorf("the marker topic has %d replicas and %+v", replicas, config)
	}
}

func TestARefusedMarkerTopicGivesTheBrokersReason(t *testing.T) {
	fake, tp := fakeTopic(t, 1)
	refuseTopics(fake, "names start with the team's", func(kmsg.CreateTopicsRequestTopic) bool { return true })
	expectStop(t, tp.sinkDriver().tryOpen(""), "names start with the team's", "cleanup.policy=compact")
}

func TestAMarkerTopicWithTooFewReplicas(t *testing.T) {
	t.Parallel()
	tp := newTopic(t, fakeBroker(t)).createAs(kmsg.CreateTopicsRequestTopic{NumPartitions: 1, ReplicationFactor: 3})
	markers := newTopic(t, tp.broker).create(1, "cleanup.policy=compact")
	if c := tp.sinkDriver().open("marker_topic: " + markers.name); !c.log.has("replication factor of 1") || c.log.has("retention") {
		t.Errorf("the log has %q", c.log.text.String())
	}
}

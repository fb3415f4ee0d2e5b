package kafka

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	noLeader = -1
	// newTopicTries, with backoff, give a new topic a second or two to reach every broker.
	newTopicTries = 5
)

// topicID tells a topic from an earlier one of its name. Brokers before 2.8 give zero.
type topicID [16]byte

// String spells the id as Kafka's tools do.
func (id topicID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

func (id topicID) contradicts(other topicID) bool {
	return id != other && id != topicID{} && other != topicID{}
}

// address is a partition, and the broker that leads it.
type address struct {
	topic       string
	number      int32
	topicID     topicID
	leader      int32
	leaderEpoch int32
	replicas    int
}

func (a address) String() string { return fmt.Sprintf("topic %q partition %d", a.topic, a.number) }

// locate returns a topic's partitions in order, at least one.
func locate(ctx context.Context, client kmsg.Requestor, topic string, mayCreate bool) ([]address, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &topic}}, mayCreate
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	var found []address
	for _, t := range response.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return nil, fmt.Errorf("topic %q: %w", topic, err)
		}
		for _, p := range t.Partitions {
			found = append(found, address{topic, p.Partition, t.TopicID, p.Leader, p.LeaderEpoch, len(p.Replicas)})
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("topic %q: %w", topic, kerr.LeaderNotAvailable)
	}
	slices.SortFunc(found, func(a, b address) int { return int(a.number - b.number) })
	return found, nil
}

// locateAtStart is locate for when a missing topic, or a broker that hangs up, is most
// likely a mistake in the topology. It first gives a new topic or broker a moment.
func locateAtStart(ctx context.Context, c *cluster, client *kgo.Client, topic string, mayCreate bool) ([]address, error) {
	for try := 1; ; try++ {
		found, err := locate(ctx, client, topic, mayCreate)
		switch isMissing := isAny(err, kerr.UnknownTopicOrPartition); {
		case !isMissing && (c.login != nil || !seemsToWantLogin(err)):
			return found, err
		case try == newTopicTries && isMissing:
			return nil, stopf("%s has no topic %q; check the name, or create the topic", c, topic)
		case try == newTopicTries:
			return nil, stopf("%s hangs up on every request, as it does on a client that has not logged in; add `sasl`", c)
		case !pause(ctx, backoff(try), nil):
			return nil, ctx.Err()
		}
	}
}

// bound is an offset that a partition's leader can be asked for.
type bound struct {
	timestamp int64
	isolation int8
}

// The isolation levels.
const (
	readUncommitted = iota
	readCommitted
)

var (
	logStart  = bound{timestamp: -2}
	logEnd    = bound{timestamp: -1}
	stableEnd = bound{timestamp: -1, isolation: readCommitted} // the start of the first open transaction
)

// listOffsets returns a bound of each partition. For a time, that is -1 if no record is as late.
func listOffsets(ctx context.Context, client *kgo.Client, which bound, partitions ...address) ([]int64, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = which.isolation
	for _, a := range partitions {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = a.number, which.timestamp
		at := slices.IndexFunc(request.Topics, func(t kmsg.ListOffsetsRequestTopic) bool { return t.Topic == a.topic })
		if at < 0 {
			at, request.Topics = len(request.Topics), append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: a.topic})
		}
		request.Topics[at].Partitions = append(request.Topics[at].Partitions, p)
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	answers := map[address]kmsg.ListOffsetsResponseTopicPartition{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			answers[address{topic: t.Topic, number: p.Partition}] = p
		}
	}
	offsets := make([]int64, len(partitions))
	for i, a := range partitions {
		answer, isAnswered := answers[address{topic: a.topic, number: a.number}]
		if err = kerr.ErrorForCode(answer.ErrorCode); err == nil && (!isAnswered || answer.Offset < 0 && which.timestamp < 0) {
			err = kerr.OffsetNotAvailable
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a, err)
		}
		offsets[i] = answer.Offset
	}
	return offsets, nil
}

package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// A broker exceeds these to return its first batch whole.
	maxFetchBytes     = 8 << 20
	minPartitionBytes = 1 << 20
)

var errDiverged = errors.New("the log was cut back")

// want is a partition to fetch, and from where.
type want struct {
	address
	from cursor
}

// fetchOptions are what all partitions of a request share.
type fetchOptions struct {
	wait      time.Duration // for a first record
	isolation int8
}

// answer is what a broker said of one partition, or nil if it said nothing.
type answer = *kmsg.FetchResponseTopicPartition

// fetch asks the one leader of these partitions, and returns an answer for each.
func fetch(ctx context.Context, client *kgo.Client, options fetchOptions, wants ...want) ([]answer, error) {
	if wants[0].leader == noLeader {
		return nil, kerr.LeaderNotAvailable
	}
	request := kmsg.NewPtrFetchRequest() // outside any session, so each request stands alone
	request.IsolationLevel, request.MaxWaitMillis = options.isolation, int32(options.wait.Milliseconds())
	request.MinBytes, request.MaxBytes = 1, maxFetchBytes
	for _, w := range wants {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.LastFetchedEpoch = w.number, w.leaderEpoch, w.from.offset, w.from.epoch
		p.PartitionMaxBytes = int32(max(minPartitionBytes, maxFetchBytes/2/len(wants)))
		at := slices.IndexFunc(request.Topics, func(t kmsg.FetchRequestTopic) bool { return t.Topic == w.topic })
		if at < 0 {
			at, request.Topics = len(request.Topics), append(request.Topics, kmsg.FetchRequestTopic{Topic: w.topic, TopicID: w.topicID})
		}
		request.Topics[at].Partitions = append(request.Topics[at].Partitions, p)
	}
	response, err := request.RequestWith(ctx, client.Broker(int(wants[0].leader)))
	if err != nil {
		return nil, err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, err
	}
	// From version 13 a response names its topics by id alone.
	named := map[address]answer{}
	for _, t := range response.Topics {
		for i := range t.Partitions {
			named[address{topic: t.Topic, topicID: t.TopicID, number: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	answers := make([]answer, len(wants))
	for i, w := range wants {
		if answers[i] = named[address{topic: w.topic, number: w.number}]; answers[i] == nil {
			answers[i] = named[address{topicID: w.topicID, number: w.number}]
		}
	}
	return answers, nil
}

// fetchOne is fetch for one partition whose records are known to be there. It asks again after an
// empty answer, and gives errEmptyFetches if that goes on and compaction does not explain it.
func fetchOne(ctx context.Context, client *kgo.Client, isolation int8, w want) (answer, error) {
	for empty := 0; ; {
		answers, err := fetch(ctx, client, fetchOptions{wait: pollAfter(empty), isolation: isolation}, w)
		if err != nil {
			return nil, err
		}
		a := answers[0]
		if a == nil {
			// The consumer quota is used up. The client holds the next request back for as long as the broker said.
			pause(ctx, shortPoll, nil)
			continue
		}
		if err := errorOf(a); err != nil || len(a.RecordBatches) > 0 || a.HighWatermark <= w.from.offset {
			return a, err
		}
		hasWaitedLongest := pollAfter(empty) == maxPoll
		empty++
		if empty >= emptyFetchLimit {
			if err := checkCompacted(ctx, client, w.topic); hasWaitedLongest || !errors.Is(err, errEmptyFetches) {
				return a, err
			}
		}
	}
}

func errorOf(a answer) error {
	if a.ErrorCode == 0 && a.DivergingEpoch.EndOffset >= 0 {
		return errDiverged
	}
	return kerr.ErrorForCode(a.ErrorCode)
}

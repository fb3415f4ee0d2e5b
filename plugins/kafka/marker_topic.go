package kafka

import (
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// usualReplicas is what Kafka gives its own transaction log.
	usualReplicas = 3
	// brokersDefault leaves a setting to the brokers.
	brokersDefault = -1
)

// ensureMarkerTopic returns the markers' partition, and creates their topic if it is absent.
func (s *sink) ensureMarkerTopic(ctx context.Context, client *kgo.Client, topicReplicas int) (address, error) {
	found, err := locate(ctx, client, s.markerTopic, false)
	if isAny(err, kerr.UnknownTopicOrPartition) {
		if err := s.createMarkerTopic(ctx, kadm.NewClient(client), topicReplicas); err != nil {
			return address{}, fmt.Errorf("topic %q, for markers, is missing (create it with one partition and cleanup.policy=compact) and creating it failed: %w",
				s.markerTopic, err)
		}
		for try := 1; try <= newTopicTries; try++ {
			found, err = locate(ctx, client, s.markerTopic, false)
			if err == nil || !pause(ctx, backoff(try), nil) {
				break
			}
		}
	}
	if err != nil {
		return address{}, err
	}
	return found[markerPartition], nil
}

// createMarkerTopic asks for small segments, because each start reads the topic whole and its
// newest segment is never compacted. Hosted clusters restrict settings, so it settles for less.
func (s *sink) createMarkerTopic(ctx context.Context, admin *kadm.Client, topicReplicas int) error {
	brokers, err := admin.ListBrokers(ctx)
	if err != nil {
		return err
	}
	replicas := int16(min(max(usualReplicas, topicReplicas), len(brokers)))
	var created kadm.CreateTopicResponse
	for _, choice := range []struct {
		replicas     int16
		segmentBytes int
	}{
		{replicas, 4 << 20},
		{replicas, 50 << 20}, // the least on Confluent Cloud
		{replicas, brokersDefault},
		{brokersDefault, brokersDefault},
	} {
		settings := map[string]*string{"cleanup.policy": new("compact")}
		if choice.segmentBytes != brokersDefault {
			settings["segment.bytes"], settings["delete.retention.ms"] = new(strconv.Itoa(choice.segmentBytes)), new("600000")
		}
		created, err = admin.CreateTopic(ctx, 1, choice.replicas, settings, s.markerTopic)
		if !isAny(err, kerr.PolicyViolation, kerr.InvalidConfig, kerr.InvalidReplicationFactor, kerr.InvalidRequest) {
			break
		}
	}
	switch {
	case err == nil || isAny(err, kerr.TopicAlreadyExists):
		return nil
	case created.ErrMessage != "":
		return fmt.Errorf("%w The broker says: %s", err, created.ErrMessage)
	default:
		return err
	}
}

// checkMarkerTopic warns of settings under which a marker may be lost, since the sink then refuses to go on.
func (w *writer) checkMarkerTopic(ctx context.Context, client *kgo.Client, markers address, topicReplicas int) error {
	config, err := readTopicConfig(ctx, client, w.markerTopic)
	if err != nil {
		return err
	}
	if config.hasRetention {
		w.log.Warn(fmt.Sprintf("retention deletes old records of topic %q, and a sink whose marker is gone refuses to go on; "+
			"set cleanup.policy=compact on that topic", w.markerTopic))
	}
	if markers.replicas < min(topicReplicas, usualReplicas) {
		w.log.Warn(fmt.Sprintf("topic %q has a replication factor of %d, and topic %q of %d, so a broker's failure may stop the sink or lose its marker; "+
			"add replicas with kafka-reassign-partitions.sh", w.markerTopic, markers.replicas, w.topic, topicReplicas))
	}
	return nil
}

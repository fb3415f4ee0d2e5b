package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// transactionTimeout is how long a run that died can hold up the topic's consumers.
const transactionTimeout = time.Minute

// producer is one epoch of a sink's transactional id.
type producer struct {
	destination
	client      *kgo.Client
	markerTopic string
	rules       rules
	watchdog    watchdog
}

// newProducer fences every earlier producer, and returns the marker that they left.
func (s *sink) newProducer(ctx context.Context, id string, isStart bool) (*producer, []byte, error) {
	p := &producer{destination: destination{TransactionalID: id, Topic: s.topic}, markerTopic: s.markerTopic}
	var err error
	p.client, err = s.cluster.newClient(
		kgo.TransactionalID(id), kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(partitioner{s.markerTopic}), kgo.WithHooks(&p.watchdog),
		// The client asks at its start too, before the rules are known.
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if topic != s.topic {
				return defaultMessageBytes
			}
			return int32(p.rules.messageBytes)
		}),
	)
	if err != nil {
		return nil, nil, stop{err}
	}
	stored, err := s.prepare(ctx, p, isStart)
	if err != nil {
		p.client.Close()
		return nil, nil, err
	}
	return p, stored, nil
}

func (s *sink) prepare(ctx context.Context, p *producer, isStart bool) (_ []byte, err error) {
	var found []address
	if isStart {
		found, err = locateAtStart(ctx, s.cluster, p.client, s.topic, true)
	} else {
		found, err = locate(ctx, p.client, s.topic, false)
	}
	if err != nil {
		return nil, err
	}
	p.TopicID = found[0].topicID.String()
	if p.rules, err = readRules(ctx, p.client, s.topic); err != nil {
		return nil, fmt.Errorf("topic %q: %w", s.topic, err)
	}
	markers, err := s.ensureMarkerTopic(ctx, p.client)
	if err != nil {
		return nil, err
	}
	fencing, cancel := p.watchdog.guard(ctx)
	defer cancel(nil)
	if _, _, err = p.client.ProducerID(fencing); err != nil {
		return nil, fmt.Errorf("transactional id %q: %w", p.TransactionalID, causeOf(fencing, err))
	}
	return readMarker(ctx, p.client, markers, p.key())
}

// transact commits messages and their marker. After an error they may have been
// committed or not, and the producer is of no more use.
func (p *producer) transact(ctx context.Context, messages []message, m marker) error {
	ctx, cancel := p.watchdog.guard(ctx)
	defer cancel(nil)
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	records := make([]kgo.Record, 0, len(messages)+1)
	records = append(records, kgo.Record{Topic: p.markerTopic, Partition: markerPartition, Key: p.key(), Value: m.encode()})
	for _, message := range messages {
		records = append(records, kgo.Record{Topic: p.Topic, Key: message.key, Value: message.value})
	}
	// Flush does not wait for the promise of a record that the client itself refuses, so they are counted.
	written, allWritten := 0, make(chan struct{})
	promise := func(r *kgo.Record, err error) {
		switch {
		case err == nil:
			p.watchdog.steps.Add(1)
			if written++; written == len(records) {
				close(allWritten)
			}
		case r.Topic == p.Topic && (isTooLarge(err) || isAny(err, kerr.InvalidRecord)):
			cancel(refusal{err})
		default:
			cancel(fmt.Errorf("topic %q: %w", r.Topic, err))
		}
	}
	for i := 0; i < len(records) && ctx.Err() == nil; i++ {
		p.client.Produce(ctx, &records[i], promise)
	}
	if err := p.client.Flush(ctx); err != nil {
		return causeOf(ctx, err)
	}
	select {
	case <-allWritten:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// The client follows a topic that was created again, and the marker would name the old one.
	if found, err := locate(ctx, p.client, p.Topic, false); err != nil || found[0].topicID.String() != p.TopicID {
		return cmp.Or(err, fmt.Errorf("topic %q was deleted and created again", p.Topic))
	}
	if err := p.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return fmt.Errorf("committing to topic %q: %w", p.Topic, causeOf(ctx, err))
	}
	return nil
}

// partitioner sends a key where Kafka's Java producer would, and markers where they say.
type partitioner struct{ markerTopic string }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.markerTopic {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.StickyKeyPartitioner(nil).ForTopic(topic)
}

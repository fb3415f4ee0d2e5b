package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// transactionTimeout is how long a run that died can hold up the topic's consumers.
const transactionTimeout = time.Minute

// producer is one epoch of a sink's transactional id.
type producer struct {
	destination
	client       *kgo.Client
	markerTopic  string
	config       topicConfig
	watchdog     *watchdog
	writeTimeout time.Duration

	partitions []address // of the topic and then the marker's, as they were before it fenced
	// canDescribe is set if the brokers tell the state of a transaction, as those from Kafka 3.0 do.
	canDescribe bool
}

// newProducer fences every earlier producer, and returns the markers that they left.
func (w *writer) newProducer(ctx context.Context, isStart bool) (*producer, markerLog, error) {
	p := &producer{
		destination: destination{TransactionalID: w.nameInKafka(w.env.Name), Topic: w.topic},
		markerTopic: w.markerTopic, watchdog: &w.watchdog, writeTimeout: w.writeTimeout,
	}
	var err error
	p.client, err = w.cluster.newClient(
		kgo.TransactionalID(p.TransactionalID), kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(partitioner{w.markerTopic}), kgo.WithHooks(p.watchdog),
		// The client asks at its start too, before the topic's settings are known.
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if topic != w.topic {
				return defaultMessageBytes
			}
			return int32(p.config.messageBytes)
		}),
	)
	if err != nil {
		return nil, markerLog{}, stop{err}
	}
	markers, err := w.prepare(ctx, p, isStart)
	if err != nil {
		p.client.Close()
		return nil, markerLog{}, err
	}
	return p, markers, nil
}

func (w *writer) prepare(ctx context.Context, p *producer, isStart bool) (_ markerLog, err error) {
	if isStart {
		p.partitions, err = locateAtStart(ctx, w.cluster, p.client, w.topic, true)
	} else {
		p.partitions, err = locate(ctx, p.client, w.topic, false)
	}
	if err != nil {
		return markerLog{}, err
	}
	first := p.partitions[0]
	p.TopicID = first.topicID.String()
	if p.config, err = readTopicConfig(ctx, p.client, w.topic); err != nil {
		return markerLog{}, err
	}
	if p.config.isCompacted && len(w.key) == 0 {
		return markerLog{}, stopf("topic %q is compacted, so it takes only messages with a key; give the sink a `key`", w.topic)
	}
	markers, err := w.ensureMarkerTopic(ctx, p.client, first.replicas)
	if err == nil && isStart {
		err = w.checkMarkerTopic(ctx, p.client, markers, first.replicas)
	}
	if err != nil {
		return markerLog{}, err
	}
	p.partitions = append(p.partitions, markers)
	if confirm := w.env.Confirm; confirm != nil { // or a run that has been replaced would fence its successor
		if err := confirm(); err != nil {
			return markerLog{}, err
		}
	}
	if err := w.fence(ctx, p); err != nil {
		return markerLog{}, fmt.Errorf("transactional id %q: %w", p.TransactionalID, err)
	}
	return readMarkers(ctx, p.client, markers)
}

// transact commits messages and their marker. After an error they may have been
// committed or not, and the producer is of no more use.
func (p *producer) transact(ctx context.Context, messages []message, m marker) error {
	// Waiting here keeps the time for which a quota holds the client back out of the transaction.
	if !pause(ctx, p.watchdog.throttleLeft(), nil) {
		return ctx.Err()
	}
	ctx, cancel := p.watchdog.guard(ctx)
	defer cancel(nil)
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	if err := p.write(ctx, messages, m); err != nil {
		return err
	}
	// The client follows a topic that was created again, and the marker would name the old one.
	if found, err := locate(ctx, p.client, p.Topic, false); err != nil || found[0].topicID.String() != p.TopicID {
		return cmp.Or(err, fmt.Errorf("topic %q was deleted and created again", p.Topic))
	}
	err := p.client.EndTransaction(ctx, kgo.TryCommit)
	if err == nil {
		err = p.confirmEnded(ctx)
	}
	if err != nil {
		return fmt.Errorf("committing to topic %q: %w", p.Topic, causeOf(ctx, err))
	}
	return nil
}

// write produces a marker and its messages, and waits until the brokers have them all.
func (p *producer) write(ctx context.Context, messages []message, m marker) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var writtenBytes atomic.Int64
	timeout := time.AfterFunc(p.writeTimeout, func() {
		cancel(&slowWriteError{topic: p.Topic, written: int(writtenBytes.Load()), in: p.writeTimeout, isThrottled: p.watchdog.wasThrottledLately()})
	})
	defer timeout.Stop()

	records := make([]kgo.Record, 0, len(messages)+1)
	records = append(records, kgo.Record{Topic: p.markerTopic, Partition: markerPartition, Key: p.key(), Value: m.encode()})
	for _, message := range messages {
		records = append(records, kgo.Record{Topic: p.Topic, Key: message.key, Value: message.value, Headers: parseHeaders(message.headers)})
	}
	// Flush does not wait for the promise of a record that the client itself refuses, so they are counted.
	written, allWritten := 0, make(chan struct{})
	promise := func(r *kgo.Record, err error) {
		switch {
		case err == nil:
			p.watchdog.steps.Add(1)
			writtenBytes.Add(int64(message{key: r.Key, value: r.Value}.size()))
			written++
			if written == len(records) {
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
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// partitioner sends a key where Kafka's Java producer would, and markers where they say.
type partitioner struct{ markerTopic string }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.markerTopic {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.StickyKeyPartitioner(nil).ForTopic(topic)
}

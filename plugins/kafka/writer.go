package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
)

// keptBytes is how much of a message that is too large its dead letter holds.
const keptBytes = 1024

var errBadReceipt = errors.New("the store remembers this sink as another type, or was written by a newer tridentctl; " +
	"use that version, or give the sink a new name, which gets only the rows from then on")

// writer is an open sink. After any failure it drops its producer. The next one fences
// that one, which ends its transaction, and then reads the marker to learn how.
type writer struct {
	*sink
	env plugins.SinkEnv
	log *slog.Logger

	producer *producer // nil until it is next needed
	last     marker    // of the last delivery that the engine knows to have arrived
	pending  []marker  // of later ones that may have
	arrived  marker    // the one in Kafka, while there is a producer

	// These outlast a producer.
	schemaIDs map[string]uint32
	watchdog  watchdog
	sizer     transactionSizer
	outcome   kgo.TransactionEndTry // of the last transaction, as its coordinator last told it
}

func (s *sink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	w := &writer{sink: s, env: env, schemaIDs: map[string]uint32{}, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler))}
	if env.Delivered > 0 && (json.Unmarshal(env.Receipt, &w.last) != nil || w.last.Topic == "") {
		return nil, errBadReceipt
	}
	for _, d := range env.Owed {
		w.pending = append(w.pending, w.markerOf(d))
	}
	w.env.Owed = nil
	if err := w.connect(ctx, true); err != nil {
		return nil, s.cluster.explain(err)
	}
	return w, nil
}

func (w *writer) markerOf(d plugins.Delivery) marker {
	return marker{Store: w.env.StoreID, Sink: w.env.Name, Delivery: d.Number, Checksum: checksum(d)}
}

func (w *writer) connect(ctx context.Context, isStart bool) error {
	if w.producer != nil {
		return nil
	}
	p, markers, err := w.newProducer(ctx, isStart)
	if err != nil {
		return err
	}
	w.producer = p
	if err := w.reconcile(p.destination, markers); err != nil {
		_ = w.Close()
		return err
	}
	furthest := w.furthestMarker(p.destination, markers)
	if furthest == w.arrived {
		return nil
	}
	// Later runs will look for it under the new transactional id.
	furthest.destination = p.destination
	return w.commit(ctx, nil, furthest)
}

func (w *writer) Close() error {
	if w.producer != nil {
		w.producer.client.Close()
		w.producer = nil
	}
	return nil
}

func (w *writer) Deliver(ctx context.Context, d plugins.Delivery) ([]byte, error) {
	messages, err := decodePayload(d.Payload)
	if err != nil {
		return nil, err
	}
	if err := w.setSchemaIDs(ctx, messages); err != nil {
		return nil, err
	}
	m := w.markerOf(d)
	if !slices.Contains(w.pending, m) {
		w.pending = append(w.pending, m)
	}
	for count := len(messages); ; {
		if err := w.connect(ctx, false); err != nil {
			return nil, w.cluster.explain(err)
		}
		m.destination = w.producer.destination
		if w.arrived.covers(d.Number) {
			w.last, w.pending = m, slices.DeleteFunc(w.pending, func(other marker) bool { return other.Delivery <= d.Number })
			return m.encode(), nil
		}
		if count, err = w.advance(ctx, messages, count, m); err != nil {
			return nil, err
		}
	}
}

// advance tries to commit up to count of the messages that have not arrived, and returns
// how many to try next. That is all of them until a broker refuses one. It does not say
// which, so they then go in halves, and halves of those.
func (w *writer) advance(ctx context.Context, messages []message, count int, m marker) (int, error) {
	first := 0
	if w.arrived.Delivery == m.Delivery {
		first = len(messages) - w.arrived.Left
	}
	next := w.sizer.fit(messages[first:min(first+count, len(messages))])
	m.Left = len(messages) - first - len(next)
	valid, err := w.rejectInvalid(next, first)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	err = w.commit(ctx, valid, m)
	slow, isSlow := errors.AsType[*slowWriteError](err)
	switch {
	case err == nil:
		w.sizer.committed(valid, time.Since(began) < w.writeTimeout/4 && !w.watchdog.wasThrottledLately())
		return min(2*count, len(messages)), nil
	case isSlow && len(valid) > 1:
		w.sizer.timedOut(valid, slow.written)
		w.log.Warn(fmt.Sprintf("%s: %v; going on in transactions of %d bytes", w.cluster, err, w.sizer.limit))
		return count, nil
	case errors.Is(err, errStalled): // perhaps one request is too large for the link
		w.sizer.timedOut(valid, 0)
		return 0, w.cluster.explain(err)
	case errors.Is(err, errLeaderChanged): // the next producer learns what arrived
		return count, nil
	case !errors.As(err, new(refusal)):
		return 0, w.cluster.explain(err)
	case len(next) > 1:
		return len(next) / 2, nil
	default:
		return 1, w.passOver(ctx, first, messages[first], err, m)
	}
}

func (w *writer) commit(ctx context.Context, messages []message, m marker) error {
	if err := w.producer.transact(ctx, messages, m); err != nil {
		_ = w.Close()
		return err
	}
	w.arrived = m
	return nil
}

// rejectInvalid rejects the messages that the topic's settings rule out, and returns the rest.
func (w *writer) rejectInvalid(messages []message, firstRow int) ([]message, error) {
	valid := make([]message, 0, len(messages))
	for i, m := range messages {
		if cause := w.producer.config.check(m); cause == nil {
			valid = append(valid, m)
		} else if err := w.reject(firstRow+i, m, cause); err != nil {
			return nil, err
		}
	}
	return valid, nil
}

// passOver rejects a message that a broker refused, and commits the marker that follows it.
func (w *writer) passOver(ctx context.Context, row int, refused message, cause error, m marker) error {
	// Connecting aborts the refused transaction, which must not stay open if on_error ends the run.
	before := w.arrived
	if err := w.connect(ctx, false); err != nil || w.arrived != before || w.producer.destination != m.destination {
		return w.cluster.explain(err)
	}
	if err := w.reject(row, refused, cause); err != nil {
		return err
	}
	return w.cluster.explain(w.commit(ctx, nil, m))
}

func (w *writer) reject(row int, m message, cause error) error {
	record := m.value
	if record == nil {
		record = m.key
	}
	// Whole, it might be too large for the sink that takes dead letters, too.
	if isTooLarge(cause) {
		record = record[:min(len(record), keptBytes)]
	}
	return w.env.Reject(row, &plugins.BadRecord{
		Where: "topic " + w.topic, Cause: cause, Record: asText(record),
	})
}

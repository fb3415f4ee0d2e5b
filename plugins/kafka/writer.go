package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"tridentctl/plugins"
)

// keptBytes is how much of a message that is too large its dead letter holds.
const keptBytes = 1024

var errBadReceipt = errors.New("the store remembers this sink as another type, or was written by a newer tridentctl; give the sink a new name")

// writer is an open sink. After any failure it drops its producer. The next one fences
// that one, which settles its transaction, and then reads the marker to learn how.
type writer struct {
	*sink
	env plugins.SinkEnv
	log *slog.Logger

	producer *producer // nil until it is next needed
	last     marker    // of the last delivery that the engine knows to have arrived
	owed     []marker  // of later ones that may have
	arrived  marker    // the one in Kafka, while there is a producer
}

func (s *sink) Open(ctx context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	w := &writer{sink: s, env: env, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler))}
	if env.Delivered > 0 && (json.Unmarshal(env.Receipt, &w.last) != nil || w.last.Topic == "") {
		return nil, errBadReceipt
	}
	for _, d := range env.Owed {
		w.owed = append(w.owed, w.markerOf(d))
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
	p, stored, err := w.newProducer(ctx, w.nameInKafka(w.env.Name), isStart)
	if err != nil {
		return err
	}
	w.producer = p
	if err = w.reconcile(p.destination, stored); err != nil {
		_ = w.Close()
	}
	return err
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
	m := w.markerOf(d)
	if !slices.Contains(w.owed, m) {
		w.owed = append(w.owed, m)
	}
	for most := len(messages); ; {
		if err := w.connect(ctx, false); err != nil {
			return nil, w.cluster.explain(err)
		}
		if m.destination = w.producer.destination; w.arrived.covers(d.Number) {
			w.last, w.owed = m, slices.DeleteFunc(w.owed, func(other marker) bool { return other.Delivery <= d.Number })
			return m.encode(), nil
		}
		if most, err = w.advance(ctx, messages, most, m); err != nil {
			return nil, err
		}
	}
}

// advance tries to commit up to most of the messages that have not arrived, and returns
// how many to try next. That is all of them until a broker refuses one. It does not say
// which, so they then go in halves, and halves of those.
func (w *writer) advance(ctx context.Context, messages []message, most int, m marker) (int, error) {
	first := 0
	if w.arrived.Delivery == m.Delivery {
		first = len(messages) - w.arrived.Left
	}
	end := min(first+most, len(messages))
	m.Left = len(messages) - end
	sound, err := w.screen(messages[first:end], first)
	if err != nil {
		return 0, err
	}
	switch err = w.commit(ctx, sound, m); {
	case !errors.As(err, new(refusal)):
		return 2 * most, w.cluster.explain(err)
	case end-first > 1:
		return (end - first) / 2, nil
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

// screen rejects the messages that the topic's settings rule out, and returns the rest.
func (w *writer) screen(messages []message, firstRow int) ([]message, error) {
	sound := make([]message, 0, len(messages))
	for i, m := range messages {
		if cause := w.producer.rules.check(m); cause == nil {
			sound = append(sound, m)
		} else if err := w.reject(firstRow+i, m, cause); err != nil {
			return nil, err
		}
	}
	return sound, nil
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

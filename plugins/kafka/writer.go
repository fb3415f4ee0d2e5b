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
	// A delivery is one transaction, unless a broker refuses a message. It does not say
	// which, so the delivery then goes in halves, and halves of those.
	for most := len(messages); ; {
		if err := w.connect(ctx, false); err != nil {
			return nil, w.cluster.explain(err)
		}
		first := 0
		if m.destination = w.producer.destination; w.arrived.Delivery == d.Number {
			first = len(messages) - w.arrived.Left
		}
		if w.arrived.Delivery > d.Number || w.arrived.Delivery == d.Number && w.arrived.Left == 0 {
			m.Left = 0
			w.last, w.owed = m, slices.DeleteFunc(w.owed, func(other marker) bool { return other.Delivery <= d.Number })
			return m.encode(), nil
		}
		end := min(first+most, len(messages))
		m.Left = len(messages) - end
		sound, err := w.screen(messages[first:end], first)
		if err != nil {
			return nil, err
		}
		err = w.commit(ctx, sound, m)
		switch _, isRefusal := errors.AsType[refusal](err); {
		case err == nil:
			most *= 2
		case !isRefusal:
			return nil, w.cluster.explain(err)
		case end-first > 1:
			most = (end - first) / 2
		default:
			if err := w.passOver(ctx, first, messages[first], err, m); err != nil {
				return nil, err
			}
		}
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
	if err := w.reject(row, refused, cause); err != nil {
		return err
	}
	before := w.arrived
	err := w.connect(ctx, false)
	if err == nil && w.arrived == before && w.producer.destination == m.destination {
		err = w.commit(ctx, nil, m)
	}
	return w.cluster.explain(err)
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

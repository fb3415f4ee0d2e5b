package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
)

// reconcile sets how far the topic has got, from the marker that Kafka holds. It
// refuses one that the store cannot explain: going on would skip or repeat rows.
func (w *writer) reconcile(to destination, markers markerLog) error {
	if err := w.checkOpenMarkers(to, markers); err != nil {
		return err
	}
	var found marker
	if stored := markers.committed[string(to.key())]; stored != nil && json.Unmarshal(stored, &found) != nil {
		return w.refuse(to, "has a marker that this tridentctl cannot read", "perhaps writing the last batches again")
	}
	// A marker from before the topic was deleted is about rows that are gone, so its destination differs.
	exists, hasMoved := found.destination == to, w.last.Delivery > 0 && w.last.destination != to
	switch {
	case exists && (found.Store != w.env.StoreID || found.Sink != w.env.Name):
		return w.refuse(to, fmt.Sprintf("already holds the rows that sink %q of another state wrote, as after `state reset`, "+
			"an --ephemeral run, or another topology's run", found.Sink), "writing again any rows that the topic has from the same input")
	case exists && (slices.ContainsFunc(w.pending, found.isOfSameDelivery) || found.isOfSameDelivery(w.last) && found.Left == 0):
		w.arrived = found
		return nil
	case exists && found.Delivery >= w.last.Delivery:
		return w.refuse(to, fmt.Sprintf("holds a delivery, number %d, that this state never made: the state is from a backup, or a copy of it is running",
			found.Delivery), "writing again the rows that came after the backup")
	case hasMoved:
		w.log.Warn(fmt.Sprintf("topic %q, or the sink's transactional_id, is not the one of the last delivery; it gets the rows from here on", to.Topic))
	case exists:
		return w.refuse(to, fmt.Sprintf("has got as far as delivery %d, though Kafka had confirmed %d: a broker lost data", found.Delivery, w.last.Delivery),
			"without the lost rows")
	case w.last.Delivery > 0:
		return w.refuse(to, fmt.Sprintf("was given %d deliveries, but its marker is gone from topic %q: retention took it (the topic needs "+
			"cleanup.policy=compact), that topic was deleted, or `marker_topic` was changed and should be put back",
			w.last.Delivery, w.markerTopic), "perhaps writing the last batches again")
	}
	w.arrived = marker{}
	return nil
}

// checkOpenMarkers makes sure that no open transaction can still change what has arrived.
func (w *writer) checkOpenMarkers(to destination, markers markerLog) error {
	for producerID, open := range markers.open {
		for key, value := range open {
			if _, isPending := w.pendingMarker(to, value); isPending || key == string(to.key()) {
				return fmt.Errorf("topic %q: waiting for producer %d to end a transaction with this sink's marker. If that lasts over %s, "+
					"see whether a copy of this run is writing, or look for it with `kafka-transactions.sh find-hanging`",
					w.markerTopic, producerID, transactionTimeout)
			}
		}
	}
	return nil
}

// furthestMarker returns the marker, under any transactional id, that has got furthest through
// the pending deliveries. It is another than w.arrived if `transactional_id` was changed after a kill.
func (w *writer) furthestMarker(to destination, markers markerLog) marker {
	furthest := w.arrived
	for _, value := range markers.committed {
		m, isPending := w.pendingMarker(to, value)
		if isPending && (m.Delivery > furthest.Delivery || m.Delivery == furthest.Delivery && m.Left < furthest.Left) {
			furthest = m
		}
	}
	return furthest
}

// pendingMarker decodes a marker, and reports whether it is that of a pending delivery to this topic.
func (w *writer) pendingMarker(to destination, value []byte) (marker, bool) {
	var m marker
	if json.Unmarshal(value, &m) != nil {
		return m, false
	}
	return m, m.Topic == to.Topic && m.TopicID == to.TopicID && m.Store == w.env.StoreID && m.Sink == w.env.Name &&
		slices.ContainsFunc(w.pending, m.isOfSameDelivery)
}

func (w *writer) refuse(to destination, problem, cost string) error {
	return stopWithWays(fmt.Sprintf("topic %q %s. Nothing more was written", to.Topic, problem),
		fmt.Sprintf("give the sink a `transactional_id` other than %q to go on in this topic, %s", to.TransactionalID, cost),
		"set the sink's `topic` to a new one, which gets the rows from here on",
		"delete the topic and create it again, and run `tridentctl state reset` to write all rows again from the input. "+
			"That loses for good the rows of any input that is gone, as through retention")
}

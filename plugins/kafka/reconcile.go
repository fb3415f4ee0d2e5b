package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
)

// reconcile sets how far the topic has got, from the marker that Kafka holds. It
// refuses one that the store cannot explain: going on would skip or repeat rows.
func (w *writer) reconcile(to destination, stored []byte) error {
	var found marker
	if stored != nil && json.Unmarshal(stored, &found) != nil {
		return w.refuse(to, "has a marker that this tridentctl cannot read", "")
	}
	// A marker from before the topic was deleted speaks of rows that are gone.
	exists, hasMoved := found.destination == to, w.last.Delivery > 0 && w.last.destination != to
	switch {
	case exists && (found.Store != w.env.StoreID || found.Sink != w.env.Name):
		return w.refuse(to, fmt.Sprintf("already holds the rows that sink %q of another state wrote, as after `state reset`, "+
			"an --ephemeral run, or another topology's run", found.Sink), "writing again any rows that the topic has from the same input")
	case exists && (slices.ContainsFunc(w.owed, found.isOfSameDelivery) || found.isOfSameDelivery(w.last) && found.Left == 0):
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
		return w.refuse(to, fmt.Sprintf("was given %d deliveries, but its marker is gone from topic %q, which must be compacted and never deleted",
			w.last.Delivery, w.markerTopic), "perhaps writing the last batches again")
	}
	w.arrived = marker{}
	return nil
}

func (w *writer) refuse(to destination, problem, cost string) error {
	if cost != "" {
		cost = ", " + cost
	}
	return stopWithWays(fmt.Sprintf("topic %q %s. Nothing more was written", to.Topic, problem),
		fmt.Sprintf("give the sink a `transactional_id` other than %q to go on in this topic%s", to.TransactionalID, cost),
		"set the sink's `topic` to a new one, which gets the rows from here on",
		"delete the topic and create it again, and run `tridentctl state reset` to read all input and write all rows again")
}

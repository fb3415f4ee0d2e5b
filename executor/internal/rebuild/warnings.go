package rebuild

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// warn tells of all that cannot be replayed as it happened.
func (r *Rebuild) warn() {
	for _, n := range r.all {
		if state := queriedBy(n); state != nil && r.replaced[state.Writer] {
			if kept := r.keptAfter(n, nodes{}); kept != nil && kept.Stored != nil {
				r.warnf("%s is not rebuilt, so it keeps what it got by looking into state %q", nameOf(kept), state.Name)
			}
		}
		if !r.replayed[n] || r.givesStoredRows(n) {
			continue
		}
		if slices.ContainsFunc(topology.Expressions(n.Step), (*expr.Program).ReadsClock) {
			r.warnf("%s: now() gives the time of the rebuild, and not that at which each tuple was first read", n.Where)
		}
		if difference := r.differenceIn(n); difference != "" {
			r.warnf("%s: %s", n.Where, difference)
		}
		if r.replaced[n] && n.Stored != nil && n.Stored.ID.Kind == "stream" && r.tableOf(n).Mismatch != nil {
			if kept := r.keptAfter(n, nodes{}); kept != nil {
				r.warnf("%s is not rebuilt, so it keeps what it got from %s before the edit, and lacks what that then held", nameOf(kept), nameOf(n))
			}
		}
		if r.replaced[n] && waitsForEventTime(n) && r.Times.Frontiers[n.Stored.ID] == nil && r.Log.Store().IsOldFormat() {
			r.warnf("%s: this older store does not say whether the input had ended, so what only its end releases is left for the next run", n.Where)
		}
		if r.replaced[n] && isKeyedWrite(n) && !r.knowsEarlierKeys(n) {
			r.warnf("%s is sent the rebuilt row of each key, but keeps any other that it has, since the store cannot tell which keys it was given", nameOf(n))
		}
	}
	for _, name := range r.Log.SpoutsWithPositions() {
		if !slices.ContainsFunc(r.Stored.Plan.Spouts, func(s *topology.Spout) bool { return s.Name == name }) {
			r.warnf("spout %q is no longer in the topology, so what it gave is left out", name)
		}
	}
}

// differenceIn says how a node may work differently the second time, if it may.
func (r *Rebuild) differenceIn(n *topology.Node) string {
	const (
		expiry     = "its ttl counts from the rebuild, so keys that had expired count again"
		futureTime = "max_ahead goes by the time of the rebuild, so tuples that were too far ahead may now count"
	)
	switch step := n.Step.(type) {
	case *topology.Read:
		return when(step.Spout.Watermark != nil && step.Spout.Watermark.MaxAhead > 0, futureTime)
	case *topology.AssignWatermark:
		return when(step.MaxAhead > 0, futureTime)
	case *topology.PersistentAggregate:
		return when(step.State.TTL > 0, expiry)
	case *topology.PartitionPersist:
		return when(step.State.TTL > 0, expiry)
	case *topology.Dedupe:
		return when(step.TTL > 0, "its ttl counts from the rebuild, so it drops repeats that came after a key had expired")
	case *topology.Window:
		return when(step.Measure == topology.ByProcessingTime, "in processing time, all the input falls in the windows of the rebuild, which are then closed; "+
			"only what is rebuilt gets those, and the ones that were open are lost")
	case *topology.Aggregate, *topology.FirstN, *topology.Join:
		return "it works on one batch at a time, and batches may be cut in other places now"
	case *topology.Function:
		_, hasTasks := step.Plugin.(plugins.TaskFunction)
		return when(hasTasks, "the function is called again for every tuple, and may answer differently")
	case *topology.Lookup, *topology.Scan:
		state := queriedBy(n)
		if r.groupOf[state.Writer] == r.groupOf[n] {
			return fmt.Sprintf("it sees state %q as of each batch, and batches may be cut in other places now", state.Name)
		}
		return fmt.Sprintf("it sees state %q as it is now, which may have changed since each tuple was first read", state.Name)
	}
	return ""
}

func waitsForEventTime(n *topology.Node) bool {
	switch step := n.Step.(type) {
	case *topology.Window:
		return step.Measure == topology.ByEventTime && !step.Early
	case *topology.Over:
		return step.Time.Timeline != nil
	case *topology.JoinWithin:
		return true
	}
	return false
}

func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

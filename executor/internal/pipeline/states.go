package pipeline

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// States gives a batch the states to read and change.
type States interface {
	State(*topology.State) *state.Keyed
	Report(*topology.Sink) *state.Keyed
	OperatorState(*state.Descriptor) state.Table
}

// statesAt shows states as they are at one instant, so that no key expires midway
// through a batch.
type statesAt struct {
	States
	now int64
}

func (s statesAt) State(stored *topology.State) *state.Keyed { return s.States.State(stored).At(s.now) }

// Change is what a batch does to a state, or to the rows of a report.
type Change struct {
	State *topology.State
	Sink  *topology.Sink
	Delta *state.Delta
	// Partials, if there are any, are yet to be combined into the delta, whose rows nothing will read.
	Partials []*state.Partial
	// Diffed asks for the delta's Diff, which it also gets if a stream reads the state's changes.
	Diffed bool
}

// OperatorChange is what a batch did to a node's operator state.
type OperatorChange struct {
	Descriptor *state.Descriptor
	Parts      [][]byte
}

// State returns a state that a stream writes, during Apply.
func (r *Run) State(s *topology.State) *state.Keyed { return r.states.State(s) }

// OperatorState returns a node's operator state, during Apply.
func (r *Run) OperatorState(n *Node) state.Table { return r.states.OperatorState(n.Descriptor) }

// StateBatch returns what the state backend needs to know of the batch.
func (r *Run) StateBatch() state.Batch {
	return state.Batch{Now: r.Batch.Now, Logged: r.options.Stored, Spare: r.Memory().Free(), Recomputes: r.Batch.Stale != nil || len(r.Batch.Recomputed) > 0}
}

// flush collects what the batch did to operator state.
func (r *Run) flush() {
	defer r.watch.switchTo(nil)
	for i, n := range r.program.nodes {
		if n.Descriptor == nil {
			continue
		}
		var log *state.Changelog
		if r.options.Stored {
			log = &r.changelogs[i]
			log.Reset()
			log.Workers = r.Parallel
		}
		r.watch.switchTo(n)
		r.OperatorState(n).Flush(log)
	}
}

// AwaitTurn waits until the batch before has been applied or given up.
func (r *Run) AwaitTurn() {
	if r.Batch.Turn != nil {
		waiting := r.watch.switchTo(nil)
		<-r.Batch.Turn
		r.watch.switchTo(waiting)
	}
}

// Target returns the state or the report's rows that a change is to, during Apply.
func (r *Run) Target(change Change) *state.Keyed {
	if change.State != nil {
		return r.states.State(change.State)
	}
	return r.states.Report(change.Sink)
}

// Merge applies a node's change, during Apply.
func (r *Run) Merge(n *Node, change Change) error {
	table := r.Target(change)
	r.changes = append(r.changes, change)
	keys := state.CostOf(change.Partials)
	for shard := range state.Shards {
		keys += change.Delta.Len(shard)
	}
	return n.Locate(r.EachShard(keys, func(shard int) error {
		if len(change.Partials) > 0 {
			return table.MergePartials(change.Delta, shard, change.Partials)
		}
		if change.Diffed || change.State != nil && change.State.ChangesRead {
			return table.MergeChanges(change.Delta, shard, !r.Frozen(n))
		}
		return table.Merge(change.Delta, shard)
	}))
}

// DeltaOf returns the delta that the state's writer has merged in this batch. It is nil if the
// batch runs a subgraph without the writer.
func (r *Run) DeltaOf(s *topology.State) *state.Delta {
	if i := slices.IndexFunc(r.changes, func(c Change) bool { return c.State == s }); i >= 0 {
		return r.changes[i].Delta
	}
	return nil
}

// Changes returns what Apply did to states and reports.
func (r *Run) Changes() []Change { return r.changes }

// OperatorChanges returns what Apply did to operator state. It is for runs that are Stored.
func (r *Run) OperatorChanges() []OperatorChange {
	var changes []OperatorChange
	for i, n := range r.program.nodes {
		if n.Descriptor != nil {
			changes = append(changes, OperatorChange{n.Descriptor, r.changelogs[i].Parts()})
		}
	}
	return changes
}

// Frozen reports whether a node's stored rows must stay as they are in this batch, because
// the batch replaces those of other nodes, and a change would not reach all its readers.
func (r *Run) Frozen(n *Node) bool { return r.Batch.Stale != nil && !r.Batch.Stale[n.Node] }

package rebuild

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Rebuild is the work of one command.
type Rebuild struct {
	*scope
	// Plan works the tables out again. It has no sinks, and its output is to be dropped.
	Plan     *topology.Plan
	Times    pipeline.Replay
	Warnings []string

	snapshot *store.Snapshot
	copies   map[*topology.Node]*topology.Node   // in Plan, of the topology's nodes
	queried  map[*topology.State]*topology.State // in Plan, of the states that are queried as stored
	lastRows map[*topology.Sink]*topology.Sink   // the report that keeps a keyed sink's last tuple of each key

	storedSpouts int // how many give stored rows

	isPartial bool
	mu        sync.Mutex
	gone      map[string]bool
}

// New plans the rebuild of some states. If it is partial, it goes on without input that is gone. It is to be closed.
func New(stored Stored, states []*topology.State, isPartial bool) (_ *Rebuild, err error) {
	r := &Rebuild{
		scope: newScope(stored, states), isPartial: isPartial, gone: map[string]bool{}, copies: map[*topology.Node]*topology.Node{},
		queried: map[*topology.State]*topology.State{}, lastRows: map[*topology.Sink]*topology.Sink{},
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	if err := r.readTimes(); err != nil {
		return nil, err
	}
	if r.snapshot, err = stored.Log.Store().Snapshot(); err != nil {
		return nil, err
	}
	r.makePlan()
	r.warn()
	return r, nil
}

// Close lets go of the stored tables.
func (r *Rebuild) Close() { r.snapshot.Close() }

// Tables returns those of the real store that are replaced, in the order of the topology.
func (r *Rebuild) Tables() (tables []*catalog.Table) {
	for _, n := range r.all {
		if r.replaced[n] && n.Stored != nil && !slices.Contains(tables, r.tableOf(n)) {
			tables = append(tables, r.tableOf(n))
		}
	}
	return tables
}

func (r *Rebuild) makePlan() {
	whole := r.Stored.Plan
	r.Plan = &topology.Plan{Name: whole.Name, Batch: whole.Batch, OnError: whole.OnError}
	r.Plan.Batch.Interval = 0
	for _, g := range r.Groups {
		group := &topology.BatchGroup{ID: g.Plan.ID, Kind: topology.BatchKind}
		for _, n := range g.Plan.Nodes {
			if r.replayed[n] {
				r.addCopy(group, n)
			}
		}
		r.addGroup(group)
	}
	for _, s := range whole.States {
		isQueried := slices.ContainsFunc(r.all, func(n *topology.Node) bool { return r.replayed[n] && queriedBy(n) == s })
		if r.replayed[s.Writer] || s.Writer == nil && isQueried {
			r.Plan.States = append(r.Plan.States, s)
		}
	}
}

func (r *Rebuild) addGroup(group *topology.BatchGroup) {
	for _, n := range group.Nodes {
		if read, isSpout := n.Step.(*topology.Read); isSpout {
			group.Spouts = append(group.Spouts, read.Spout)
		}
	}
	if len(group.Nodes) > 0 {
		r.Plan.Groups, r.Plan.Spouts = append(r.Plan.Groups, group), append(r.Plan.Spouts, group.Spouts...)
	}
}

// addCopy keeps the fields that a node needs as they are, since a field that nothing reads makes no record bad.
func (r *Rebuild) addCopy(group *topology.BatchGroup, n *topology.Node) {
	c := new(*n)
	switch {
	case r.givesStoredRows(n):
		c = r.storedRowsOf(n)
	case len(n.Inputs) == 0:
		c = n // its spout refers to it
	default:
		c.Inputs = nil
		for _, in := range n.Inputs {
			c.Inputs = append(c.Inputs, r.copies[in])
		}
		if r.queriesStoredRows(n) {
			c.Step = withState(n.Step, r.copyOfState(queriedBy(n)))
		}
	}
	r.copies[n], group.Nodes = c, append(group.Nodes, c)
	if r.replaced[n] && isKeyedWrite(n) {
		c.Needed = allOf(n.Schema)
		group.Nodes = append(group.Nodes, r.keepLastRows(c))
	}
}

func allOf(fields tuple.Schema) []bool { return slices.Repeat([]bool{true}, len(fields)) }

func withState(step topology.Step, state *topology.State) topology.Step {
	if lookup, is := step.(*topology.Lookup); is {
		return &topology.Lookup{State: state, Key: lookup.Key, Fields: lookup.Fields}
	}
	return &topology.Scan{State: state, Fields: step.(*topology.Scan).Fields}
}

// copyOfState returns a state that a group of its own fills with the stored rows of another.
func (r *Rebuild) copyOfState(stored *topology.State) *topology.State {
	if r.queried[stored] != nil {
		return r.queried[stored]
	}
	copied, read := &topology.State{Name: stored.Name, Key: stored.Key, Values: stored.Values}, r.rowsOfState(stored)
	write := &topology.PartitionPersist{State: copied}
	for field := range read.Schema {
		write.Values = append(write.Values, field)
	}
	write.Key, write.Values = write.Values[:len(stored.Key)], write.Values[len(stored.Key):]
	copied.Writer = temporaryWriter(read, write, stored.Writer.Stored.ID)
	r.addGroup(&topology.BatchGroup{ID: copied.Writer.Stored.ID.String(), Kind: topology.BatchKind, Nodes: []*topology.Node{read, copied.Writer}})
	r.queried[stored], r.Plan.States = copied, append(r.Plan.States, copied)
	return copied
}

// keepLastRows returns a node that keeps the last tuple of each key that a sink has taken, even one that deletes.
func (r *Rebuild) keepLastRows(write *topology.Node) *topology.Node {
	step := write.Step.(*topology.Write)
	if r.lastRows[step.Sink] == nil {
		r.lastRows[step.Sink] = &topology.Sink{Name: step.Sink.Name, Plugin: unseenReport{}}
	}
	return temporaryWriter(write, &topology.Write{Sink: r.lastRows[step.Sink], Key: step.Key, Encode: encodeNothing}, topology.ID{Kind: "sink", Name: step.Sink.Name})
}

// temporaryWriter returns a node whose table only the rebuild has.
func temporaryWriter(input *topology.Node, step topology.Step, id topology.ID) *topology.Node {
	id.Operation = "copy"
	return &topology.Node{
		Step: step, Inputs: []*topology.Node{input}, Schema: input.Schema, Needed: make([]bool, len(input.Schema)), Tasks: 1,
		Stream: input.Stream, Where: input.Where, Stored: &topology.Stored{ID: id, Signature: id},
	}
}

// unseenReport is a report that is only kept.
type unseenReport struct{}

func (unseenReport) Bind(tuple.Schema) (plugins.Encoder, error) { return encodeNothing, nil }

func (unseenReport) Replace(context.Context, iter.Seq[[]byte]) error { return nil }

func encodeNothing(dst []byte, _ *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
	return dst, nil
}

func (r *Rebuild) warnf(format string, arguments ...any) {
	if warning := fmt.Sprintf(format, arguments...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

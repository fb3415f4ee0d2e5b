// Package lookup has the operators of state_query, for stored states, tables and remote states.
package lookup

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/static"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Define returns the operator of a state_query with a key.
func Define(n *pipeline.Node, step *topology.Lookup) pipeline.Definition {
	var d pipeline.Definition
	switch plugin := step.State.Plugin.(type) {
	case nil:
		d = pipeline.Deferred(stateLookup{n, step}.open)
	case plugins.RemoteState:
		shared := &remote{plugin: plugin, values: step.State.Values, ttl: int64(plugin.Cache())}
		d = pipeline.Definition{CallsOut: true, Resource: shared, New: func(r *pipeline.Run) pipeline.Operator {
			return &remoteLookup{run: r, node: n, step: step, remote: shared, distinct: tuple.NewChunk(step.State.Key)}
		}}
	default:
		d = pipeline.Stateless(tableLookup{n, step}.open)
	}
	d.Queries = step.State
	return d
}

// fetcher makes a query's output from pairs of an input row and a state's row.
type fetcher struct {
	node   *pipeline.Node
	fields []topology.Fetch
	next   pipeline.Consumer
	out    pipeline.View
}

func (f *fetcher) emit(in *tuple.Chunk, inRows []uint32, found *tuple.Chunk, foundRows []uint32) error {
	f.out.Extend(f.node, in, inRows)
	for _, field := range f.fields {
		if f.node.Live[field.Target] {
			f.out.Show(field.Target, found.Columns[field.Source], foundRows)
		}
	}
	return f.next(&f.out.Chunk)
}

// stateLookup looks tuples up in a state that a stream writes.
type stateLookup struct {
	node *pipeline.Node
	step *topology.Lookup
}

func (s stateLookup) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	key := pipeline.NewEvaluation(inst, s.node, s.node.Inputs[0].Schema, s.step.Key...)
	fetch := &fetcher{node: s.node, fields: s.step.Fields, next: inst.Output(s.node)}
	found := tuple.NewChunk(slices.Concat(s.step.State.Key, s.step.State.Values))
	wanted := make([]bool, len(found.Columns))
	for _, field := range s.step.Fields {
		wanted[field.Source] = wanted[field.Source] || s.node.Live[field.Target]
	}
	keyWanted := slices.Contains(wanted[:len(s.step.Key)], true)
	for i := range found.Columns {
		if !wanted[i] && (i >= len(s.step.Key) || !keyWanted) {
			found.Columns[i] = nil
		}
	}
	var finder state.Finder
	var n int
	var places []uint32
	find := func(rows *state.Keyed) (err error) {
		places, err = finder.Find(rows, key.Values, n, found)
		return err
	}
	return key.Feed(func(in *tuple.Chunk) error {
		if inst.Run.Batch.Fetch != nil {
			return s.fetched(inst.Run, in, key.Values, fetch)
		}
		n = in.Len
		if err := inst.Run.LookUp(s.step.State, n, find); err != nil {
			return s.node.Locate(err)
		}
		return fetch.emit(in, tuple.Sequence(in.Len), found, places)
	})
}

// fetched looks a chunk up in a state that another engine writes.
func (s stateLookup) fetched(r *pipeline.Run, in *tuple.Chunk, key []*tuple.Vector, fetch *fetcher) error {
	rows, err := r.Batch.Fetch(s.step.State, &tuple.Chunk{Len: in.Len, Columns: key})
	if err != nil {
		return s.node.Locate(err)
	}
	return new(static.Finder).Find(rows, key, in.Len, func(inRows []uint32, found *tuple.Chunk, foundRows []uint32) error {
		return fetch.emit(in, inRows, found, foundRows)
	})
}

// tableLookup looks tuples up in a table, which may hold several rows for a key.
type tableLookup struct {
	node *pipeline.Node
	step *topology.Lookup
}

func (t tableLookup) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	key := pipeline.NewEvaluation(inst, t.node, t.node.Inputs[0].Schema, t.step.Key...)
	fetch := &fetcher{node: t.node, fields: t.step.Fields, next: inst.Output(t.node)}
	var finder static.Finder
	return key.Feed(func(in *tuple.Chunk) error {
		return finder.Find(inst.Run.Batch.Tables[t.step.State], key.Values, in.Len, func(inRows []uint32, found *tuple.Chunk, rows []uint32) error {
			return fetch.emit(in, inRows, found, rows)
		})
	})
}

package operator

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func openLookup(_ context.Context, _ *node, step *topology.Lookup, _ *slog.Logger) (io.Closer, error) {
	state, isRemote := step.State.Plugin.(plugins.RemoteState)
	if !isRemote {
		return nil, nil
	}
	reader, err := state.NewReader()
	if err != nil {
		return nil, err
	}
	return &remote{StateReader: reader, values: step.State.Values, ttl: int64(state.Cache())}, nil
}

func newLookup(r *Run, n *node, step *topology.Lookup) operator {
	if _, isRemote := step.State.Plugin.(plugins.RemoteState); isRemote {
		return &remoteLookup{run: r, node: n, step: step, distinct: tuple.NewChunk(step.State.Key)}
	}
	if step.State.Plugin != nil {
		return tableLookup{r, n, step}
	}
	return &waiting{inner: stateLookup{r, n, step}}
}

// fetcher makes a query's output from pairs of an input row and a state's row.
type fetcher struct {
	node   *node
	fields []topology.Fetch
	next   consumer
	out    view
}

func (f *fetcher) emit(in *tuple.Chunk, inRows []uint32, found *tuple.Chunk, foundRows []uint32) error {
	f.out.extend(f.node, in, inRows)
	for _, field := range f.fields {
		if f.node.live[field.Target] {
			f.out.show(field.Target, found.Columns[field.Source], foundRows)
		}
	}
	return f.next(&f.out.chunk)
}

// stateLookup looks tuples up in a state that a stream writes.
type stateLookup struct {
	run  *Run
	node *node
	step *topology.Lookup
}

func (s stateLookup) open(l *lane, _ int) consumer {
	key := newEvaluation(l, s.node, s.node.inputs[0].Schema, s.step.Key...)
	fetch := &fetcher{node: s.node, fields: s.step.Fields, next: l.output(s.node)}
	found := tuple.NewChunk(slices.Concat(s.step.State.Key, s.step.State.Values))
	wanted := make([]bool, len(found.Columns))
	for _, field := range s.step.Fields {
		wanted[field.Source] = wanted[field.Source] || s.node.live[field.Target]
	}
	keyWanted := slices.Contains(wanted[:len(s.step.Key)], true)
	for i := range found.Columns {
		if !wanted[i] && (i >= len(s.step.Key) || !keyWanted) {
			found.Columns[i] = nil
		}
	}
	var finder keyed.Finder
	return key.feed(func(in *tuple.Chunk) error {
		places, err := finder.Find(s.run.states.State(s.step.State), key.values, in.Len, found)
		if err != nil {
			return s.node.locate(err)
		}
		return fetch.emit(in, tuple.Sequence(in.Len), found, places)
	})
}

// tableLookup looks tuples up in a table, which may hold several rows for a key.
type tableLookup struct {
	run  *Run
	node *node
	step *topology.Lookup
}

func (t tableLookup) open(l *lane, _ int) consumer {
	key := newEvaluation(l, t.node, t.node.inputs[0].Schema, t.step.Key...)
	fetch := &fetcher{node: t.node, fields: t.step.Fields, next: l.output(t.node)}
	var keys hashtable.Keys
	var ids []uint32
	var matches pairs
	return key.feed(func(in *tuple.Chunk) error {
		table := t.run.batch.Tables[t.step.State]
		keys.Reset()
		keys.Append(key.values, in.Len)
		ids = slices.Grow(ids[:0], in.Len)[:in.Len]
		table.Find(&keys, ids)
		matches.start(func(inRows, tableRows []uint32) error { return fetch.emit(in, inRows, table.Rows(), tableRows) })
		for row, id := range ids {
			for _, match := range table.RowsOf(id) {
				matches.add(uint32(row), match)
			}
		}
		return matches.finish()
	})
}

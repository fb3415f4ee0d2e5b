package lookup

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// remoteLookup holds a batch's tuples until it has asked a remote state for all
// their keys at once.
type remoteLookup struct {
	pipeline.InputBuffer // each chunk has the key's columns after its own
	run                  *pipeline.Run
	node                 *pipeline.Node
	step                 *topology.Lookup
	remote               *remote

	keys     hashtable.Keys
	table    hashtable.Table
	distinct *tuple.Chunk // the keys, by id
	ids      []uint32     // of each tuple's key
	starts   []int        // of each chunk in ids

	found *tuple.Chunk // the state's rows, then one of nils
	index state.Index
	bad   map[uint32]error
}

func (r *remoteLookup) Open(inst *pipeline.Instance, side int) pipeline.Consumer {
	key := pipeline.NewEvaluation(inst, r.node, r.node.Inputs[0].Schema, r.step.Key...)
	hold := r.InputBuffer.Open(inst, side)
	var both tuple.Chunk
	return key.Feed(func(in *tuple.Chunk) error {
		both.Len, both.Columns = in.Len, append(append(both.Columns[:0], in.Columns...), key.Values...)
		return hold(&both)
	})
}

func (r *remoteLookup) split(chunk *tuple.Chunk) (in *tuple.Chunk, key []*tuple.Vector) {
	width := len(chunk.Columns) - len(r.step.Key)
	return &tuple.Chunk{Len: chunk.Len, Columns: chunk.Columns[:width]}, chunk.Columns[width:]
}

func (r *remoteLookup) Seal() error {
	if err := r.InputBuffer.Seal(); err != nil {
		return err
	}
	r.numberKeys()
	answer, err := r.remote.ask(r.run.Batch.Context, r.distinct, r.run.Batch.Now, r.run.Memory().BufferBytes())
	if err != nil {
		return r.node.Locate(fmt.Errorf("state %q: %w", r.step.State.Name, err))
	}
	r.found, r.bad = tuple.NewChunk(r.step.State.Key), answer.Bad
	r.found.AppendRows(r.distinct, answer.Keys)
	r.found.Columns = append(r.found.Columns, answer.Values.Columns...)
	r.found.AppendNilRow()
	r.index.Build(answer.Keys, r.distinct.Len)
	return nil
}

func (r *remoteLookup) numberKeys() {
	r.table.Reset()
	r.distinct.Reset()
	r.ids, r.starts = r.ids[:0], r.starts[:0]
	var fresh []uint32
	for _, chunk := range r.Chunks {
		_, key := r.split(chunk)
		start := len(r.ids)
		r.starts, r.ids = append(r.starts, start), slices.Grow(r.ids, chunk.Len)[:start+chunk.Len]
		r.keys.Reset()
		r.keys.Append(key, chunk.Len)
		r.table.Intern(&r.keys, tuple.Sequence(chunk.Len), r.ids[start:])
		fresh = fresh[:0]
		for row, id := range r.ids[start:] {
			if int(id) == r.distinct.Len+len(fresh) {
				fresh = append(fresh, uint32(row))
			}
		}
		r.distinct.AppendRows(&tuple.Chunk{Columns: key}, fresh)
	}
}

func (r *remoteLookup) Emitter(inst *pipeline.Instance) func(int) error {
	fetch := &fetcher{node: r.node, fields: r.step.Fields, next: inst.Output(r.node)}
	var matches pipeline.Pairs
	return func(part int) error {
		in, _ := r.split(r.Chunks[part])
		matches.Start(func(inRows, foundRows []uint32) error { return fetch.emit(in, inRows, r.found, foundRows) })
		for row, id := range r.ids[r.starts[part]:][:in.Len] {
			if cause := r.bad[id]; cause != nil {
				cause = fmt.Errorf("state %q: %w", r.step.State.Name, cause)
				if err := inst.RejectRow(r.node, r.node.Inputs[0].Schema, in, row, cause); err != nil {
					return err
				}
				continue
			}
			rows := r.index.Rows(id)
			for _, match := range rows {
				matches.Add(uint32(row), match)
			}
			if len(rows) == 0 {
				matches.Add(uint32(row), uint32(r.found.Len-1))
			}
		}
		return matches.Finish()
	}
}

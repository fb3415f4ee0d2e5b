package lookup

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// DefineScan returns the operator of a state_query that takes every row.
func DefineScan(n *pipeline.Node, step *topology.Scan) pipeline.Definition {
	d := pipeline.Stateless(scan{n, step}.open)
	if step.State.Plugin == nil {
		d = pipeline.Deferred(scan{n, step}.open)
	}
	d.Queries = step.State
	return d
}

// scan joins each tuple with every row of a state.
type scan struct {
	node *pipeline.Node
	step *topology.Scan
}

func (s scan) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	fetch := &fetcher{node: s.node, fields: s.step.Fields, next: inst.Output(s.node)}
	var matches pipeline.Pairs
	return func(in *tuple.Chunk) error {
		return s.eachChunk(inst.Run, func(entries *tuple.Chunk) error {
			if err := inst.Run.Batch.Context.Err(); err != nil {
				return err
			}
			matches.Start(func(inRows, entryRows []uint32) error { return fetch.emit(in, inRows, entries, entryRows) })
			for row := range uint32(in.Len) {
				for entry := range uint32(entries.Len) {
					matches.Add(row, entry)
				}
			}
			return matches.Finish()
		})
	}
}

func (s scan) eachChunk(r *pipeline.Run, visit func(*tuple.Chunk) error) error {
	if s.step.State.Plugin != nil {
		return r.Batch.Tables[s.step.State].Scan(visit)
	}
	return r.ScanState(s.step.State, visit)
}

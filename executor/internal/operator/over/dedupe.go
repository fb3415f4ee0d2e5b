package over

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// dedupe passes on the first tuple of each key that it has not seen.
type dedupe struct{ runningInput }

// DefineDedupe returns the operator of dedupe.
func DefineDedupe(n *pipeline.Node, step *topology.Dedupe) pipeline.Definition {
	layout := &state.Layout{Key: n.Schema.Pick(step.Key), TTL: step.TTL}
	t := newRunningInput(n, layout, step.Key, nil)
	return pipeline.Definition{
		NewState: func() state.Table { return state.NewKeyedTable(layout) },
		New:      func(r *pipeline.Run) pipeline.Operator { return &dedupe{t.in(r)} },
	}
}

func (d *dedupe) Apply() error {
	seen := d.run.OperatorState(d.node).(*state.Keyed)
	seen.Expire(d.run.Batch.Now)
	return d.compute(func(shard int) error { return d.running.MarkNew(seen, shard) })
}

func (d *dedupe) Emitter(inst *pipeline.Instance) func(int) error {
	next := inst.Output(d.node)
	var firsts []uint32
	var out pipeline.View
	return func(part int) error {
		in, places := d.part(part)
		firsts = firsts[:0]
		for row, place := range places {
			if d.results.Columns[0].IsTrue(int(place)) {
				firsts = append(firsts, uint32(row))
			}
		}
		if len(firsts) < in.Len {
			in = out.Of(in, firsts, d.node.Live)
		}
		return next(in)
	}
}

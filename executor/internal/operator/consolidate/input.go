// Package consolidate turns one input of a batch into its net changes by key, for
// operators that keep rows.
package consolidate

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Input is one input of an operator, which passes on its own Reset, Open and Seal. The
// input may be append-only or updating.
type Input struct {
	Key   []int
	Order multiset.Order // encodes the rest of a row
	rows.Delta

	partials pipeline.PerInstance[*rows.Partial]
	count    int
}

// Reset drops the batch before.
func (in *Input) Reset() {
	for _, partial := range in.partials.Values {
		partial.Reset()
	}
}

// Open returns the consumer of one instance.
func (in *Input) Open(inst *pipeline.Instance) pipeline.Consumer {
	partial := new(rows.Partial)
	in.partials.Add(inst, partial)
	var key []*tuple.Vector
	return func(chunk *tuple.Chunk) error {
		key = pipeline.Pick(key, chunk, in.Key)
		partial.Add(key, in.Order, chunk.Columns, pipeline.WeightsOf(chunk), chunk.Len)
		return nil
	}
}

// Seal works out the delta.
func (in *Input) Seal(r *pipeline.Run) error {
	in.count = in.Start(in.partials.Values)
	return r.EachShard(in.count, func(shard int) error {
		in.Combine(shard)
		return nil
	})
}

// Len returns the number of rows that came, as of Seal.
func (in *Input) Len() int { return in.count }

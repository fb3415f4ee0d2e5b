package join

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// foreverOutput turns pairs of stored rows into chunks, in one instance. After an error it
// takes no more.
type foreverOutput struct {
	node *pipeline.Node
	next pipeline.Consumer
	err  error

	keyValues *tuple.Chunk // of a shard's keys
	key       uint32       // the one being matched
	keyRows   []uint32     // for each tuple of the next chunk
	sides     [2]decodedSide
	weights   tuple.Vector

	view  pipeline.View
	tasks pipeline.TaskColumn
}

// decodedSide holds one side's fields for the next chunk. One row that is paired with many is decoded once.
type decodedSide struct {
	order    multiset.Order
	padding  []byte // the row of nils that an unmatched row is joined with
	values   *tuple.Chunk
	distinct multiset.RowDecoder
	rows     []uint32 // for each tuple, its row in values
}

func newForeverOutput(j *foreverJoin, inst *pipeline.Instance) *foreverOutput {
	n := j.node
	keyFields := len(j.step.Sides[0].Key)
	o := &foreverOutput{node: n, next: inst.Output(n), keyValues: tuple.NewChunk(n.Schema[:keyFields]), weights: tuple.Vector{Type: tuple.Int}}
	for side, fields := range j.step.Sides {
		o.sides[side].values = tuple.NewChunk(n.Inputs[side].Schema.Pick(fields.Others))
		for column := range fields.Others {
			o.sides[side].order = append(o.sides[side].order, multiset.SortColumn{Column: column})
		}
		o.sides[side].padding = o.sides[side].order.NilRow()
	}
	return o
}

func (o *foreverOutput) start(keys *hashtable.Keys) error {
	o.err = nil
	o.reset()
	o.keyValues.Reset()
	return keys.Values(o.keyValues.Columns, tuple.Sequence(keys.Len()))
}

func (o *foreverOutput) reset() {
	o.keyRows, o.weights.Ints = o.keyRows[:0], o.weights.Ints[:0]
	for side := range o.sides {
		o.sides[side].distinct.Reset()
		o.sides[side].rows = o.sides[side].rows[:0]
	}
}

// add adds so many copies of a pair, or withdraws them if the change is negative.
func (o *foreverOutput) add(left, right []byte, change int64) {
	for weight := int64(cmp.Compare(change, 0)); change != 0 && o.err == nil; change -= weight {
		o.sides[0].add(left)
		o.sides[1].add(right)
		o.keyRows, o.weights.Ints = append(o.keyRows, o.key), append(o.weights.Ints, weight)
		if len(o.keyRows) == tuple.ChunkRows {
			o.err = o.flush()
		}
	}
}

// addEach is add for one row of the other side with each of a side's changes.
func (o *foreverOutput) addEach(side int, changes multiset.Entries, other []byte) {
	own, fixed := &o.sides[side], &o.sides[1-side]
	for len(changes) > 0 && o.err == nil {
		had := own.distinct.Len()
		changes, o.weights.Ints = own.distinct.AddSingles(changes, tuple.ChunkRows-len(o.keyRows), o.weights.Ints)
		n := own.distinct.Len() - had
		if n == 0 {
			var pair [2][]byte
			var count int64
			pair[side], count, changes = changes.Cut()
			pair[1-side] = other
			o.add(pair[0], pair[1], count)
			continue
		}
		fixed.add(other)
		fixed.rows, o.keyRows = appendCopies(fixed.rows, uint32(fixed.distinct.Len()-1), n-1), appendCopies(o.keyRows, o.key, n)
		own.rows = append(own.rows, tuple.Sequence(had + n)[had:]...)
		if len(o.keyRows) == tuple.ChunkRows {
			o.err = o.flush()
		}
	}
}

func appendCopies(dst []uint32, x uint32, n int) []uint32 {
	had := len(dst)
	dst = slices.Grow(dst, n)[:had+n]
	for i := had; i < len(dst); i++ {
		dst[i] = x
	}
	return dst
}

func (s *decodedSide) add(row []byte) {
	if !s.distinct.EndsWith(row) {
		s.distinct.Add(row)
	}
	s.rows = append(s.rows, uint32(s.distinct.Len()-1))
}

func (o *foreverOutput) flush() error {
	if o.err != nil || len(o.keyRows) == 0 {
		return o.err
	}
	defer o.reset()
	n, field := o.node, 0
	o.view.Start(n.Columns(), len(o.keyRows))
	show := func(columns []*tuple.Vector, places []uint32) {
		for _, column := range columns {
			switch isKey := field < len(o.keyValues.Columns); {
			case !isKey && !n.Live[field]:
			case !isKey && column.Len() == len(places): // no row is repeated
				o.view.Chunk.Columns[field] = column
			default:
				o.view.Show(field, column, places)
			}
			field++
		}
	}
	show(o.keyValues.Columns, o.keyRows)
	for side := range o.sides {
		s := &o.sides[side]
		if err := s.distinct.Decode(s.order, s.values.Columns); err != nil {
			return err
		}
		show(s.values.Columns, s.rows)
	}
	out := &o.view.Chunk
	if n.Updating {
		out.Columns[n.WeightColumn()] = &o.weights
	}
	if n.TracksTask() {
		out.Columns[n.TaskColumn()] = o.tasks.ByKey(out.Columns[:len(o.keyValues.Columns)], out.Len, n.Tasks)
	}
	return o.next(out)
}

package write

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// updatingWrite sends a stream sink the net changes of an updating stream. It stores the current
// rows, to find two with one key and to work out the difference after an edit.
//
// It passes every tuple on, even one that the sink rejects, so that adding or removing a
// sink changes nothing downstream.
type updatingWrite struct {
	pipeline.Base
	*layout
	run     *pipeline.Run
	input   consolidate.Input
	changes [state.Shards]*rows.Changes
	output  *changeOutput
}

// layout says how the rows of a sink are stored. Without a key, all fields are the table's key. With
// one, the rest of a row starts with a digest of the fields' names and types, as if that were one more
// field. Rows stored before an edit of the fields then differ from all new ones, and are not decoded.
type layout struct {
	node   *pipeline.Node
	step   *topology.Write
	key    []int
	order  multiset.Order
	fields tuple.Schema // the node's, and an int for the digest or for `change`

	digest        int64
	encodedDigest []byte
}

func newLayout(n *pipeline.Node, step *topology.Write) *layout {
	l := &layout{node: n, step: step, key: step.Key, fields: append(slices.Clip(n.Schema), topology.ChangeField)}
	if l.isKeyed() {
		_, values := pipeline.ReportLayout(n.Schema, step.Key)
		l.order, l.digest = multiset.Ascending(slices.Concat([]int{n.Width()}, values)), digestOf(n.Schema)
		l.encodedDigest = multiset.AppendValue(nil, pipeline.FillWeights(new(tuple.Vector), l.digest, 1), 0, false)
	} else {
		_, l.key = pipeline.ReportLayout(n.Schema, nil)
	}
	return l
}

func defineUpdating(n *pipeline.Node, step *topology.Write) pipeline.Definition {
	l := newLayout(n, step)
	return pipeline.Definition{
		NewState: func() state.Table { return rows.NewTable(0) },
		New: func(r *pipeline.Run) pipeline.Operator {
			w := &updatingWrite{layout: l, run: r, input: consolidate.Input{Key: l.key, Order: l.order}}
			w.output = newChangeOutput(w)
			return w
		},
	}
}

func (l *layout) isKeyed() bool { return l.step.EncodeDeletions != nil }

// digestOf is stored, so it must not change.
func digestOf(fields tuple.Schema) int64 {
	var text []byte
	for _, field := range fields {
		text = fmt.Appendf(text, "%q %s,", field.Name, field.Type)
	}
	return int64(uint32(xxh3.Hash(text)))
}

func (w *updatingWrite) Reset() { w.input.Reset() }

func (w *updatingWrite) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	store, next := w.input.Open(inst), inst.Output(w.node)
	var digests tuple.Vector
	var extended tuple.Chunk
	return func(in *tuple.Chunk) error {
		extended.Len = in.Len
		extended.Columns = append(extended.Columns[:0], pipeline.FieldsOf(in)...)
		extended.Columns = append(extended.Columns, pipeline.FillWeights(&digests, w.digest, in.Len))
		extended.Columns = append(extended.Columns, pipeline.HiddenOf(in)...)
		if err := store(&extended); err != nil {
			return err
		}
		return next(in)
	}
}

func (w *updatingWrite) Seal() error {
	if err := w.input.Seal(w.run); err != nil {
		return err
	}
	for shard := range w.changes {
		w.changes[shard] = w.input.Shard(shard)
	}
	if w.run.Recomputes(w.node) {
		return nil // What to send depends on the stored rows.
	}
	return w.output.encode()
}

func (w *updatingWrite) Apply() error {
	table, replaces := w.run.OperatorState(w.node).(*rows.Table), w.run.Recomputes(w.node)
	batch := w.run.StateBatch()
	if err := table.LoadIfWorthwhile(batch.Spare); err != nil {
		return w.node.Locate(err)
	}
	err := w.run.EachShard(w.input.Len(), func(shard int) (err error) {
		if replaces {
			w.changes[shard], err = difference(table, shard, w.changes[shard])
		}
		changes := w.changes[shard]
		switch {
		case err != nil:
			return err
		case !w.isKeyed():
			return table.Merge(batch, shard, changes)
		}
		return table.Update(batch, shard, changes.Keys, func(sets []rows.Set) (*rows.Changes, error) {
			return changes, w.checkKeys(changes, sets)
		})
	})
	if err != nil || !replaces {
		return w.node.Locate(err)
	}
	return w.output.encode()
}

// difference returns the changes that make a shard of the table hold just the wanted rows.
func difference(table *rows.Table, shard int, wanted *rows.Changes) (*rows.Changes, error) {
	all, diff := new(hashtable.Table), new(rows.Changes)
	addKeys := func(keys *hashtable.Keys) error {
		all.Intern(keys, tuple.Sequence(keys.Len()), make([]uint32, keys.Len()))
		return nil
	}
	if err := errors.Join(addKeys(wanted.Keys), table.Scan(shard, addKeys)); err != nil {
		return nil, err
	}
	diff.Reset(all.Keys())
	return diff, table.Read(shard, all.Keys(), tuple.Sequence(all.Len()), func(sets []rows.Set) error {
		for key, set := range sets {
			var wantedRows multiset.Entries
			if key < wanted.KeyCount() {
				wantedRows = wanted.Of(key)
			}
			addDifference(diff, set, wantedRows)
		}
		return nil
	})
}

// checkKeys refuses changes that would leave a key with two rows.
func (w *updatingWrite) checkKeys(changes *rows.Changes, stored []rows.Set) error {
	for key, set := range stored {
		if set.Total()+changes.Of(key).Total() > 1 {
			return w.duplicate(changes, key, set)
		}
	}
	return nil
}

func (w *updatingWrite) duplicate(changes *rows.Changes, key int, stored rows.Set) (err error) {
	two := w.input.NewDecoder(w.fields)
	rows.Compare(stored, changes.Of(key), func(row []byte, count, change int64) bool {
		for left := count + change; left > 0 && two.Len() < 2 && err == nil; left-- {
			err = two.Add(key, row)
		}
		return two.Len() < 2
	})
	if err == nil {
		err = two.TakeKeys(changes.Keys)
	}
	if err != nil {
		return err
	}
	return consolidate.DuplicateKey(w.node.Schema, w.key, two.Chunk)
}

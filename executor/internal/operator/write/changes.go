package write

import (
	"bytes"
	"fmt"
	"slices"

	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// shardGroups is how many encoders share a large batch's withdrawals, and again its additions.
const shardGroups = 8

// changeOutput encodes a batch's net changes for a sink, withdrawals first.
type changeOutput struct {
	write    *updatingWrite
	encoders []*changeEncoder // in order of delivery
}

// changeEncoder encodes the changes of one sign, in some shards.
type changeEncoder struct {
	*updatingWrite
	weight int64
	inst   *pipeline.Instance // nil outside a batch, where rejected rows are dropped
	out    *pipeline.Buffer

	rows   *consolidate.Decoder // made when first needed
	sorts  bool
	sorted pipeline.View
}

func newChangeOutput(w *updatingWrite) *changeOutput {
	o := &changeOutput{write: w}
	for _, weight := range []int64{pipeline.Withdrawn, pipeline.Added} {
		for range shardGroups {
			inst := w.run.NewSideOutput()
			o.encoders = append(o.encoders, &changeEncoder{updatingWrite: w, weight: weight, inst: inst, out: inst.OutputBuffer(w.node, w.step.Sink)})
		}
	}
	return o
}

func (o *changeOutput) encode() error {
	changes, count := o.write.changes[:], 0
	for _, c := range changes {
		count += c.Len()
	}
	if count == 0 {
		return nil
	}
	if count > tuple.ChunkRows {
		return o.write.run.Each(len(o.encoders), func(i int) error {
			group := i % shardGroups
			return o.encoders[i].encodeShards(changes[group*state.Shards/shardGroups:(group+1)*state.Shards/shardGroups], false)
		})
	}
	// A person may read a small batch, and it costs little to sort.
	if err := o.encoders[0].encodeShards(changes, true); err != nil {
		return err
	}
	return o.encoders[shardGroups].encodeShards(changes, true)
}

func (e *changeEncoder) encodeShards(shards []*rows.Changes, sorts bool) error {
	if e.rows == nil {
		e.rows = e.input.NewDecoder(e.fields)
	}
	e.rows.Reset()
	e.sorts = sorts
	for _, changes := range shards {
		for key := range changes.KeyCount() {
			if err := e.addKey(changes.Keys, key, changes.Of(key)); err != nil {
				return err
			}
		}
		if err := e.rows.TakeKeys(changes.Keys); err != nil {
			return err
		}
	}
	return e.flush()
}

// addKey adds what one key's changes give this encoder. A keyed sink gets no deletion of a row that is replaced.
func (e *changeEncoder) addKey(keys *hashtable.Keys, key int, changes multiset.Entries) error {
	if e.isKeyed() && e.weight == pipeline.Withdrawn && changes.HasSeveral() {
		return nil
	}
	for row, count := range changes.All {
		for range count * e.weight {
			if err := e.add(keys, key, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *changeEncoder) add(keys *hashtable.Keys, key int, row []byte) error {
	if !bytes.HasPrefix(row, e.encodedDigest) {
		e.rows.AddKey(key)
	} else if err := e.rows.Add(key, row); err != nil {
		return err
	}
	if e.rows.Len() < tuple.ChunkRows {
		return nil
	}
	if err := e.rows.TakeKeys(keys); err != nil {
		return err
	}
	return e.flush()
}

// flush encodes the decoded rows.
func (e *changeEncoder) flush() error {
	defer e.rows.Reset()
	chunk := &tuple.Chunk{Len: e.rows.Chunk.Len, Columns: e.rows.Chunk.Columns}
	if chunk.Len == 0 {
		return nil
	}
	pipeline.FillWeights(chunk.Columns[e.node.Width()], e.weight, chunk.Len)
	if e.sorts {
		chunk = e.sorted.Of(chunk, sortedRows(chunk, e.key), nil)
	}
	fields := &tuple.Chunk{Len: chunk.Len, Columns: chunk.Columns[:e.node.Width()]}
	switch {
	case e.isKeyed() && e.weight == pipeline.Withdrawn:
		return e.encodeQuietly(e.step.EncodeDeletions, fields)
	case e.weight == pipeline.Withdrawn:
		return e.encodeQuietly(e.step.Encode, chunk)
	case e.isKeyed():
		chunk = fields
	}
	var rejected []uint32
	var err error
	e.out.Bytes, err = e.step.Encode(e.out.Bytes, chunk, func(row int, cause error) error {
		rejected = append(rejected, uint32(row))
		if e.inst == nil {
			return nil
		}
		return e.inst.RejectRow(e.node, e.node.Schema, fields, row, fmt.Errorf("sink %q: %w", e.step.Sink.Name, cause))
	})
	if err != nil || rejected == nil || !e.isKeyed() {
		return err
	}
	// The sink must not go on showing the rows that these replace.
	return e.encodeQuietly(e.step.EncodeDeletions, new(pipeline.View).Of(fields, rejected, nil))
}

// encodeQuietly drops the tuples that the sink rejects, as it rejected them when they were added.
func (e *changeEncoder) encodeQuietly(encode plugins.Encoder, chunk *tuple.Chunk) (err error) {
	e.out.Bytes, err = encode(e.out.Bytes, chunk, func(int, error) error { return nil })
	return err
}

// sortedRows returns the places of a chunk's rows in rising order of some fields.
func sortedRows(chunk *tuple.Chunk, fields []int) []uint32 {
	members := tuple.NewVector(tuple.String)
	multiset.Ascending(fields).Members(members, chunk.Columns, chunk.Len)
	order := slices.Clone(tuple.Sequence(chunk.Len))
	slices.SortFunc(order, func(a, b uint32) int { return bytes.Compare(members.Text(int(a)), members.Text(int(b))) })
	return order
}

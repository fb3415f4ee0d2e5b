package consolidate

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Decoder turns keys and encoded rows back into tuples.
type Decoder struct {
	// Chunk has the tuples as of the last call of TakeKeys.
	Chunk *tuple.Chunk

	key     []*tuple.Vector // among its columns
	order   multiset.Order
	pending []uint32 // the keys that are yet to be decoded
	values  multiset.Decoder
}

// NewDecoder returns a decoder of the input's rows, which have these fields.
func (in *Input) NewDecoder(fields tuple.Schema) *Decoder {
	d := &Decoder{Chunk: tuple.NewChunk(fields), order: in.Order}
	d.key = pipeline.Pick(nil, d.Chunk, in.Key)
	return d
}

// Len returns the number of tuples added.
func (d *Decoder) Len() int { return d.Chunk.Len + len(d.pending) }

// Reset drops the tuples.
func (d *Decoder) Reset() {
	d.Chunk.Reset()
	d.pending = d.pending[:0]
}

// Add adds a tuple, given the place of its key and the rest of it.
func (d *Decoder) Add(key int, row []byte) error {
	d.pending = append(d.pending, uint32(key))
	return d.values.Row(d.order, d.Chunk.Columns, row)
}

// AddKey adds a tuple that is nil outside its key.
func (d *Decoder) AddKey(key int) {
	d.pending = append(d.pending, uint32(key))
	for _, c := range d.order {
		d.Chunk.Columns[c.Column].AppendNil()
	}
}

// TakeKeys completes the tuples added since the last call, from the list that has their keys.
func (d *Decoder) TakeKeys(keys *hashtable.Keys) error {
	if len(d.pending) == 0 {
		return nil
	}
	err := keys.Values(d.key, d.pending)
	d.Chunk.Len, d.pending = d.Len(), d.pending[:0]
	return err
}

// DuplicateKey returns the error for the first two tuples of a chunk, which are both
// current and have the same key.
func DuplicateKey(fields tuple.Schema, key []int, two *tuple.Chunk) error {
	two = &tuple.Chunk{Len: two.Len, Columns: two.Columns[:len(fields)]}
	rows := []string{string(two.FormatObject(nil, fields, 0)), string(two.FormatObject(nil, fields, 1))}
	slices.Sort(rows) // so that the message does not depend on which came first
	shared := &tuple.Chunk{Len: two.Len, Columns: pipeline.Pick(nil, two, key)}
	return fmt.Errorf("two current rows have the key %s: %s and %s\n"+
		"add a field that tells them apart to `key`, or keep one row a key with top: {n: 1} or an aggregate",
		shared.FormatObject(nil, fields.Pick(key), 0), rows[0], rows[1])
}

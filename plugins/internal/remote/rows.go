package remote

import (
	"bytes"
	"errors"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// RestoreDefinition is the advice for stored output that a sink, as it is now defined, cannot deliver.
const RestoreDefinition = "put the sink's earlier definition back for one run, which delivers it"

var errForeignPayload = errors.New("the state folder holds undelivered output that was made for another type of sink, or by a newer tridentctl; " +
	"with the tridentctl that made it, " + RestoreDefinition)

// Rows is consecutive rows of a delivery that have one layout.
type Rows struct {
	Layout
	*tuple.Chunk
	Deleted []bool
	Bytes   int // of their stored form
	first   int // the number of rows before these in the delivery
}

// KeyedBytes is how much of a delivery a keyed sink decodes at once. More saves
// writes of keys that repeat, and takes memory.
const KeyedBytes = 8 << 20

// EachRows decodes a payload, and calls visit with about size stored bytes of it
// at a time. The rows are lent for the call.
func EachRows(payload [][]byte, size int, visit func(*Rows) error) error {
	rows := &Rows{Chunk: new(tuple.Chunk)}
	var layout []byte
	for _, part := range payload {
		for in := (cursor{rest: part}); len(in.rest) > 0; {
			before := len(in.rest)
			kind, next := in.number(deletionBlock), in.bytes()
			count := in.number(len(in.rest))
			if in.failed || kind == 0 || len(next) == 0 {
				return errForeignPayload
			}
			changes := !bytes.Equal(next, layout)
			if changes || rows.Bytes >= size {
				if err := rows.flush(visit); err != nil {
					return err
				}
			}
			if changes {
				decoded, ok := decodeLayout(next)
				if !ok {
					return errForeignPayload
				}
				layout, rows.Layout, rows.Chunk = next, decoded, tuple.NewChunk(decoded.Fields)
			}
			if err := rows.add(&in, count, kind == deletionBlock); err != nil {
				return errForeignPayload
			}
			rows.Bytes += before - len(in.rest)
		}
	}
	return rows.flush(visit)
}

func (r *Rows) add(in *cursor, count int, deleted bool) error {
	for _, column := range r.Columns {
		var err error
		if in.rest, err = column.Decode(in.rest, count); err != nil {
			return err
		}
	}
	r.Len += count
	for range count {
		r.Deleted = append(r.Deleted, deleted)
	}
	return nil
}

func (r *Rows) flush(visit func(*Rows) error) error {
	if r.Len == 0 {
		return nil
	}
	err := visit(r)
	r.first, r.Deleted, r.Bytes = r.first+r.Len, r.Deleted[:0], 0
	r.Reset()
	return err
}

// Latest returns, in order, the rows from start to end that are the last of their
// key among those. Without a key that is all of them.
func (r *Rows) Latest(start, end int) []int {
	n := end - start
	ids := tuple.Sequence(n)
	if len(r.Key) > 0 {
		var key []*tuple.Vector
		for _, i := range r.Key {
			key = append(key, new(r.Columns[i].Window(start, end)))
		}
		var keys hashtable.Keys
		var table hashtable.Table
		keys.Append(key, n)
		ids = make([]uint32, n)
		table.Intern(&keys, tuple.Sequence(n), ids)
	}
	latest, seen := make([]int, 0, n), make([]bool, n)
	for i, id := range slices.Backward(ids) {
		if !seen[id] {
			latest, seen[id] = append(latest, start+i), true
		}
	}
	slices.Reverse(latest)
	return latest
}

// Reject hands on_error a row that the server has refused.
func (r *Rows) Reject(env plugins.SinkEnv, row int, where string, cause error) error {
	return env.Reject(r.first+row, &plugins.BadRecord{Where: where, Cause: cause, Record: string(r.FormatObject(nil, r.Fields, row))})
}

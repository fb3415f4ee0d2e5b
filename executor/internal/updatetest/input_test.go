package updatetest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// record is a row of a spout. A value is an int64, a string or nil.
type record struct {
	id      int64
	k, s, v any
	second  int64 // its event time
}

var recordFields = tuple.Schema{
	{Name: "id", Type: tuple.Int}, {Name: "k", Type: tuple.Int}, {Name: "s", Type: tuple.String}, {Name: "v", Type: tuple.Int}, {Name: "at", Type: tuple.Time},
}

// event is a change to a table, or an appended record.
type event struct {
	record
	kind      plugins.ChangeKind
	movedFrom *int64
	keepsS    bool // s is left out as unchanged
}

// input is all that a spout will give. Batch n has events[n], and leaves current[n+1].
type input struct {
	isTable bool
	events  [][]event
	current [][]record
}

func randomRecord(r *rand.Rand, ids int) record {
	orNil := func(x any) any {
		if r.IntN(8) == 0 {
			return nil
		}
		return x
	}
	return record{id: r.Int64N(int64(ids)), k: orNil(r.Int64N(int64(ids / 2))), s: orNil(pick(r, "", "a", "ab", "b")), v: orNil(r.Int64N(7))}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func batchSize(r *rand.Rand, ids int) int { return r.IntN(pick(r, 2, 4, 2*ids)) }

func randomTable(r *rand.Rand, batches, ids int) *input {
	in, table := &input{isTable: true, current: [][]record{nil}}, map[int64]record{}
	for range batches {
		var events []event
		for range batchSize(r, ids) {
			e := event{record: randomRecord(r, ids)}
			old, exists := table[e.id]
			switch n := r.IntN(10); {
			case r.IntN(10*ids) == 0:
				e.kind = plugins.Truncate
				clear(table)
			case n < 3:
				e.kind = plugins.Delete
				delete(table, e.id)
			case n == 3 && exists:
				e.record = old
			case n == 4 && exists && old.s != nil:
				e.s, e.keepsS = old.s, true
			case n == 5 && exists:
				e.id, e.movedFrom = (e.id+1)%int64(ids), &old.id
				delete(table, old.id)
			}
			if e.kind == plugins.Upsert {
				table[e.id] = e.record
			}
			events = append(events, e)
		}
		in.events, in.current = append(in.events, events), append(in.current, slices.Collect(maps.Values(table)))
	}
	return in
}

// randomLog returns append-only input in order of time, so that no tuple is late.
func randomLog(r *rand.Rand, batches, ids int) *input {
	in, second := &input{current: [][]record{nil}}, int64(0)
	var all []record
	for range batches {
		var events []event
		for range batchSize(r, ids/2) {
			e := event{record: randomRecord(r, ids)}
			second += pick[int64](r, 0, 0, 2, 4)
			e.second = second
			events, all = append(events, e), append(all, e.record)
		}
		in.events, in.current = append(in.events, events), append(in.current, slices.Clip(all))
	}
	return in
}

// pieces cuts a batch's events in two.
func (in *input) pieces(batch int) (pieces []plugins.Piece) {
	events := in.events[batch]
	if batch == 0 && len(events) == 0 {
		return []plugins.Piece{piece{isTable: in.isTable}} // an ungrouped aggregate has no row until some batch has run
	}
	for _, part := range [][]event{events[:len(events)/3], events[len(events)/3:]} {
		for run := range slices.Chunk(part, 1000) {
			pieces = append(pieces, piece{in.isTable, run})
		}
	}
	return pieces
}

type piece struct {
	isTable bool
	events  []event
}

func (p piece) Size() int { return len(p.events) }
func (piece) Release()    {}

func (p piece) Decode(out plugins.Collector) error {
	key := func(id int64) []byte { return strconv.AppendInt(nil, id, 10) }
	changes := &plugins.Changes{Rows: tuple.NewChunk(recordFields), Keys: tuple.NewVector(tuple.String)}
	for i, e := range p.events {
		if e.keepsS {
			e.s, changes.Unchanged = nil, append(changes.Unchanged, plugins.UnchangedValue{Row: i, Field: 2})
		}
		if e.movedFrom != nil {
			changes.Moves = append(changes.Moves, plugins.KeyMove{Row: i, OldKey: key(*e.movedFrom)})
		}
		for field, value := range []any{e.id, e.k, e.s, e.v, e.second * 1e9} {
			switch column := changes.Rows.Columns[field]; value := value.(type) {
			case int64:
				column.AppendInt(value)
			case string:
				column.AppendText([]byte(value))
			default:
				column.AppendNil()
			}
		}
		changes.Keys.AppendText(key(e.id))
		changes.Kinds = append(changes.Kinds, e.kind)
		changes.Rows.Len++
	}
	if p.isTable {
		return out.(plugins.ChangeCollector).EmitChanges(changes)
	}
	return out.Emit(changes.Rows)
}

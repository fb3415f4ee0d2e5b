package operator

import (
	"math"
	"slices"
	"unicode/utf16"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// repartition returns what sends chunks to the tasks of an edge's reader. No tuple
// moves: it only gets its task's number, and only if something will read that.
func repartition(l *lane, step *topology.Repartition, to edge, next consumer) consumer {
	count := to.reader.Tasks
	copies := 1
	if step.Grouping == topology.Broadcast {
		copies = count
	}
	if step.Grouping == topology.Identity {
		return next
	}
	choose := func(*tuple.Chunk, int) *tuple.Vector { return nil }
	if count > 1 && to.readsTask() {
		choose = taskChooser(l, step, count)
	}
	var out tuple.Chunk
	return func(in *tuple.Chunk) error {
		out.Len, out.Columns = in.Len, append(out.Columns[:0], in.Columns...)
		for nth := range copies {
			out.Columns[len(out.Columns)-1] = choose(in, nth)
			if err := next(&out); err != nil {
				return err
			}
		}
		return nil
	}
}

// taskChooser returns what gives the tasks for the nth copy of a chunk.
func taskChooser(l *lane, step *topology.Repartition, count int) func(in *tuple.Chunk, nth int) *tuple.Vector {
	var tasks taskColumn
	switch step.Grouping {
	case topology.ByFields:
		var key []*tuple.Vector
		return func(in *tuple.Chunk, _ int) *tuple.Vector {
			key = pick(key, in, step.Fields)
			return tasks.byKey(key, in.Len, count)
		}
	case topology.Shuffle, topology.LocalOrShuffle:
		// The turn starts again with each part, or it would depend on the lanes.
		var turn, partStarts int
		return func(in *tuple.Chunk, _ int) *tuple.Vector {
			if partStarts != l.partStarts {
				turn, partStarts = l.part+int(l.run.batch.Txid%uint64(count)), l.partStarts
			}
			turn += in.Len
			return tasks.inTurn(turn-in.Len, in.Len, count)
		}
	default:
		return func(in *tuple.Chunk, nth int) *tuple.Vector { return tasks.all(nth, in.Len) }
	}
}

// taskColumn is a reusable column of task numbers.
type taskColumn struct{ vector tuple.Vector }

func (t *taskColumn) fill(n int, task func(row int) int) *tuple.Vector {
	t.vector.Type, t.vector.Ints = tuple.Int, slices.Grow(t.vector.Ints[:0], n)[:n]
	for row := range n {
		t.vector.Ints[row] = int64(task(row))
	}
	return &t.vector
}

func (t *taskColumn) all(task, n int) *tuple.Vector {
	return t.fill(n, func(int) int { return task })
}

func (t *taskColumn) inTurn(first, n, count int) *tuple.Vector {
	return t.fill(n, func(row int) int { return (first + row) % count })
}

// byKey chooses as Storm's fields grouping does, by Java's hash of the list of
// values, so that the same tuples share a task. With no key it chooses task 0.
func (t *taskColumn) byKey(key []*tuple.Vector, n, count int) *tuple.Vector {
	if len(key) == 0 {
		return t.all(0, n)
	}
	return t.fill(n, func(row int) int {
		hash := int32(1)
		for _, column := range key {
			hash = 31*hash + javaHash(column, row)
		}
		return (int(hash)%count + count) % count
	})
}

func javaHash(column *tuple.Vector, row int) (hash int32) {
	fold := func(bits uint64) int32 { return int32(bits ^ bits>>32) }
	switch {
	case column.IsNil(row):
		return 0
	case column.Type.IsText():
		var units [2]uint16
		for _, char := range string(column.Text(row)) {
			for _, unit := range utf16.AppendRune(units[:0], char) {
				hash = 31*hash + int32(unit)
			}
		}
		return hash
	case column.Type.IsList():
		hash = 1
		for elem := column.Spans[row].Start; elem < column.Spans[row].End; elem++ {
			hash = 31*hash + javaHash(column.Elems, int(elem))
		}
		return hash
	case column.Type == tuple.Float:
		return fold(math.Float64bits(column.Floats[row] + 0)) // -0 + 0 is 0
	case column.Type == tuple.Bool:
		return 1237 - 6*int32(column.Ints[row])
	default:
		return fold(uint64(column.Ints[row]))
	}
}

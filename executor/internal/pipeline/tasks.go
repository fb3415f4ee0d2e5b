package pipeline

import (
	"math"
	"slices"
	"unicode/utf16"

	"tridentctl/plugins/tuple"
)

// TaskColumn is a reusable column of task numbers.
type TaskColumn struct{ vector tuple.Vector }

func (t *TaskColumn) fill(n int, task func(row int) int) *tuple.Vector {
	t.vector.Type, t.vector.Ints = tuple.Int, slices.Grow(t.vector.Ints[:0], n)[:n]
	for row := range n {
		t.vector.Ints[row] = int64(task(row))
	}
	return &t.vector
}

// All gives n tuples the same task.
func (t *TaskColumn) All(task, n int) *tuple.Vector {
	return t.fill(n, func(int) int { return task })
}

// InTurn deals n tuples out over count tasks, starting at first.
func (t *TaskColumn) InTurn(first, n, count int) *tuple.Vector {
	return t.fill(n, func(row int) int { return (first + row) % count })
}

// ByKey chooses as Storm's fields grouping does, by Java's hash of the list of
// values, so that the same tuples share a task. With no key it chooses task 0.
func (t *TaskColumn) ByKey(key []*tuple.Vector, n, count int) *tuple.Vector {
	if len(key) == 0 {
		return t.All(0, n)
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
	case column.Type.Layout() == tuple.DecimalLayout:
		high, low := column.Decimals[row].Words()
		return 31*fold(uint64(high)) + fold(low)
	case column.Type.Layout() == tuple.FloatLayout:
		return fold(math.Float64bits(column.Floats[row] + 0)) // -0 + 0 is 0
	case column.Type == tuple.Bool:
		return 1237 - 6*int32(column.Ints[row])
	default:
		return fold(uint64(column.Ints[row]))
	}
}

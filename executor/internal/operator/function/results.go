package function

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"tridentctl/plugins/tuple"
)

// functionResults is a plugins.Results.
type functionResults struct {
	fields  tuple.Schema
	tuples  *tuple.Chunk
	rows    []resultRow
	refused []refusedRow
}

// resultRow ties a row of the results to the row of the input that it came from.
type resultRow struct{ row, result uint32 }

type refusedRow struct {
	row   uint32
	cause error
}

func newFunctionResults(fields tuple.Schema) *functionResults {
	return &functionResults{fields: fields, tuples: tuple.NewChunk(fields)}
}

func (r *functionResults) Add(row int) []*tuple.Vector {
	r.rows = append(r.rows, resultRow{uint32(row), uint32(r.tuples.Len)})
	r.tuples.Len++
	return r.tuples.Columns
}

func (r *functionResults) Reject(row int, cause error) {
	r.refused = append(r.refused, refusedRow{uint32(row), cause})
}

func (r *functionResults) reset() {
	r.tuples.Reset()
	r.rows, r.refused = r.rows[:0], r.refused[:0]
}

// collect calls a user's function on some rows, and checks that it kept its side of the contract.
func (r *functionResults) collect(rows int, apply func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the function panicked: %v", cause)
		}
	}()
	if err := apply(); err != nil {
		return err
	}
	for i, column := range r.tuples.Columns {
		if column.Len() != r.tuples.Len {
			return fmt.Errorf("the function added %d results, but %d values of field %q", r.tuples.Len, column.Len(), r.fields[i].Name)
		}
		if f := r.fields[i]; f.Type == tuple.Float {
			r.rejectNonFinite(f.Name, column)
		}
	}
	if slices.ContainsFunc(r.rows, func(s resultRow) bool { return int(s.row) >= rows }) ||
		slices.ContainsFunc(r.refused, func(f refusedRow) bool { return int(f.row) >= rows }) {
		return fmt.Errorf("the function named a row that is not among the %d it was given", rows)
	}
	return nil
}

func (r *functionResults) rejectNonFinite(name string, column *tuple.Vector) {
	for i, x := range column.Floats {
		if (math.IsNaN(x) || math.IsInf(x, 0)) && !column.IsNil(i) {
			r.Reject(int(r.rows[i].row), fmt.Errorf("field %q: %v is not a finite number", name, x))
		}
	}
}

// take adds another's results, whose row i is rows[i] here.
func (r *functionResults) take(other *functionResults, rows []uint32) {
	for _, s := range other.rows {
		r.rows = append(r.rows, resultRow{rows[s.row], uint32(r.tuples.Len) + s.result})
	}
	for _, f := range other.refused {
		r.refused = append(r.refused, refusedRow{rows[f.row], f.cause})
	}
	r.tuples.AppendRows(other.tuples, tuple.Sequence(other.tuples.Len))
}

// sort puts everything in input order, and drops the results of refused rows.
func (r *functionResults) sort() {
	inOrder := func(a, b resultRow) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.result, b.result)) }
	if !slices.IsSortedFunc(r.rows, inOrder) {
		slices.SortFunc(r.rows, inOrder)
	}
	if len(r.refused) == 0 {
		return
	}
	slices.SortStableFunc(r.refused, func(a, b refusedRow) int { return cmp.Compare(a.row, b.row) })
	r.refused = slices.CompactFunc(r.refused, func(a, b refusedRow) bool { return a.row == b.row })
	r.rows = slices.DeleteFunc(r.rows, func(s resultRow) bool { return len(r.refusedBetween(s.row, s.row+1)) > 0 })
}

func (r *functionResults) rowsBetween(start, end uint32) []resultRow {
	return rowsBetween(r.rows, start, end, func(s resultRow, row uint32) int { return cmp.Compare(s.row, row) })
}

func (r *functionResults) refusedBetween(start, end uint32) []refusedRow {
	return rowsBetween(r.refused, start, end, func(f refusedRow, row uint32) int { return cmp.Compare(f.row, row) })
}

func rowsBetween[T resultRow | refusedRow](sorted []T, start, end uint32, compare func(T, uint32) int) []T {
	from, _ := slices.BinarySearchFunc(sorted, start, compare)
	to, _ := slices.BinarySearchFunc(sorted, end, compare)
	return sorted[from:to]
}

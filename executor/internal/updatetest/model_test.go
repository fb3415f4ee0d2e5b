package updatetest

import (
	"cmp"
	"slices"
)

// The model computes each operation from nothing, on all current rows.

// row is a row of any generated stream: the fields k, s and v.
type row [3]any

const k, s, v = 0, 1, 2

var fieldNames = []string{"k", "s", "v"}

func orElse(value any, fallback int64) int64 {
	if n, isSet := value.(int64); isSet {
		return n
	}
	return fallback
}

// compareValues puts nil last in either direction.
func compareValues(a, b any, descending bool) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	case descending:
		a, b = b, a
	}
	if text, isText := a.(string); isText {
		return cmp.Compare(text, b.(string))
	}
	return cmp.Compare(a.(int64), b.(int64))
}

func flatMap[T any](rows []T, f func(T) []row) (out []row) {
	for _, r := range rows {
		out = append(out, f(r)...)
	}
	return out
}

// groups returns the rows of each group, under a row that has only the key's fields.
func groups(rows []row, key []int) map[row][]row {
	all := map[row][]row{}
	for _, r := range rows {
		var group row
		for _, field := range key {
			group[field] = r[field]
		}
		all[group] = append(all[group], r)
	}
	return all
}

// sortedValues returns a field's values that are not nil.
func sortedValues(rows []row, field int) (values []any) {
	for _, r := range rows {
		if r[field] != nil {
			values = append(values, r[field])
		}
	}
	slices.SortFunc(values, func(a, b any) int { return compareValues(a, b, false) })
	return values
}

type aggregateCall struct {
	text  string
	value func([]row) any
}

// extreme returns field x of the row with the least or greatest field by. The least x wins a tie.
func extreme(x, by int, greatest bool) func([]row) any {
	return func(rows []row) any {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[x] == nil || r[by] == nil })
		if len(rows) == 0 {
			return nil
		}
		return slices.MinFunc(rows, func(a, b row) int {
			return cmp.Or(compareValues(a[by], b[by], greatest), compareValues(a[x], b[x], false))
		})[x]
	}
}

func sum(rows []row) any {
	var total int64
	for _, r := range rows {
		total += orElse(r[v], 0)
	}
	return total
}

var intAggregates = []aggregateCall{
	{"sum(v)", sum},
	{"count()", func(rows []row) any { return int64(len(rows)) }},
	{"count(s)", func(rows []row) any { return int64(len(sortedValues(rows, s))) }},
	{"count_distinct(v)", func(rows []row) any { return int64(len(slices.Compact(sortedValues(rows, v)))) }},
	{"min(v)", extreme(v, v, false)},
	{"max(v)", extreme(v, v, true)},
	{"min_by(k, s)", extreme(k, s, false)},
}

var stringAggregates = []aggregateCall{
	{"min(s)", extreme(s, s, false)},
	{"max(s)", extreme(s, s, true)},
	{"max_by(s, v)", extreme(s, v, true)},
}

// aggregateRows gives a row for each group, with a call's value in each field outside the key.
func aggregateRows(rows []row, key []int, calls map[int]aggregateCall) (out []row) {
	all := groups(rows, key)
	if len(key) == 0 {
		all[row{}] = rows
	}
	for result, members := range all {
		for field, call := range calls {
			result[field] = call.value(members)
		}
		out = append(out, result)
	}
	return out
}

// topRows keeps n rows of each group. If ranked is set, it puts each row's rank in v.
func topRows(rows []row, key []int, n, sortBy int, descending, ranked bool) (out []row) {
	for _, members := range groups(rows, key) {
		slices.SortFunc(members, func(a, b row) int {
			return cmp.Or(compareValues(a[sortBy], b[sortBy], descending),
				compareValues(a[k], b[k], false), compareValues(a[s], b[s], false), compareValues(a[v], b[v], false))
		})
		for i, r := range members[:min(n, len(members))] {
			if ranked {
				r[v] = int64(i + 1)
			}
			out = append(out, r)
		}
	}
	return out
}

// joinRows joins by k, and stops early once it has more rows than the limit.
func joinRows(left, right []row, joinType string, limit int) (out []row) {
	emit := func(key any, a, b row) {
		out = append(out, row{key, cmp.Or(a[s], b[s]), orElse(a[v], 7) + 2*orElse(b[v], 5)})
	}
	lefts, rights := groups(left, []int{k}), groups(right, []int{k})
	delete(lefts, row{})
	delete(rights, row{})
	for _, a := range left {
		matches := rights[row{a[k]}]
		for _, b := range matches {
			emit(a[k], a, b)
		}
		if len(matches) == 0 && (joinType == "left" || joinType == "outer") {
			emit(a[k], a, row{})
		}
		if len(out) > limit {
			return out
		}
	}
	for _, b := range right {
		if len(lefts[row{b[k]}]) == 0 && (joinType == "right" || joinType == "outer") {
			emit(b[k], row{}, b)
		}
	}
	return out
}

// windowRows gives each window's start in seconds as k, the group as s, and the sum of v.
// Starts returns the windows of a record, given the one before it in its group and that one's windows.
func windowRows(records []record, starts func(second, previous int64, previousStarts []int64) []int64) []row {
	var rows []row
	lastSecond, lastStarts := map[any]int64{}, map[any][]int64{}
	for _, r := range records {
		lastStarts[r.s], lastSecond[r.s] = starts(r.second, lastSecond[r.s], lastStarts[r.s]), r.second
		for _, start := range lastStarts[r.s] {
			rows = append(rows, row{start, r.s, r.v})
		}
	}
	return aggregateRows(rows, []int{k, s}, map[int]aggregateCall{v: {value: sum}})
}

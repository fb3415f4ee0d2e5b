package executor_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The reference evaluator works on whole batches of boxed values, one operation after
// another. It asks the plan only for batch groups and numbers of tasks.

// record is a tuple. Its values are nil, int, string, float64 or []any.
type record struct {
	values map[string]any
	place  int // its task, once taken modulo the number of tasks
}

func (r record) with(name string, value any) record {
	r.values = maps.Clone(r.values)
	r.values[name] = value
	return r
}

func (r record) pick(names []string) []any {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = r.values[name]
	}
	return values
}

func (r record) key(names []string) string { return fmt.Sprintf("%#v", r.pick(names)) }

func (r record) only(names []string) record {
	kept := record{map[string]any{}, r.place}
	for _, name := range names {
		kept.values[name] = r.values[name]
	}
	return kept
}

// placedBy sends the record where Storm's fields grouping would, or with no fields to task 0.
func (r record) placedBy(names []string) record {
	list := int32(min(len(names), 1))
	for _, value := range r.pick(names) {
		var hash int32
		switch v := value.(type) {
		case int:
			hash = int32(v ^ v>>32)
		case string:
			for _, char := range v {
				hash = 31*hash + char
			}
		}
		list = 31*list + hash
	}
	r.place = int(list)
	return r
}

func mapped[A, B any](all []A, change func(A) B) []B {
	changed := make([]B, len(all))
	for i, one := range all {
		changed[i] = change(one)
	}
	return changed
}

func groupsOf(records []record, names []string) (groups [][]record) {
	index := map[string]int{}
	for _, r := range records {
		key := r.key(names)
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], r)
	}
	return groups
}

func compareValues(a, b any) int {
	if x, ok := a.(int); ok {
		return cmp.Compare(x, b.(int))
	}
	return cmp.Compare(a.(string), b.(string))
}

// call is an aggregate, such as result: min_by(x, by).
type call struct {
	result, function string
	arguments        []string
}

func (c call) isReducer() bool {
	return slices.Contains([]string{"first", "last", "collect"}, c.function)
}

func (c call) over(records []record) any {
	rows := mapped(records, func(r record) []any { return r.pick(c.arguments) })
	rows = slices.DeleteFunc(rows, func(row []any) bool { return slices.Contains(row, nil) })
	if c.function == "count" {
		return len(rows)
	}
	values, total, distinct := mapped(rows, func(row []any) any { return row[0] }), 0, map[any]bool{}
	for _, value := range values {
		n, _ := value.(int)
		total, distinct[value] = total+n, true
	}
	byLast := func(a, b []any) int { return compareValues(a[len(a)-1], b[len(b)-1]) }
	switch {
	case c.function == "sum":
		return total
	case c.function == "count_distinct", c.function == "approx_distinct":
		return len(distinct)
	case c.function == "collect":
		return values
	case len(rows) == 0:
		return nil
	case c.function == "avg":
		return float64(total) / float64(len(rows))
	case c.function == "min", c.function == "min_by":
		return slices.MinFunc(rows, byLast)[0]
	case c.function == "max", c.function == "max_by":
		return slices.MaxFunc(rows, byLast)[0]
	case c.function == "first":
		return values[0]
	}
	return values[len(values)-1]
}

func aggregated(records []record, key []string, calls []call) []record {
	groups := groupsOf(records, key)
	if len(key) == 0 {
		groups = [][]record{records}
	}
	return mapped(groups, func(group []record) record {
		result := record{values: map[string]any{}}
		if len(group) > 0 {
			result = group[0].only(key)
		}
		for _, c := range calls {
			result.values[c.result] = c.over(group)
		}
		return result.placedBy(key)
	})
}

func aggregatedByTask(records []record, tasks int, key []string, calls []call) (results []record) {
	for task := range tasks {
		own := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return (r.place%tasks+tasks)%tasks != task })
		for _, r := range aggregated(own, key, calls) {
			results = append(results, record{r.values, task})
		}
	}
	return results
}

func firstOf(group []record, n int, sortBy string, descending, ties bool) []record {
	order := func(a, b record) int {
		switch x, y := a.values[sortBy], b.values[sortBy]; {
		case x == y:
			return 0
		case x == nil:
			return 1
		case y == nil:
			return -1
		case descending:
			return compareValues(y, x)
		default:
			return compareValues(x, y)
		}
	}
	sorted := slices.SortedStableFunc(slices.Values(group), order)
	for ties && n < len(sorted) && order(sorted[n-1], sorted[n]) == 0 {
		n++
	}
	return sorted[:min(n, len(sorted))]
}

// tooMany is the panic that gives up on a topology whose tuples multiply.
type tooMany struct{}

func bounded(records []record) []record {
	if len(records) > 12_000 {
		panic(tooMany{})
	}
	return records
}

func joined(left, right []record, key []string, joinType string) (results []record) {
	matches, matched := map[string][]record{}, map[string]bool{}
	for _, r := range right {
		if !slices.Contains(r.pick(key), nil) {
			matches[r.key(key)] = append(matches[r.key(key)], r)
		}
	}
	for _, l := range left {
		partners := matches[l.key(key)]
		for _, r := range partners {
			both := record{values: maps.Clone(l.values)}
			maps.Copy(both.values, r.values)
			results = bounded(append(results, both))
		}
		if matched[l.key(key)] = len(partners) > 0; len(partners) == 0 && (joinType == "left" || joinType == "outer") {
			results = append(results, l)
		}
	}
	for _, r := range right {
		if !matched[r.key(key)] && (joinType == "right" || joinType == "outer") {
			results = append(results, r)
		}
	}
	return mapped(results, func(r record) record { return r.placedBy(key) })
}

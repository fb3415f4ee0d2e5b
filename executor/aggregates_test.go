package executor

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// editedCalls gives each call's result for the numbers of a key that it has seen.
var editedCalls = map[string]func(numbers []int64) any{
	"count()":           func(numbers []int64) any { return len(numbers) },
	"count_distinct(n)": func(numbers []int64) any { return len(numbers) },
	"min(n)":            func(numbers []int64) any { return nthOrNull(numbers, 0) },
	"first(n)":          func(numbers []int64) any { return nthOrNull(numbers, 0) },
	"max_by(n, n * 2)":  func(numbers []int64) any { return nthOrNull(numbers, len(numbers)-1) },
	"last(n)":           func(numbers []int64) any { return nthOrNull(numbers, len(numbers)-1) },
}

func nthOrNull(numbers []int64, i int) any {
	if len(numbers) == 0 {
		return "null"
	}
	return numbers[i]
}

// editedRows returns the rows of the numbers below end, each call having seen those since its own start.
func editedRows(calls []string, since map[string]int64, end int64) (state, report string) {
	byKey := map[int64][]int64{}
	for n := range end {
		key := int64(0)
		if n%100 == 99 {
			key = n
		}
		byKey[key] = append(byKey[key], n)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		row := fmt.Sprint(key)
		for _, call := range calls {
			first, _ := slices.BinarySearch(byKey[key], since[call])
			row += fmt.Sprint(",", editedCalls[call](byKey[key][first:]))
		}
		state, report = state+"["+row+"]", report+strings.ReplaceAll(row, "null", "")+"\n"
	}
	return state, report
}

// Key 0 has a large value, and each other key is written once. Results are named by their places.
func TestRandomEditsOfAggregatesKeepTheOthers(t *testing.T) {
	inBothBudgets(t, func(t *testing.T, memory int64) {
		const step = 3000
		r, random := newRig(t), rand.New(rand.NewPCG(1, uint64(memory)))
		r.options.Memory, r.options.segmentBytes = memory, 16<<10
		all, since := slices.Sorted(maps.Keys(editedCalls)), map[string]int64{}
		for end := int64(step); end <= 6*step; end += step {
			var calls, results []string
			for _, pick := range random.Perm(len(all)) {
				call := all[pick]
				if call != "count_distinct(n)" && random.IntN(3) == 0 {
					delete(since, call)
					continue
				}
				if _, isKept := since[call]; !isKept {
					since[call] = end - step
				}
				calls, results = append(calls, call), append(results, fmt.Sprintf("r%d: %q", len(calls), call))
			}
			yaml := fmt.Sprintf(`
spouts: {in: {type: sequence, count: %d, batch_size: 1000}}
states: {st: {ttl: 1d}, keys: {}}
sinks: {report: {type: file, path: report.csv, key: k}}
streams:
  s: {from: in, operations: [each: {k: "n %% 100 == 99 ? n : 0"}, group_by: [k], persistent_aggregate: {state: st, aggregate: {%s}}, filter: k >= 0, sink: report]}
  live: {changes: st, operations: [persistent_aggregate: {state: keys, aggregate: {n: count()}}]}`, end, strings.Join(results, ", "))
			if end > step {
				view, err := Inspect(t.Context(), r.plan(yaml), r.options.StateDir)
				r.must(err)
				before, _ := editedRows(calls, since, end-step)
				r.wantState(view, "st", before)
				r.must(view.Close())
			}
			e := r.open(yaml)
			r.must(e.Run(t.Context()))
			state, report := editedRows(calls, since, end)
			r.wantState(e.View, "st", state)
			r.wantState(e.View, "keys", fmt.Sprintf("[%d]", end/100+1))
			r.must(e.Close())
			r.wantRows(linesOf(r.read("report.csv"))[1:], linesOf(report))
		}
	})
}

func TestAnEditOfAggregatesKeepsWhenKeysWereWritten(t *testing.T) {
	withTTL := func(ttl time.Duration, count int, aggregates string) string {
		return strings.Replace(summing(count, "st", "n", aggregates), "st: {}", fmt.Sprintf("st: {ttl: %dms}", ttl.Milliseconds()), 1)
	}
	r := newRig(t)
	r.run(withTTL(time.Hour, 2, "a: sum(n)"))
	written := time.Now()
	time.Sleep(200 * time.Millisecond)
	r.must(r.open(withTTL(time.Hour, 2, "b: count(), a: sum(n)")).Close())
	for ttl, want := range map[time.Duration]string{time.Hour: "[0,0,0][1,0,1]", time.Since(written): ""} {
		view, err := Inspect(t.Context(), r.plan(withTTL(ttl, 2, "b: count(), a: sum(n)")), r.options.StateDir)
		r.must(err)
		r.wantState(view, "st", want)
		r.must(view.Close())
	}
}

// A state whose changes are read logs the totals of floats, and marks them by their places.
func TestLoggedTotalsFollowTheirAggregate(t *testing.T) {
	yaml := func(count int, aggregates string) string {
		return strings.Replace(summing(count, "st", "n * 0", aggregates), "streams:\n", "streams:\n  live: {changes: st, operations: [sink: out]}\n", 1) +
			"sinks: {out: {type: file, path: out.csv, key: k}}"
	}
	r := newRig(t)
	for count := 2; count <= 4; count++ {
		r.run(yaml(count, "half: sum(n * 0.5), rows: count()"))
	}
	edited := yaml(5, "rows: count(), again: count(), half: sum(n * 0.5)")
	view, err := Inspect(t.Context(), r.plan(edited), r.options.StateDir)
	r.must(err)
	r.wantState(view, "st", "[0,4,4,3]")
	r.must(view.Close())
	r.wantState(r.run(edited).View, "st", "[0,5,5,5]")
	r.wantRows(linesOf(r.read("out.csv")), linesOf("k,rows,again,half\n0,5,5,5\n"))
}

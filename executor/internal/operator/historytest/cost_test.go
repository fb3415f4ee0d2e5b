package historytest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// allocatedFor runs operations on one batch, and returns the one line that they write and
// the bytes allocated.
func allocatedFor(t *testing.T, operations string, list []event) (line string, bytes int) {
	r := newRig(t, source(0, "streams: {x: {from: a, operations: ["+operations+", {sink: out}]}}"), 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.must(r.batch(input{events: list, ended: true}, input{ended: true}))
	runtime.ReadMemStats(&after)
	return strings.Join(r.take("out"), "\n"), int(after.TotalAlloc - before.TotalAlloc)
}

// steady returns one event a second, with v counting from 1.
func steady(n int) []event {
	list := make([]event, n)
	for i := range list {
		list[i] = event{id: int64(i), at: int64(i), v: int64(i + 1), k: "k", s: "s"}
	}
	return list
}

// bytesPerTuple is several times what the cheapest aggregate needs, and a fraction of what
// copying a value for each tuple would.
const bytesPerTuple = 3000

func TestLargeValuesAreNotCopiedForEachTuple(t *testing.T) {
	const n = 6000
	for _, c := range []struct{ operation, measure, want string }{
		{"over: {aggregate: {x: collect(v)}}", "max(len(x) + x[-1])", "11998"},
		{"over: {time: at, aggregate: {x: collect(v)}}", "max(len(x) + x[-1])", "11998"},
		{"over: {time: at, within: 2000s, aggregate: {x: collect(v)}}", "max(len(x) + x[0])", "6000"},
		{"over: {aggregate: {x: approx_distinct(v)}}", "max(x > 5900 && x < 6100)", "true"},
		{`over: {aggregate: {x: "quantile(v, 0)"}}`, "max(x)", "1"},
		{"window: {sliding: {size: 3000, every: 1}, aggregate: {x: approx_distinct(v)}}", "max(x)", "3000"},
		{"window: {sliding: {size: 3000s, every: 1s}, time: at, aggregate: {x: count_distinct(v)}}", "max(x)", "3000"},
		{`window: {sliding: {size: 3000s, every: 1s}, time: at, aggregate: {x: "quantile(v, 0.5)"}}`, "sum(x == 4500 ? 1 : 0)", "1"},
	} {
		list := steady(n)
		got, bytes := allocatedFor(t, fmt.Sprintf(`{%s}, {aggregate: {m: %q}}`, c.operation, c.measure), list)
		if got != `{"m":`+c.want+"}" || bytes > n*bytesPerTuple {
			t.Errorf("%s: got %s, want %s; it took %d bytes a tuple", c.operation, got, c.want, bytes/n)
		}
	}
}

func TestBridgingSessionsCopiesTheSmaller(t *testing.T) {
	const n = 4000
	// Every other event is a session of its own, until those between them come.
	var apart, between []event
	for pair := range slices.Chunk(steady(n), 2) {
		apart, between = append(apart, pair[0]), append(between, pair[1])
	}
	for range 2 {
		for aggregate, want := range map[string]string{
			"count_distinct(v)": "4000", "collect(v)": "4000", "first(k)": `"k"`, "quantile(v, 1)": "4000",
		} {
			measure := "x"
			if aggregate == "collect(v)" {
				measure = "len(x)"
			}
			operations := fmt.Sprintf(`{window: {session: 2s, time: at, aggregate: {x: %q}}}, {map: {x: %s}}`, aggregate, measure)
			if got, bytes := allocatedFor(t, operations, slices.Concat(apart, between)); got != `{"x":`+want+"}" || bytes > n*bytesPerTuple {
				t.Errorf("%s from %d: got %s, want %s; it took %d bytes a tuple", aggregate, apart[0].at, got, want, bytes/n)
			}
		}
		slices.Reverse(apart)
		slices.Reverse(between)
	}
}

func TestHeldTuplesShareALargeValue(t *testing.T) {
	const n = 2000
	share := `{each: {big: '[repeat("a", 50000), repeat("b", 50000)][v % 2]'}}, `
	for _, operations := range []string{
		"{dedupe: {key: [id]}}",
		"{first_n: {n: 5000}}",
		"{over: {aggregate: {c: count()}}}",
		"{over: {time: at, aggregate: {c: count()}}}",
	} {
		got, bytes := allocatedFor(t, share+operations+`, {aggregate: {m: 'sum(big startsWith "b" ? v : 0)'}}`, steady(n))
		if got != `{"m":1000000}` || bytes > n*bytesPerTuple {
			t.Errorf("%s: got %s; it took %d bytes a tuple", operations, got, bytes/n)
		}
	}
}

package aggregate

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func TestBindSaysWhatIsWrong(t *testing.T) {
	integer, text := plugins.Argument{Type: tuple.Int}, plugins.Argument{Type: tuple.String}
	for _, c := range []struct {
		name string
		args []plugins.Argument
		want string
	}{
		{"count", []plugins.Argument{integer, integer}, "count takes one argument or none, not 2"},
		{"sum", nil, "sum(x) takes one argument, not 0"},
		{"sum", []plugins.Argument{text}, "sum(x) needs an int or a float, not string; convert"},
		{"avg", []plugins.Argument{{Type: tuple.Time}}, "avg(x) needs an int or a float, not time"},
		{"max", []plugins.Argument{{Type: tuple.List}}, "max(x) cannot order values of type list"},
		{"min_by", []plugins.Argument{text, {Type: tuple.JSON}}, "min_by(x, by) cannot order values of type json"},
		{"avg", []plugins.Argument{{Type: tuple.DecimalOf(33)}}, "avg(x) would have 39 places"},
		{"last", []plugins.Argument{{Type: tuple.Nil}}, "last(x) ignores nil"},
		{"quantile", []plugins.Argument{integer, integer}, "quantile(x, q) needs a constant q"},
		{"quantile", []plugins.Argument{integer, {Type: tuple.Int, Constant: intVector(95)}}, "quantile(x, q) needs a constant q"},
	} {
		if _, err := registry.Aggregates[c.name].Bind(c.args); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestOnlyOrderedAggregatesAreReducers(t *testing.T) {
	reducers := map[string]bool{"first": true, "last": true, "latest": true, "collect": true}
	for _, c := range everyCall() {
		if got := c.bind(t).Reducer; got != reducers[c.name] {
			t.Errorf("%s: Reducer is %t", c, got)
		}
	}
}

func TestTotalsAtTheEndsOfTheRange(t *testing.T) {
	const most, least = math.MaxInt64, math.MinInt64
	const nines = "999999999999999999999999999999999999.99"
	for _, c := range []struct {
		name   string
		values *tuple.Vector
		want   string
	}{
		{"sum", intVector(most, 1), "overflow"},
		{"sum", intVector(least, least, least, least), "overflow"},
		{"sum", intVector(most, most, most, -most, -most), "9223372036854775807"},
		{"sum", intVector(least, -1, 1), "-9223372036854775808"},
		{"avg", intVector(1<<62, 1<<62, 1<<62, 1<<62), "4611686018427388000"},
		{"avg", intVector(most, 3, least+1), "1"},
		{"sum", decimalVector(t, nines, "0.01"), "overflow"},
		{"sum", decimalVector(t, nines, nines, nines, nines, "-"+nines, "-"+nines, "-"+nines), nines},
		{"avg", decimalVector(t, nines, nines, "-"+nines, "-"+nines, "0.01", "0.03"), "0.00666667"},
		{"avg", decimalVector(t, nines), "overflow"},
		{"sum", floatVector(1e308, 1e308), "overflow"},
		{"avg", floatVector(-1e308, -1e308), "overflow"},
	} {
		aggregate := of(c.name, c.values.Type).bind(t)
		for seed := range uint64(10) {
			a := oneGroup(c.values).inParts(t, rand.New(rand.NewPCG(seed, 0)), aggregate)
			if got := outcome(aggregate, a, 1, 0); got != c.want {
				t.Errorf("%s of %v%v: got %s, want %s", c.name, c.values.Ints, c.values.Floats, got, c.want)
			}
		}
	}
}

// State folders hold these bytes, so they must never change.
func TestStoredBytes(t *testing.T) {
	const one, minusTwo = "000000000000f03f", "00000000000000c0"
	for _, c := range []struct {
		call call
		want string // a group of 1 and -2, then an empty one
	}{
		{of("count"), "02 00"},
		{of("sum", tuple.Int), "01 00"},
		{of("sum", tuple.Float), "000000000000f0bf 0000000000000000"},
		{of("avg", tuple.Int), "0201 0000"},
		{of("avg", tuple.Float), "02000000000000f0bf 000000000000000000"},
		{of("sum", tuple.DecimalOf(2)), "0100 0000"},
		{of("avg", tuple.DecimalOf(2)), "020100 000000"},
		{of("min", tuple.Int), "0103 00"},
		{of("max", tuple.Float), "01" + one + " 00"},
		{of("max_by", tuple.Float, tuple.Int), "01" + one + "0102 0000"},
		{of("first", tuple.Int), "0102 00"},
		{of("latest", tuple.Int), "0103 0000"},
		{of("collect", tuple.Int), "0201020103 00"},
		{of("count_distinct", tuple.Int), "0201020103 00"},
		{of("approx_distinct", tuple.Int), "020758efdd770b1308fec86c6df2aef142 00"},
		{of("quantile", tuple.Int), "02" + one + minusTwo + " 00"},
	} {
		in := input{groupCount: 2, groups: []uint32{0, 0}}
		for _, argType := range c.call.types {
			in.args = append(in.args, map[tuple.Type]*tuple.Vector{tuple.Int: intVector(1, -2), tuple.Float: floatVector(1, -2),
				tuple.DecimalOf(2): decimalVector(t, "0.01", "-0.02")}[argType])
		}
		if got := hex.EncodeToString(in.whole(c.call.bind(t)).Encode(nil)); got != strings.ReplaceAll(c.want, " ", "") {
			t.Errorf("%s: got %s, want %s", c.call, got, c.want)
		}
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func heldBy(build func() plugins.Accumulator) int {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	a := build()
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(a)
	return int(after.HeapAlloc) - int(before.HeapAlloc)
}

func TestEmptyAccumulatorsAndGroupsOfOneRowAreSmall(t *testing.T) {
	const groups = 10_000
	for _, c := range everyCall() {
		if len(c.types) == 0 || c.types[0] != tuple.Int {
			continue
		}
		aggregate := c.bind(t)
		in := randomInput(rand.New(rand.NewPCG(1, 0)), c, groups, groups, 0)
		in.groups = tuple.Sequence(groups)
		empty := allocatedBy(func() {
			for range 100 {
				aggregate.New()
			}
		}) / 100
		each := heldBy(func() plugins.Accumulator { return in.whole(aggregate) }) / groups
		if runtime.KeepAlive(in); empty > 512 || each > 56 {
			t.Errorf("%s: %d bytes when empty, %d a group", c, empty, each)
		}
	}
}

func TestOverwrittenValuesAreFreed(t *testing.T) {
	for _, c := range []call{of("last", tuple.String), of("latest", tuple.ListOf(tuple.String))} {
		aggregate := c.bind(t)
		in := randomInput(rand.New(rand.NewPCG(1, 0)), c, 50_000, 10, 0)
		if held := heldBy(func() plugins.Accumulator { return in.whole(aggregate) }); held > 64<<10 {
			t.Errorf("%s holds %d bytes for 10 groups", c, held)
		}
		whole := in.whole(aggregate)
		for g := range in.groupCount {
			if got, want := outcome(aggregate, whole, in.groupCount, g), reference(c.name, in, g); got != want {
				t.Errorf("%s: got %s, want %s", c, got, want)
			}
		}
	}
}

func countTo(first, n int) *tuple.Vector {
	v := intVector()
	for i := range n {
		v.AppendInt(int64(first + i))
	}
	return v
}

func TestSmallMergesDoNotCopyALargeGroup(t *testing.T) {
	const large = 50_000
	for _, name := range []string{"collect", "count_distinct"} {
		aggregate := of(name, tuple.Int).bind(t)
		total := oneGroup(countTo(0, large)).whole(aggregate)
		spent := allocatedBy(func() {
			for i := range 1000 {
				total.Merge([]uint32{0}, oneGroup(countTo(large+i, 1)).whole(aggregate), []uint32{0})
			}
		})
		if spent > 100*large {
			t.Errorf("%s: 1,000 merges of one value allocated %d bytes", name, spent)
		}
	}
}

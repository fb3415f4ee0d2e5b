package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

var registry = plugins.NewRegistry(All()...)

// call is an aggregate with the types of its arguments.
type call struct {
	name  string
	types []tuple.Type
}

const testQ = 0.9

func of(name string, types ...tuple.Type) call { return call{name, types} }

func (c call) String() string { return fmt.Sprint(c.name, c.types) }

func (c call) bind(t testing.TB) plugins.Aggregate {
	t.Helper()
	if c.name == "latest" {
		return Latest(c.types[0])
	}
	var args []plugins.Argument
	for _, argType := range c.types {
		args = append(args, plugins.Argument{Type: argType})
	}
	if c.name == "quantile" {
		args = append(args, plugins.Argument{Type: tuple.Float, Constant: floatVector(testQ)})
	}
	aggregate, err := registry.Aggregates[c.name].Bind(args)
	if err != nil {
		t.Fatal(err)
	}
	return aggregate
}

func everyCall() []call {
	calls := []call{of("count")}
	for _, t := range []tuple.Type{tuple.Int, tuple.Float, tuple.DecimalOf(2)} {
		calls = append(calls, of("sum", t), of("avg", t), of("quantile", t))
	}
	for _, t := range []tuple.Type{tuple.Int, tuple.Float, tuple.DecimalOf(2), tuple.Bool, tuple.String, tuple.ListOf(tuple.ListOf(tuple.String))} {
		for _, name := range []string{"count", "min", "max", "count_distinct", "approx_distinct", "first", "last", "latest", "collect"} {
			calls = append(calls, of(name, t))
		}
		calls = append(calls, of("min_by", t, tuple.Int), of("max_by", tuple.String, t))
	}
	return calls
}

func intVector(xs ...int64) *tuple.Vector     { return &tuple.Vector{Type: tuple.Int, Ints: xs} }
func floatVector(xs ...float64) *tuple.Vector { return &tuple.Vector{Type: tuple.Float, Floats: xs} }

func decimalVector(t testing.TB, texts ...string) *tuple.Vector {
	t.Helper()
	v := tuple.NewVector(tuple.DecimalOf(2))
	v.Resize(len(texts))
	for i, text := range texts {
		if err := v.ParsePlain(i, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

// input is rows with the group of each.
type input struct {
	groupCount int
	groups     []uint32
	args       []*tuple.Vector
}

func oneGroup(values *tuple.Vector) input {
	return input{1, make([]uint32, values.Len()), []*tuple.Vector{values}}
}

func randomInput(r *rand.Rand, c call, rows, groups int, nilShare float64) input {
	in := input{groupCount: groups}
	for range rows {
		in.groups = append(in.groups, uint32(r.IntN(groups)))
	}
	for _, t := range c.types {
		v := tuple.NewVector(t)
		for range rows {
			appendRandom(r, v, nilShare)
		}
		in.args = append(in.args, v)
	}
	return in
}

// appendRandom draws from few values, so that ties are common. Its floats add up exactly.
func appendRandom(r *rand.Rand, v *tuple.Vector, nilShare float64) {
	switch {
	case r.Float64() < nilShare:
		v.AppendNil()
	case v.Type.IsList():
		start := v.Elems.Len()
		for range r.IntN(3) {
			appendRandom(r, v.Elems, nilShare)
		}
		v.AppendList(start)
	case v.Type == tuple.String:
		v.AppendText([]byte(strings.Repeat(string(rune('a'+r.IntN(3))), 40*r.IntN(4))))
	case v.Type == tuple.Float:
		v.AppendFloat(math.Copysign(float64(r.IntN(8))/4, r.Float64()-0.5))
	case v.Type.IsDecimal():
		v.AppendDecimal(decimal.FromInt([]int64{math.MinInt64, math.MaxInt64, -5, 0, 10, 110}[r.IntN(6)]))
	case v.Type == tuple.Bool:
		v.AppendBool(r.IntN(2) == 0)
	default:
		v.AppendInt([]int64{math.MinInt64, math.MaxInt64, -1, 0, 1, 2, 300}[r.IntN(7)])
	}
}

func (in input) whole(aggregate plugins.Aggregate) plugins.Accumulator {
	a := aggregate.New()
	a.Grow(in.groupCount)
	a.Update(in.groups, in.args)
	return a
}

// inParts accumulates random cuts apart, with groups numbered their own way, and
// merges them in order. At random it reads and stores what it has on the way.
func (in input) inParts(t *testing.T, r *rand.Rand, aggregate plugins.Aggregate) plugins.Accumulator {
	total, part := aggregate.New(), aggregate.New()
	total.Grow(in.groupCount)
	for start, end := 0, 0; start < len(in.groups); start = end {
		end = min(len(in.groups), start+r.IntN(2+len(in.groups)>>r.IntN(4)))
		var numbers, groups []uint32
		for _, number := range r.Perm(in.groupCount) {
			numbers = append(numbers, uint32(number))
		}
		for _, g := range in.groups[start:end] {
			groups = append(groups, numbers[g])
		}
		var args []*tuple.Vector
		for _, arg := range in.args {
			args = append(args, new(arg.Window(start, end)))
		}
		part.Grow(in.groupCount)
		part.Update(groups, args)
		if r.IntN(2) == 0 {
			part = reloaded(t, aggregate, part, in.groupCount)
		}
		total.Merge(tuple.Sequence(in.groupCount), part, numbers)
		part.Reset()
		if r.IntN(3) == 0 {
			total = reloaded(t, aggregate, total, in.groupCount)
		}
		results(aggregate, total, in.groupCount)
	}
	return total
}

// reloaded decodes in two steps, so that the second adds to existing groups.
func reloaded(t testing.TB, aggregate plugins.Aggregate, a plugins.Accumulator, groups int) plugins.Accumulator {
	t.Helper()
	fresh := aggregate.New()
	rest, err := fresh.Decode(append(a.Encode([]byte("<")), '>')[1:], groups/2)
	if err == nil {
		rest, err = fresh.Decode(rest, groups-groups/2)
	}
	if err != nil || string(rest) != ">" {
		t.Fatalf("decoding left %q, %v", rest, err)
	}
	return fresh
}

func results(aggregate plugins.Aggregate, a plugins.Accumulator, groups int) *tuple.Vector {
	out := tuple.NewVector(aggregate.Result)
	a.Result(out, tuple.Sequence(groups)[:groups/2])
	a.Result(out, tuple.Sequence(groups)[groups/2:])
	return out
}

func show(v *tuple.Vector, i int) string { return string(v.FormatJSON(nil, i)) }

// outcome returns a group's result as JSON, or "overflow".
func outcome(aggregate plugins.Aggregate, a plugins.Accumulator, groups, g int) string {
	if overflower, ok := a.(plugins.Overflower); ok {
		if _, found := overflower.Overflowed([]uint32{uint32(g)}); found {
			return "overflow"
		}
	}
	return show(results(aggregate, a, groups), g)
}

package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func (in input) pick(rows []uint32) input {
	picked := input{groupCount: in.groupCount}
	for _, row := range rows {
		picked.groups = append(picked.groups, in.groups[row])
	}
	for _, arg := range in.args {
		v := tuple.NewVector(arg.Type)
		v.AppendRows(arg, rows)
		picked.args = append(picked.args, v)
	}
	return picked
}

// withWithdrawals returns all the rows and withdrawals of some, in any order, and the rows that are left.
func (in input) withWithdrawals(r *rand.Rand) (changes input, left []uint32) {
	rows := slices.Clone(tuple.Sequence(len(in.groups)))
	weights := slices.Repeat([]int64{1}, len(rows))
	for _, row := range tuple.Sequence(len(in.groups)) {
		if r.IntN(3) == 0 {
			left = append(left, row)
		} else {
			rows, weights = append(rows, row), append(weights, -1)
		}
	}
	changes = in.pick(rows)
	changes.args = append(changes.args, intVector(weights...))
	return changes, left
}

func updatingForm(bound plugins.Aggregate) plugins.Aggregate {
	return plugins.Aggregate{Result: bound.Result, New: bound.Updating}
}

func TestWithdrawalsLeaveTheResultOfTheCurrentRows(t *testing.T) {
	for _, c := range everyCall() {
		bound := c.bind(t)
		if reducer := slices.Contains([]string{"first", "last", "latest", "collect"}, c.name); reducer != (bound.Updating == nil) {
			t.Errorf("%s: takes withdrawals: %v", c, bound.Updating != nil)
		}
		if bound.Updating == nil {
			continue
		}
		for seed := range uint64(20) {
			r := rand.New(rand.NewPCG(seed, 0))
			in := randomInput(r, c, r.IntN(120), 4, 0.1)
			changes, left := in.withWithdrawals(r)
			if strings.HasSuffix(c.name, "_by") { // the append-only form lets the earliest win a tie
				slices.SortFunc(left, func(i, j uint32) int { return tuple.Compare(in.args[0], int(i), in.args[0], int(j)) })
			}
			form := updatingForm(bound)
			got, want := changes.inParts(t, r, form), in.pick(left).whole(bound)
			for g := range in.groupCount {
				// Only the updating form makes -0 into 0.
				got, want := outcome(form, got, 4, g), outcome(bound, want, 4, g)
				if got != want && (got != "0" || want != "-0") {
					t.Fatalf("%s, seed %d, group %d: got %s, want %s", c, seed, g, got, want)
				}
			}
		}
	}
}

func TestFloatSumsDoNotDrift(t *testing.T) {
	sum, avg := updatingForm(of("sum", tuple.Float).bind(t)), updatingForm(of("avg", tuple.Float).bind(t))
	in := input{1, []uint32{0, 0, 0}, []*tuple.Vector{floatVector(1e16, 1, 1e16), intVector(1, 1, -1)}}
	if got := outcome(sum, in.whole(sum), 1, 0); got != "1" {
		t.Errorf("got %s, want 1", got)
	}
	in.args = []*tuple.Vector{floatVector(math.MaxFloat64, math.MaxFloat64, 0), intVector(1, 1, 1)}
	if got := outcome(sum, in.whole(sum), 1, 0); got != "overflow" {
		t.Errorf("got %s, want an overflow", got)
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		values, least, spread := tuple.NewVector(tuple.Float), r.IntN(1100)-1100, 1+r.IntN(1000)
		for range 30 {
			values.AppendFloat(math.Ldexp(r.NormFloat64(), least+r.IntN(spread)))
		}
		changes, left := oneGroup(values).withWithdrawals(r)
		exact := new(big.Rat)
		for _, row := range left {
			exact.Add(exact, new(big.Rat).SetFloat64(values.Floats[row]))
		}
		want, _ := exact.Float64()
		if got := results(sum, changes.inParts(t, r, sum), 1).Floats[0]; got != want {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		if len(left) == 0 {
			continue
		}
		want, _ = exact.Quo(exact, big.NewRat(int64(len(left)), 1)).Float64()
		if got := results(avg, changes.inParts(t, r, avg), 1).Floats[0]; got != want {
			t.Fatalf("seed %d: got the mean %v, want %v", seed, got, want)
		}
	}
}

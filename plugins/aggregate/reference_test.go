package aggregate

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

func TestResultsMatchANaiveReferenceHoweverInputIsCut(t *testing.T) {
	for _, c := range everyCall() {
		t.Run(c.String(), func(t *testing.T) {
			aggregate := c.bind(t)
			for seed := range uint64(40) {
				r := rand.New(rand.NewPCG(seed, 0))
				in := randomInput(r, c, r.IntN(2+int(seed)*3), 1+r.IntN(6), []float64{0, 0.3}[seed%2])
				whole, parts := in.whole(aggregate), in.inParts(t, r, aggregate)
				for g := range in.groupCount {
					want := reference(c.name, in, g)
					uncut, cut := outcome(aggregate, whole, in.groupCount, g), outcome(aggregate, parts, in.groupCount, g)
					if cut != uncut || cut != want && (c.name != "avg" || !isNear(cut, want, 1e-15)) {
						t.Fatalf("seed %d, group %d: got %s uncut and %s cut, want %s", seed, g, uncut, cut, want)
					}
				}
			}
		})
	}
}

func isNear(got, want string, tolerance float64) bool {
	x, xErr := strconv.ParseFloat(got, 64)
	y, yErr := strconv.ParseFloat(want, 64)
	return xErr == nil && yErr == nil && max(x-y, y-x) <= tolerance*max(y, -y)
}

func reference(name string, in input, g int) string {
	var rows []int
	for i, group := range in.groups {
		hasNil := slices.ContainsFunc(in.args, func(v *tuple.Vector) bool { return v.IsNil(i) })
		if int(group) == g && (!hasNil || name == "latest") {
			rows = append(rows, i)
		}
	}
	if name == "count" {
		return strconv.Itoa(len(rows))
	}
	x, by := in.args[0], in.args[len(in.args)-1]
	order := func(i, j int) int { return tuple.Compare(by, i, by, j) }
	switch name {
	case "count_distinct", "approx_distinct":
		slices.SortFunc(rows, order)
		return strconv.Itoa(len(slices.CompactFunc(rows, func(i, j int) bool { return order(i, j) == 0 })))
	case "collect":
		var texts []string
		for _, i := range rows {
			texts = append(texts, show(x, i))
		}
		return "[" + strings.Join(texts, ",") + "]"
	case "sum":
		return referenceSum(x, rows)
	}
	if len(rows) == 0 {
		return "null"
	}
	switch name {
	case "min", "min_by":
		return show(x, slices.MinFunc(rows, order))
	case "max", "max_by":
		return show(x, slices.MaxFunc(rows, order))
	case "first":
		return show(x, rows[0])
	case "last", "latest":
		return show(x, rows[len(rows)-1])
	case "avg":
		mean := new(big.Rat).Quo(exactSum(x, rows), big.NewRat(int64(len(rows)), 1))
		if x.Type.IsDecimal() {
			return mean.FloatString(x.Type.Scale() + 6)
		}
		return showRat(mean)
	}
	slices.SortFunc(rows, order)
	return showRat(exactSum(x, rows[(len(rows)*9+9)/10-1:][:1]))
}

func referenceSum(x *tuple.Vector, rows []int) string {
	switch total := exactSum(x, rows); {
	case x.Type == tuple.Float:
		return showRat(total)
	case x.Type.IsDecimal():
		return total.FloatString(x.Type.Scale())
	case total.Num().IsInt64():
		return total.RatString()
	default:
		return "overflow"
	}
}

func exactSum(x *tuple.Vector, rows []int) *big.Rat {
	total := new(big.Rat)
	for _, i := range rows {
		term, _ := new(big.Rat).SetString(show(x, i))
		total.Add(total, term)
	}
	return total
}

func showRat(x *big.Rat) string {
	nearest, _ := x.Float64()
	return show(floatVector(nearest), 0)
}

package updatetest

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
)

// aggregateFractions turns v into a float or a decimal, and gives the text of an aggregate of
// that as s. The floats lose digits in a running total, and the decimals' totals pass 64 bits.
func (j *job) aggregateFractions(r *rand.Rand, name string, in *stream) *stream {
	isFloat, call := r.IntN(2) == 0, pick(r, "sum", "avg", "min", "max")
	spelling, numbers := "decimal(%q)", []string{"92233720368547758.07", "-0.01", "-184467440737095516.16", "0.10"}
	if isFloat {
		spelling, numbers = "%s", []string{"1e16", "0.1", "-1e16", "1.0"}
	}
	choice := "nil"
	exact := map[int64]*big.Rat{}
	for i, number := range numbers {
		choice = fmt.Sprintf("(v ?? 4) %% 5 == %d ? "+spelling+" : %s", i, number, choice)
		x, _ := new(big.Rat).SetString(number)
		if nearest, _ := x.Float64(); isFloat {
			x.SetFloat64(nearest)
		}
		exact[int64(i)] = x
	}
	text := func(rows []row) any {
		var values []*big.Rat
		for _, x := range rows {
			if value := exact[orElse(x[v], 4)%5]; value != nil {
				values = append(values, value)
			}
		}
		switch result := exactly(call, values); {
		case result == nil:
			return nil
		case isFloat:
			nearest, _ := result.Float64()
			return strconv.FormatFloat(nearest, 'f', -1, 64)
		case call == "avg":
			return result.FloatString(8)
		default:
			return result.FloatString(2)
		}
	}
	j.internal = append(j.internal, name+"_fractions")
	j.write(name, "from: "+in.name, "each: {x: '"+choice+"'}", "group_by: [k]",
		fmt.Sprintf("persistent_aggregate: {state: %s_fractions, aggregate: {x: %s(x), v: count()}}", name, call), "map: {k: k, s: string(x), v: v}")
	calls := map[int]aggregateCall{s: {value: text}, v: {value: func(rows []row) any { return int64(len(rows)) }}}
	return derive(name, []int{k}, in, in, func(rows, _ []row) []row { return aggregateRows(rows, []int{k}, calls) })
}

// exactly returns an aggregate's value before any rounding, or nil.
func exactly(call string, values []*big.Rat) *big.Rat {
	total := new(big.Rat)
	for _, value := range values {
		total.Add(total, value)
	}
	switch {
	case call == "sum":
		return total
	case len(values) == 0:
		return nil
	case call == "min":
		return slices.MinFunc(values, (*big.Rat).Cmp)
	case call == "max":
		return slices.MaxFunc(values, (*big.Rat).Cmp)
	}
	return total.Quo(total, big.NewRat(int64(len(values)), 1))
}

package aggregate

import (
	"fmt"
	"math"
	"strconv"

	"tridentctl/topology/flink/internal/sql"
)

// Flink withdraws a float from a sum by subtracting it, so rounding errors stay behind. Instead, the bits of
// each value are cut into whole numbers, whose sums are exact, and only their total is rounded.
const (
	partBits  = 32
	floatBits = 128 // on either side of the point
)

func powerOfTwo(exponent int) string {
	return strconv.FormatFloat(math.Ldexp(1, exponent), 'E', -1, 64)
}

// splittable fails on a float that has bits outside the parts.
func splittable(x string) string {
	scaled := x + " * " + powerOfTwo(floatBits)
	return sql.Guarded(fmt.Sprintf("ABS(%s) >= %s OR %s <> FLOOR(%[3]s)", x, powerOfTwo(floatBits), scaled),
		"a float in a sum on an updating stream must be 0, or from 1e-22 to 1e38 in size", "DOUBLE", x)
}

func sumOfParts(x string) (total string) {
	above := func(bit int) string { return fmt.Sprintf("FLOOR(ABS(%s) * %s)", x, powerOfTwo(-bit)) }
	for bit := floatBits - partBits; bit >= -floatBits; bit -= partBits {
		part := sql.Cast(fmt.Sprintf("SIGN(%s) * (%s - %s * %s)", x, above(bit), above(bit+partBits), powerOfTwo(partBits)), "BIGINT")
		sum := sql.Cast("SUM("+sql.Wide(part)+")", "DOUBLE") + " * " + powerOfTwo(bit)
		if total != "" {
			sum = "(" + total + " + " + sum + ")"
		}
		total = sum
	}
	return total
}

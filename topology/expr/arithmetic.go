package expr

import (
	"errors"
	"math"
	"math/bits"

	"tridentctl/plugins/tuple"
)

var (
	errOverflow  = errors.New("integer overflow")
	errZero      = errors.New("division by zero")
	errNotFinite = errors.New("the result is not a finite number")
)

func arithmeticOverloads() []overload {
	const i, f, d = tuple.Int, tuple.Float, duration
	all := []overload{
		define("+", addInts, i, i, i), define("+", addFloats, f, f, f), define("+", addInts, d, d, d),
		define("-", subtractInts, i, i, i), define("-", subtractFloats, f, f, f), define("-", subtractInts, d, d, d),
		define("*", multiplyInts, i, i, i), define("*", multiplyFloats, f, f, f),
		define("*", multiplyInts, d, d, i), define("*", multiplyInts, d, i, d),
		define("/", divideFloats, f, f, f), define("/", divideDurations, f, d, d),
		define("%", remainder, i, i, i), define("**", power, f, f, f),
		define("+", sameValues, i, i), define("+", sameValues, f, f),
		define("-", negateInts, i, i), define("-", negateInts, d, d),
		define("-", mapFloats(func(x float64) float64 { return 0 - x }), f, f),
		define("abs", absInts, i, i), define("abs", mapFloats(math.Abs), f, f), define("abs", absInts, d, d),
		define("log2", mapFloats(math.Log2), f, f),
		define("..", intRange, tuple.ListOf(i), i, i),
		define("!", not, tuple.Bool, tuple.Bool),
	}
	for name, round := range map[string]func(float64) float64{"floor": math.Floor, "ceil": math.Ceil, "round": math.Round} {
		all = append(all, define(name, sameValues, i, i), define(name, mapFloats(round), f, f))
	}
	return all
}

func sameValues(c *call) {
	copy(c.out.Ints, c.args[0].Ints)
	copy(c.out.Floats, c.args[0].Floats)
}

func not(c *call) {
	for i, x := range c.args[0].Ints {
		c.out.Ints[i] = x ^ 1
	}
}

func (c *call) ints() (a, b, out []int64) {
	a = c.args[0].Ints
	return a, c.args[1].Ints[:len(a)], c.out.Ints[:len(a)]
}

func (c *call) floats() (a, b []float64) {
	a = c.args[0].Floats
	return a, c.args[1].Floats[:len(a)]
}

// shiftInts adds a constant, for which overflow is a range check.
func shiftInts(c *call, by int64) {
	least, most := math.MinInt64-min(by, 0), math.MaxInt64-max(by, 0)
	a, _, out := c.ints()
	for i, x := range a {
		out[i] = x + by
		if x < least || x > most {
			c.fail(i, errOverflow)
		}
	}
}

func addInts(c *call) {
	if right := c.node.args[1]; right.constant() {
		shiftInts(c, right.value.Ints[0])
		return
	}
	a, b, out := c.ints()
	for i, x := range a {
		out[i] = x + b[i]
		if (x^out[i])&(b[i]^out[i]) < 0 {
			c.fail(i, errOverflow)
		}
	}
}

func subtractInts(c *call) {
	if right := c.node.args[1]; right.constant() && right.value.Ints[0] != math.MinInt64 {
		shiftInts(c, -right.value.Ints[0])
		return
	}
	a, b, out := c.ints()
	for i, x := range a {
		out[i] = x - b[i]
		if (x^b[i])&(x^out[i]) < 0 {
			c.fail(i, errOverflow)
		}
	}
}

func multiplyInts(c *call) {
	a, b, out := c.ints()
	if right := c.node.args[1]; right.constant() && right.value.Ints[0] > 0 {
		by := right.value.Ints[0]
		least, most := math.MinInt64/by, math.MaxInt64/by
		for i, x := range a {
			out[i] = x * by
			if x < least || x > most {
				c.fail(i, errOverflow)
			}
		}
		return
	}
	for i, x := range a {
		y := b[i]
		high, low := bits.Mul64(uint64(x), uint64(y))
		out[i] = int64(low)
		if int64(high)-(x>>63)&y-(y>>63)&x != out[i]>>63 {
			c.fail(i, errOverflow)
		}
	}
}

func remainder(c *call) {
	a, b, out := c.ints()
	for i, x := range a {
		if b[i] == 0 {
			c.fail(i, errZero)
		} else {
			out[i] = x % b[i]
		}
	}
}

func negateInts(c *call) {
	for i, x := range c.args[0].Ints {
		c.out.Ints[i] = -x
		if x == math.MinInt64 {
			c.fail(i, errOverflow)
		}
	}
}

func absInts(c *call) {
	for i, x := range c.args[0].Ints {
		c.out.Ints[i] = max(x, -x)
		if x == math.MinInt64 {
			c.fail(i, errOverflow)
		}
	}
}

// setFloat refuses infinities and NaN, and turns -0 into 0 so that equal values group together.
func (c *call) setFloat(i int, x float64) {
	c.out.Floats[i] = x + 0
	if x-x != 0 {
		c.fail(i, errNotFinite)
	}
}

func addFloats(c *call) {
	a, b := c.floats()
	for i, x := range a {
		c.setFloat(i, x+b[i])
	}
}

func subtractFloats(c *call) {
	a, b := c.floats()
	for i, x := range a {
		c.setFloat(i, x-b[i])
	}
}

func multiplyFloats(c *call) {
	a, b := c.floats()
	for i, x := range a {
		c.setFloat(i, x*b[i])
	}
}

func divideFloats(c *call) {
	a, b := c.floats()
	for i, x := range a {
		if b[i] == 0 {
			c.fail(i, errZero)
		} else {
			c.setFloat(i, x/b[i])
		}
	}
}

func divideDurations(c *call) {
	for i, x := range c.args[0].Ints {
		if y := c.args[1].Ints[i]; y == 0 {
			c.fail(i, errZero)
		} else {
			c.setFloat(i, float64(x)/float64(y))
		}
	}
}

func power(c *call) {
	a, b := c.floats()
	for i := range c.rows {
		c.setFloat(i, math.Pow(a[i], b[i]))
	}
}

func mapFloats(f func(float64) float64) func(*call) {
	return func(c *call) {
		for i, x := range c.args[0].Floats {
			c.setFloat(i, f(x))
		}
	}
}

package expr

import (
	"bytes"
	"errors"
	"strconv"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

var errDecimalOverflow = errors.New("the result needs more than the 38 digits that a decimal holds")

func decimalOverloads() []overload {
	const i, f = tuple.Int, tuple.Float
	d := anyDecimal
	all := []overload{
		prepared("+", prepareSum(false), d, d, d), prepared("-", prepareSum(true), d, d, d),
		prepared("*", prepareProduct, d, d, d), prepared("/", prepareQuotient, d, d, d),
		prepared("+", mapDecimals(func(x decimal.Unscaled) decimal.Unscaled { return x }), d, d),
		prepared("-", mapDecimals(decimal.Unscaled.Neg), d, d), prepared("abs", mapDecimals(decimal.Unscaled.Abs), d, d),
		prepared("floor", prepareRounding(decimal.Floor), d, d), prepared("ceil", prepareRounding(decimal.Ceiling), d, d),
		define("round", roundInts, i, i, i), define("round", roundFloats, f, f, i),
		prepared("round", prepareRounding(decimal.HalfAwayFromZero), d, d, i).withOptional(1),
		define("int", decimalToInt, i, d), define("float", decimalToFloat, f, d),
	}
	for _, from := range (types{i, f, d, tuple.String, tuple.JSON}) {
		all = append(all, prepared("decimal", prepareDecimal, d, from, i).withOptional(1))
	}
	return all
}

// decimals returns the two arguments' values, and their scales.
func (c *call) decimals() (a, b []decimal.Unscaled, aScale, bScale int) {
	a = c.args[0].Decimals
	return a, c.args[1].Decimals[:len(a)], c.args[0].Type.Scale(), c.args[1].Type.Scale()
}

func (c *call) setDecimal(i int, x decimal.Unscaled, inRange bool) {
	c.out.Decimals[i] = x
	if !inRange {
		c.fail(i, errDecimalOverflow)
	}
}

func prepareSum(subtracts bool) func(*checker, *node) func(*call) {
	return func(_ *checker, n *node) func(*call) {
		n.typ = tuple.DecimalOf(max(n.args[0].typ.Scale(), n.args[1].typ.Scale()))
		return func(c *call) {
			a, b, aScale, bScale := c.decimals()
			for i, y := range b {
				if subtracts {
					y = y.Neg()
				}
				sum, inRange := decimal.AddScaled(a[i], aScale, y, bScale)
				c.setDecimal(i, sum, inRange)
			}
		}
	}
}

func prepareProduct(ch *checker, n *node) func(*call) {
	if !ch.setScale(n, n.args[0].typ.Scale()+n.args[1].typ.Scale()) {
		return nil
	}
	return func(c *call) {
		a, b, _, _ := c.decimals()
		for i, x := range a {
			product, inRange := x.Mul(b[i])
			c.setDecimal(i, product, inRange)
		}
	}
}

func prepareQuotient(ch *checker, n *node) func(*call) {
	if !ch.setScale(n, n.args[0].typ.Scale()+decimal.QuotientPlaces) {
		return nil
	}
	return func(c *call) {
		a, b, _, bScale := c.decimals()
		for i := range c.rows {
			if b[i].Sign() == 0 {
				c.fail(i, errZero)
				continue
			}
			quotient, inRange := a[i].Div(b[i], bScale+decimal.QuotientPlaces)
			c.setDecimal(i, quotient, inRange)
		}
	}
}

func mapDecimals(f func(decimal.Unscaled) decimal.Unscaled) func(*checker, *node) func(*call) {
	return func(_ *checker, n *node) func(*call) {
		n.typ = n.args[0].typ
		return func(c *call) {
			for i, x := range c.args[0].Decimals {
				c.out.Decimals[i] = f(x)
			}
		}
	}
}

func (want outcomes) compareDecimals(c *call) {
	a, b, aScale, bScale := c.decimals()
	if c.node.args[1].value != nil && len(b) > 0 && bScale <= aScale {
		if y, inRange := b[0].Rescale(aScale-bScale, decimal.HalfAwayFromZero); inRange {
			for i, x := range a {
				c.out.Ints[i] = want[1+x.Compare(y)]
			}
			return
		}
	}
	for i, x := range a {
		c.out.Ints[i] = want[1+decimal.CompareScaled(x, aScale, b[i], bScale)]
	}
}

// prepareRounding rounds to the places in the second argument, or to none. Negative places
// round to tens, hundreds and so on.
func prepareRounding(rounding decimal.Rounding) func(*checker, *node) func(*call) {
	return func(ch *checker, n *node) func(*call) {
		places, ok := 0, true
		if len(n.args) > 1 {
			places, ok = ch.places(n, -decimal.MaxDigits)
		}
		if !ok {
			return nil
		}
		n.typ = tuple.DecimalOf(max(places, 0))
		scale := n.args[0].typ.Scale()
		return func(c *call) {
			for i, x := range c.args[0].Decimals {
				rounded, inRange := roundTo(x, scale, places, rounding)
				c.setDecimal(i, rounded, inRange)
			}
		}
	}
}

// roundTo returns x with the scale max(places, 0), and whether that is in range.
func roundTo(x decimal.Unscaled, scale, places int, rounding decimal.Rounding) (decimal.Unscaled, bool) {
	rounded, inRange := x.Rescale(places-scale, rounding)
	if places >= 0 {
		return rounded, inRange
	}
	return rounded.Rescale(-places, rounding)
}

// floatPlaces is more places, on either side of the point, than any float has.
const floatPlaces = 400

func (c *call) placesAt(i int) int {
	return int(max(-floatPlaces, min(c.args[1].Ints[i], floatPlaces)))
}

func roundInts(c *call) {
	for i := range c.rows {
		rounded, _ := roundTo(decimal.FromInt(c.args[0].Ints[i]), 0, min(c.placesAt(i), 0), decimal.HalfAwayFromZero) // an int has at most 19 digits
		c.setWhole(i, rounded)
	}
}

func (c *call) setWhole(i int, x decimal.Unscaled) {
	whole, fits := x.Int()
	c.out.Ints[i] = whole
	if !fits {
		c.fail(i, errOverflow)
	}
}

// roundFloats rounds the digits with which a float is written, as decimal(x, places) does.
func roundFloats(c *call) {
	for i := range c.rows {
		x, places := c.args[0].Floats[i], c.placesAt(i)
		rounded, err := decimal.FromFloat(x, places)
		switch {
		case err != nil: // so many places are more than the float has
			c.setFloat(i, x)
		case 0 <= places && places <= decimal.MaxDigits:
			c.setFloat(i, rounded.Float(places))
		default:
			c.scratch = strconv.AppendInt(append(rounded.Format(c.scratch[:0], 0), 'e'), int64(-places), 10)
			x, _ = strconv.ParseFloat(string(c.scratch), 64) // infinite if out of range
			c.setFloat(i, x)
		}
	}
}

func decimalToInt(c *call) {
	scale := c.args[0].Type.Scale()
	for i, x := range c.args[0].Decimals {
		whole, _ := x.Rescale(-scale, decimal.TowardsZero) // losing places cannot overflow
		c.setWhole(i, whole)
	}
}

func decimalToFloat(c *call) {
	scale := c.args[0].Type.Scale()
	for i := range c.rows {
		c.out.Floats[i] = c.args[0].Decimals[i].Float(scale)
	}
}

// prepareDecimal checks decimal(x, places), or decimal(x) for an x that has a scale of its own.
func prepareDecimal(ch *checker, n *node) func(*call) {
	if n.args[0].constant() {
		if exact := ch.exactly(n.args[0]); exact != nil {
			n.args[0] = exact
		}
	}
	x := n.args[0]
	scale, ok := x.typ.Scale(), true
	switch {
	case len(n.args) > 1:
		scale, ok = ch.places(n, 0)
	case x.typ == tuple.String && x.constant():
		scale, _ = decimal.ScaleOf(bytes.TrimSpace(x.value.Text(0))) // converting reports a mistake
	case x.typ != tuple.Int && !x.typ.IsDecimal():
		ch.errorf(n.at, "decimal needs the number of places to keep of %s", describe(x.typ)).
			Hint = "write decimal(" + shorten(x.String()) + ", 2)"
		return nil
	}
	if !ok || !ch.setScale(n, scale) {
		return nil
	}
	return toDecimals
}

// toDecimals converts a number or its text, rounding half away from zero.
func toDecimals(c *call) {
	src, scale := c.args[0], c.out.Type.Scale()
	for i := range c.rows {
		var err error
		if c.out.Decimals[i], err = toDecimal(src, i, scale); err != nil {
			c.fail(i, err)
		}
	}
}

func toDecimal(src *tuple.Vector, i, scale int) (decimal.Unscaled, error) {
	var x decimal.Unscaled
	switch src.Type.Layout() {
	case tuple.FloatLayout:
		return decimal.FromFloat(src.Floats[i], scale)
	case tuple.TextLayout:
		return decimal.ParseRounded(bytes.TrimSpace(plainText(src, i)), scale)
	case tuple.IntLayout:
		x = decimal.FromInt(src.Ints[i])
	default:
		x = src.Decimals[i]
	}
	x, inRange := x.Rescale(scale-src.Type.Scale(), decimal.HalfAwayFromZero)
	if !inRange {
		return x, decimal.ErrRange
	}
	return x, nil
}

package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

var (
	errNotInt    = errors.New("not a whole number that fits 64 bits")
	errNotNumber = errors.New("not a number")
	errInexact   = errors.New("a float would lose digits of this number; convert it with int() or float()")
	errNotBool   = errors.New("not true or false")
	errNotList   = errors.New("not a list")

	isoTime, _ = timefmt.New("", "")
)

func convertible(from, to tuple.Type) bool {
	if from.IsList() && to.IsList() {
		return convertible(from.Elem(), to.Elem()) || to == tuple.List
	}
	if to.IsDecimal() && (from == tuple.Int || from.IsDecimal()) {
		return from.Scale() <= to.Scale()
	}
	return from == to || from == tuple.Nil || from == tuple.Int && to == tuple.Float || from == tuple.JSON && to != duration
}

// commonType returns the type that can hold both a and b. Json beside a number
// stays json, since it may hold a fraction or a 64-bit id.
func commonType(a, b tuple.Type) (tuple.Type, bool) {
	if b == tuple.JSON || a == tuple.Nil || a == tuple.Int && b == tuple.Float {
		a, b = b, a
	}
	switch {
	case a == b || b == tuple.Nil || a == tuple.Float && b == tuple.Int:
		return a, true
	case a.IsDecimal() && (b.IsDecimal() || b == tuple.Int), b.IsDecimal() && a == tuple.Int:
		return tuple.DecimalOf(max(a.Scale(), b.Scale())), true
	case a.IsList() && b.IsList():
		if a == tuple.List || b == tuple.List {
			return tuple.List, true
		}
		elem, ok := commonType(a.Elem(), b.Elem())
		return tuple.ListOf(elem), ok
	case a == tuple.JSON && (b == tuple.Int || b == tuple.Float):
		return a, true
	case a == tuple.JSON && b.IsList():
		return tuple.List, true
	default:
		return b, a == tuple.JSON && b != duration
	}
}

func conversion(n *node, to tuple.Type) *node {
	if n.typ == to {
		return n
	}
	return &node{form: formConversion, typ: to, args: []*node{n}, at: n.at, apply: convertRows}
}

func convertRows(c *call) {
	src := c.args[0]
	if src.Type == tuple.Int && c.out.Type == tuple.Float {
		for i, x := range src.Ints {
			c.out.Floats[i] = float64(x)
		}
		return
	}
	if src.Type == tuple.Int && c.out.Type == tuple.DecimalOf(0) {
		for i, x := range src.Ints {
			c.out.Decimals[i] = decimal.FromInt(x)
		}
		return
	}
	for i := range c.rows {
		if len(c.out.Spans) == 0 || c.fits(i, 0) {
			if err := convertValue(c.out, i, src, i); err != nil {
				c.fail(i, err)
			}
		}
	}
}

// convertValue sets row i of dst to row j of src.
func convertValue(dst *tuple.Vector, i int, src *tuple.Vector, j int) (err error) {
	switch {
	case src.Type == tuple.Nil || src.IsNil(j):
		dst.SetNil(i)
	case src.Type == dst.Type:
		dst.SetFrom(i, src, j)
	case src.Type == tuple.JSON:
		return setFromJSON(dst, i, src.Text(j))
	case dst.Type == tuple.JSON:
		start := len(dst.Bytes)
		dst.Bytes = src.FormatJSON(dst.Bytes, j)
		dst.Spans[i] = span(start, len(dst.Bytes))
	case dst.Type == tuple.Float:
		dst.Floats[i] = float64(src.Ints[j])
	case dst.Type.IsDecimal():
		dst.Decimals[i], err = toDecimal(src, j, dst.Type.Scale())
	case dst.Type == tuple.Time:
		dst.Ints[i], err = isoTime.Parse(src.Text(j))
	default:
		start := dst.Elems.Len()
		for k := src.Spans[j].Start; k < src.Spans[j].End && err == nil; k++ {
			err = convertValue(dst.Elems, addRow(dst.Elems), src.Elems, int(k))
		}
		dst.Spans[i] = span(start, dst.Elems.Len())
	}
	return err
}

func addRow(v *tuple.Vector) int {
	i := v.Len()
	v.Resize(i + 1)
	if len(v.Spans) > 0 {
		v.Spans[i] = tuple.Span{}
	}
	return i
}

// setFromJSON follows the rules by which a spout reads a typed field.
func setFromJSON(dst *tuple.Vector, i int, value []byte) (err error) {
	switch {
	case jsontext.Kind(value) == 'n':
		dst.SetNil(i)
	case dst.Type == tuple.JSON:
		dst.SetText(i, value)
	case !dst.Type.IsList():
		return setFromText(dst, i, jsontext.Unquote(value))
	case jsontext.Kind(value) != '[':
		return errNotList
	default:
		start := dst.Elems.Len()
		for from, to := range jsontext.Items(value).All {
			if err := setFromJSON(dst.Elems, addRow(dst.Elems), value[from:to]); err != nil {
				return err
			}
		}
		dst.Spans[i] = span(start, dst.Elems.Len())
	}
	return nil
}

func setFromText(dst *tuple.Vector, i int, text []byte) (err error) {
	switch dst.Type {
	case tuple.String:
		dst.SetText(i, text)
	case tuple.Int:
		dst.Ints[i], err = parseInt(text, false)
	case tuple.Float:
		dst.Floats[i], err = parseFloat(text)
		if math.Abs(dst.Floats[i]) >= 1<<53 && !bytes.ContainsAny(text, ".eE") {
			err = errInexact
		}
	case tuple.Bool:
		dst.Ints[i] = bit(string(text) == "true")
		if dst.Ints[i] == 0 && string(text) != "false" {
			err = errNotBool
		}
	case tuple.Time:
		dst.Ints[i], err = isoTime.Parse(text)
	case tuple.Nil, duration:
		err = fmt.Errorf("not %s", describe(dst.Type))
	default:
		err = dst.ParsePlain(i, bytes.TrimSpace(text))
	}
	return err
}

func parseFloat(text []byte) (float64, error) {
	x, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	if err != nil || x-x != 0 {
		return 0, errNotNumber
	}
	return x, nil
}

// parseInt reads 42 and 42.0, and 42.5 only if it may truncate.
func parseInt(text []byte, truncate bool) (int64, error) {
	whole, fraction, _ := bytes.Cut(bytes.TrimSpace(text), []byte("."))
	if len(bytes.TrimLeft(fraction, "0")) == 0 {
		if x, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
			return x, nil
		}
	}
	x, err := parseFloat(text)
	if err != nil || math.Abs(x) >= 1<<53 || !truncate && x != math.Trunc(x) {
		return 0, errNotInt
	}
	return int64(x), nil
}

func conversionOverloads() []overload {
	const i, f, s = tuple.Int, tuple.Float, tuple.String
	return []overload{
		define("int", sameValues, i, i), define("int", floatToInt, i, f), define("int", sameValues, i, tuple.Bool),
		define("int", textToInt, i, s), define("int", textToInt, i, tuple.JSON),
		define("float", sameValues, f, f), define("float", textToFloat, f, s), define("float", textToFloat, f, tuple.JSON),
		define("bytes", textToBytes, tuple.Bytes, s),
	}
}

func textToBytes(c *call) {
	for i := range c.rows {
		c.copyRow(i, c.args[0], i)
	}
}

func floatToInt(c *call) {
	for i, x := range c.args[0].Floats {
		c.out.Ints[i] = int64(x)
		if x >= 1<<63 || x < -1<<63 {
			c.fail(i, errOverflow)
		}
	}
}

// plainText returns a string, or a json value without its quotes.
func plainText(v *tuple.Vector, i int) []byte {
	if v.Type == tuple.JSON {
		return jsontext.Unquote(v.Text(i))
	}
	return v.Text(i)
}

func textToInt(c *call) {
	for i := range c.rows {
		x, err := parseInt(plainText(c.args[0], i), c.args[0].Type == tuple.JSON)
		c.setInt(i, x, err)
	}
}

func textToFloat(c *call) {
	for i := range c.rows {
		var err error
		if c.out.Floats[i], err = parseFloat(plainText(c.args[0], i)); err != nil {
			c.fail(i, err)
		}
	}
}

func appendPlain(dst []byte, v *tuple.Vector, i int) []byte {
	switch v.Type {
	case tuple.JSON:
		return append(dst, plainText(v, i)...)
	case duration:
		return append(dst, time.Duration(v.Ints[i]).String()...)
	default:
		return v.FormatPlain(dst, i)
	}
}

func toString(c *call) {
	for i := range c.rows {
		c.setText(i, appendPlain(c.out.Bytes, c.args[0], i))
	}
}

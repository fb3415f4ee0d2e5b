package expr

import (
	"errors"
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

// What each built-in with a closure makes of its body's results.

var errTooManyElements = errors.New("the closure would run on more than 4 million elements for this tuple")

// fromHits gives each list a result from how many of its elements passed the condition.
//
//go:noinline
func fromHits(result func(hits, of int) int64) func(*call, *elements) {
	return func(c *call, each *elements) {
		for i, rows := range each.ranges {
			hits := 0
			for k := rows.Start; k < rows.End; k++ {
				hits += int(bit(each.results.IsTrue(int(k))))
			}
			c.out.Ints[i] = result(hits, rows.Len())
		}
	}
}

func filterElements(c *call, each *elements) {
	c.picks = c.picks[:0]
	for i, rows := range each.ranges {
		start := len(c.picks)
		for k := rows.Start; k < rows.End; k++ {
			if each.results.IsTrue(int(k)) {
				c.picks = append(c.picks, k)
			}
		}
		c.out.Spans[i] = span(start, len(c.picks))
	}
	c.out.Elems.View(each.values, c.picks)
}

func mapElements(c *call, each *elements) {
	c.out.BorrowElems(each.results)
	copy(c.out.Spans, each.ranges)
	total := 0
	for i := range c.rows {
		if total > maxVectorBytes {
			c.exceed(i, errVectorTooLarge)
			continue
		}
		size := valueBytes(c.out, i)
		total += size
		if size > maxValueBytes {
			c.fail(i, errValueTooLarge)
		}
	}
}

// hit returns the index of the first or last element of list i that passed, or its length.
func (e *elements) hit(i int, last bool) int64 {
	rows := e.ranges[i]
	for k := range rows.Len() {
		if last {
			k = rows.Len() - 1 - k
		}
		if e.results.IsTrue(int(rows.Start) + k) {
			return int64(k)
		}
	}
	return int64(rows.Len())
}

func findElement(last bool) func(*call, *elements) {
	return func(c *call, each *elements) {
		c.pickElements(each.lists, func(i int) int64 { return each.hit(i, last) })
	}
}

//go:noinline
func findIndex(last bool) func(*call, *elements) {
	return func(c *call, each *elements) {
		for i, rows := range each.ranges {
			c.out.Ints[i] = each.hit(i, last)
			if c.out.Ints[i] == int64(rows.Len()) {
				c.out.SetNil(i)
			}
		}
	}
}

func sumElements(c *call, each *elements) {
	clear(c.out.Ints)
	clear(c.out.Floats)
	clear(c.out.Decimals)
	for k, row := range each.picks {
		switch i := int(row); {
		case each.results.IsNil(k):
		case c.out.Type.IsDecimal():
			sum, inRange := c.out.Decimals[i].Add(each.results.Decimals[k])
			c.setDecimal(i, sum, inRange)
		case c.out.Type == tuple.Float:
			c.setFloat(i, c.out.Floats[i]+each.results.Floats[k])
		default:
			x, y := c.out.Ints[i], each.results.Ints[k]
			c.out.Ints[i] = x + y
			if (x+y > x) != (y > 0) {
				c.fail(i, errOverflow)
			}
		}
	}
}

func sortElements(c *call, each *elements) {
	descending := len(c.node.args) > 2 && c.node.args[2].text() == "desc"
	c.picks = append(c.picks[:0], tuple.Sequence(each.n)...)
	for i, rows := range each.ranges {
		c.out.Spans[i] = rows
		slices.SortStableFunc(c.picks[rows.Start:rows.End], func(a, b uint32) int {
			if descending {
				a, b = b, a
			}
			keys := each.results
			if keys.Type != tuple.JSON || keys.IsNil(int(a)) || keys.IsNil(int(b)) {
				return tuple.Compare(keys, int(a), keys, int(b))
			}
			order, ok := jsontext.Order(keys.Text(int(a)), keys.Text(int(b)))
			if !ok {
				c.fail(i, errNoOrder)
			}
			return order
		})
	}
	c.out.Elems.View(each.values, c.picks)
}

// groupElements makes an object of lists, with keys in order of first appearance.
func groupElements(c *call, each *elements) {
	for i := range c.rows {
		var keys []string
		groups := map[string][]byte{}
		size := 0
		for k := int(each.ranges[i].Start); k < int(each.ranges[i].End) && size <= maxValueBytes; k++ {
			key := "null"
			if !each.results.IsNil(k) {
				key = string(appendPlain(nil, each.results, k))
			}
			group, seen := groups[key]
			if !seen {
				keys, size = append(keys, key), size+len(key)
			}
			groups[key] = each.values.FormatJSON(append(group, ','), k)
			size += len(groups[key]) - len(group)
		}
		out := c.out.Bytes
		out = append(out, '{')
		for k, key := range keys {
			if k > 0 {
				out = append(out, ',')
			}
			out = append(tuple.QuoteJSON(out, []byte(key)), ":["...)
			out = append(append(out, groups[key][1:]...), ']')
		}
		c.setText(i, append(out, '}'))
	}
}

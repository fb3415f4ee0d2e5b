package expr

import (
	"errors"
	"math"
	"slices"

	"tridentctl/plugins/tuple"
)

// The VM would order decimals as text, so these built-ins on lists of them have kernels.

func decimalListOverloads(name string, list tuple.Type) []overload {
	switch name {
	case "min":
		return []overload{define(name, extremeElement(-1), list.Elem(), list)}
	case "max":
		return []overload{define(name, extremeElement(1), list.Elem(), list)}
	default:
		return []overload{define(name, sortList, list, list, tuple.String).withOptional(1)}
	}
}

func extremeElement(sign int) func(*call) {
	return func(c *call) {
		lists := c.args[0]
		c.pickElements(lists, func(i int) int64 {
			start, best := int(lists.Spans[i].Start), int64(math.MaxInt64)
			for k := range lists.Spans[i].Len() {
				if !lists.Elems.IsNil(start+k) && (best == math.MaxInt64 || tuple.Compare(lists.Elems, start+k, lists.Elems, start+int(best)) == sign) {
					best = int64(k)
				}
			}
			return best
		})
	}
}

var errSortOrder = errors.New(`the order must be "asc" or "desc"`)

func sortList(c *call) {
	lists := c.args[0]
	for i := range c.rows {
		sign := 1
		if len(c.args) > 1 {
			sign = map[string]int{"asc": 1, "desc": -1}[string(c.args[1].Text(i))]
		}
		if sign == 0 {
			c.fail(i, errSortOrder)
		} else if c.fitsArguments(i) {
			elems, start := lists.Elems.Window(int(lists.Spans[i].Start), int(lists.Spans[i].End)), c.out.Elems.Len()
			c.picks = append(c.picks[:0], tuple.Sequence(elems.Len())...)
			slices.SortFunc(c.picks, func(a, b uint32) int { return sign * tuple.Compare(&elems, int(a), &elems, int(b)) })
			c.out.Elems.AppendRows(&elems, c.picks)
			c.endList(i, start)
		}
	}
}

// Package aggregate holds the built-in aggregates. Their stored bytes are part
// of the state folder's format, and are laid out in docs/internals/store-format.md.
package aggregate

import (
	"errors"
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// All returns every built-in aggregate.
func All() []plugins.Plugin {
	return []plugins.Plugin{
		countType, sumType, minType, maxType, avgType,
		countDistinctType, approxDistinctType, quantileType, minByType, maxByType,
		firstType, lastType, collectType,
	}
}

// A parameter checks the type of one argument. Its error continues a sentence
// that starts with the aggregate's usage.
type parameter func(tuple.Type) error

func anyValue(t tuple.Type) error {
	if t == tuple.Nil {
		return errors.New("ignores nil, and this argument is always nil")
	}
	return nil
}

func number(t tuple.Type) error {
	switch {
	case t.IsNumber():
		return nil
	case t.IsText() && t != tuple.Bytes:
		return fmt.Errorf("needs an int or a float, not %s; convert it with int(…) or float(…)", t)
	default:
		return fmt.Errorf("needs an int or a float, not %s", t)
	}
}

func ordered(t tuple.Type) error {
	if !t.IsOrdered() {
		return fmt.Errorf("cannot order values of type %s; convert them with int(…), float(…) or string(…)", t)
	}
	return anyValue(t)
}

// checked returns t with a Bind that first checks the arguments' number and types.
func checked(t plugins.AggregateType, parameters ...parameter) plugins.AggregateType {
	bind := t.Bind
	t.Bind = func(args []plugins.Argument) (plugins.Aggregate, error) {
		if len(args) != len(parameters) {
			wanted := [...]string{"no argument", "one argument", "two arguments"}[len(parameters)]
			return plugins.Aggregate{}, fmt.Errorf("%s takes %s, not %d", t.Usage, wanted, len(args))
		}
		for i, check := range parameters {
			if err := check(args[i].Type); err != nil {
				return plugins.Aggregate{}, fmt.Errorf("%s %w", t.Usage, err)
			}
		}
		return bind(args)
	}
	return t
}

// grow extends s with zeros to at least n elements, doubling its capacity.
func grow[T any](s []T, n int) []T {
	had := len(s)
	switch {
	case n <= had:
		return s
	case n > cap(s):
		return bigarray.Grow(s, n-had)[:n]
	default:
		s = s[:n]
		clear(s[had:])
		return s
	}
}

// addRows adds n rows to out for the caller to set, and returns the first one's number.
func addRows(out *tuple.Vector, n int) int {
	had := out.Len()
	out.Resize(had + n)
	return had
}

package main

import (
	"errors"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var spreadAggregate = plugins.AggregateType{
	Name: "spread", Usage: "spread(x)", Doc: "The greatest x less the least.",
	Bind: func(args []plugins.Argument) (plugins.Aggregate, error) {
		if len(args) != 1 || args[0].Type != tuple.Int {
			return plugins.Aggregate{}, errors.New("spread takes one int")
		}
		return plugins.Fold[bounds]{Result: tuple.Int, Add: bounds.add, Merge: bounds.merge, Finish: bounds.finish}.Aggregate()
	},
}

type bounds struct {
	Seen      bool
	Low, High int64
}

func (b bounds) add(args []*tuple.Vector, row int) bounds {
	return b.merge(bounds{true, args[0].Ints[row], args[0].Ints[row]})
}

func (b bounds) merge(later bounds) bounds {
	switch {
	case !b.Seen:
		return later
	case !later.Seen:
		return b
	}
	return bounds{true, min(b.Low, later.Low), max(b.High, later.High)}
}

func (b bounds) finish(out *tuple.Vector) {
	if b.Seen {
		out.AppendInt(b.High - b.Low)
	} else {
		out.AppendNil()
	}
}

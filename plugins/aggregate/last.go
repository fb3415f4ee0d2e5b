package aggregate

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var lastType = checked(plugins.AggregateType{
	Name:  "last",
	Usage: "last(x)",
	Doc:   "The latest x that is not nil, in a partition's input order.",
	Bind:  greatest.bindReducer,
}, anyValue)

func always(*tuple.Vector, int, *tuple.Vector, int) bool { return true }

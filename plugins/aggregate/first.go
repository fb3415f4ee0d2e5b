package aggregate

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

var firstType = checked(plugins.AggregateType{
	Name:  "first",
	Usage: "first(x)",
	Doc:   "The earliest x that is not nil, in a partition's input order.",
	Bind:  least.bindReducer,
}, anyValue)

func ifEmpty(_ *tuple.Vector, _ int, kept *tuple.Vector, g int) bool { return kept.IsNil(g) }

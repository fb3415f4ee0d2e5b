package topology

import (
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var opParallelism = &operation{
	name: "parallelism", usage: "parallelism: N",
	doc:          "Hints at the number of tasks for the node that the stream is at.",
	shape:        parallelismShape,
	takesUpdates: true,
	lower:        lowerParallelism,
}

func lowerParallelism(c *cursor, u use) {
	earlier := c.at.Parallelism
	switch {
	case u.args.Int() == 0 || c.Open && c.File.Uncertain:
		return
	case c.at.Kind == logical.Repartition:
		diag.Warnf(u.args, "ignored-hint", "move it after the next operation, whose tasks it then sets", "a hint right after a repartition has no effect")
		return
	case earlier.Int() != 0 && earlier.Int() != u.args.Int():
		diag.Warnf(earlier, "ignored-hint", "", "this hint is ignored: the one on line %d replaces it", u.args.Pos().Line)
	}
	c.at.Parallelism = u.args
}

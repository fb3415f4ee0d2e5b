package topology

var opParallelism = &operation{
	name: "parallelism", usage: "parallelism: N",
	doc:   "Hints at the number of tasks for the node that the stream is at.",
	shape: parallelismShape,
	lower: lowerParallelism,
}

func lowerParallelism(c *cursor, u use) {
	earlier := c.at.hint
	switch {
	case u.args.Int() == 0 || c.open && c.spec.vague:
		return
	case c.at.role == partitionRole:
		warn(u.args, "ignored-hint", "move it after the next operation, whose tasks it then sets", "a hint right after a repartition has no effect")
		return
	case earlier.Int() != 0 && earlier.Int() != u.args.Int():
		warn(earlier, "ignored-hint", "", "this hint is ignored: the one on line %d replaces it", u.args.Pos().Line)
	}
	c.at.hint = u.args
}

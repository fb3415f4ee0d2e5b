package topology

import (
	"slices"

	"tridentctl/plugins/config"
)

var opEach = &operation{
	name: "each", usage: "each: {FIELD: EXPRESSION}",
	doc:   "Adds or replaces fields, in order.",
	shape: config.MapOf(config.Expression),
	lower: lowerEach,
}

func lowerEach(c *cursor, u use) {
	c.open = !c.wantEntries(u.args, "field") || c.open
	c.detail(keysOf(u.args)...)
	step := &Each{}
	for _, e := range u.args.Entries() {
		value := c.compile(e.Value)
		step.Fields = append(step.Fields, Assignment{Target: c.set(e.Key, typeOf(value)), Value: value})
	}
	c.process(step)
}

func (s *Each) reads(_ int, output, input []bool) { markAssigned(input, output, s.Fields...) }

// markAssigned undoes assignments from the last. Each is evaluated even if nothing
// reads its result, so that a failure does not depend on what comes later.
func markAssigned(input, output []bool, assignments ...Assignment) {
	needed := slices.Clone(output)
	for _, a := range slices.Backward(assignments) {
		needed[a.Target] = false
		markReads(needed, a.Value)
	}
	markKept(input, needed)
}

package topology

import "tridentctl/plugins/config"

var opMap = &operation{
	name: "map", usage: "map: {FIELD: EXPRESSION}",
	doc:   "Outputs exactly these fields, each computed from the input.",
	shape: config.MapOf(config.Expression),
	lower: lowerMap,
}

func lowerMap(c *cursor, u use) {
	in := c.scope
	c.replaceFields(nil, c.wantEntries(u.args, "field"))
	c.detail(keysOf(u.args)...)
	step := &Map{}
	for _, e := range u.args.Entries() {
		value := in.compile(e.Value)
		c.set(e.Key, typeOf(value))
		step.Fields = append(step.Fields, value)
	}
	c.process(step)
}

func (s *Map) reads(_ int, _, input []bool) { markReads(input, s.Fields...) }

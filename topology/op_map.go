package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/yaml"
)

var opMap = &operation{
	name: "map", usage: "map: {FIELD: EXPRESSION}",
	doc:          "Outputs exactly these fields, each computed from the input.",
	shape:        config.MapOf(config.Expression),
	keepsKey:     true,
	takesUpdates: true,
	lower:        lowerMap,
}

// Map computes every output field from the input.
type Map struct{ Fields []*expr.Program }

func lowerMap(c *cursor, u use) {
	in := c.Scope
	c.replaceFields(nil, c.wantEntries(u.args, "field"))
	c.detail(keysOf(u.args)...)
	step := &Map{}
	for _, e := range u.args.Entries() {
		value := in.Compile(e.Value)
		c.Set(e.Key, yaml.TypeOf(value))
		step.Fields = append(step.Fields, value)
	}
	c.process(step)
}

func (s *Map) reads(_ int, _, input []bool) { markReads(input, s.Fields...) }

func (s *Map) copied(_, field int) int {
	if field >= len(s.Fields) {
		return -1
	}
	return bareField(s.Fields[field])
}

func (s *Map) definition() string { return fmt.Sprint("map ", s.Fields) }

package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

var opExplode = &operation{
	name: "explode", usage: "explode: {FIELD: EXPRESSION}",
	doc:          "Gives one tuple for each element of a list, and none for nil.",
	shape:        config.MapOf(config.Expression),
	takesUpdates: true,
	lower:        lowerExplode,
}

// Explode gives a tuple for each element of a list.
type Explode struct{ Assignment }

func lowerExplode(c *cursor, u use) {
	c.Open = !c.wantEntries(u.args, "field") || c.Open
	c.detail(keysOf(u.args)...)
	step := &Explode{}
	for i, e := range u.args.Entries() {
		if i > 0 {
			diag.Errorf(e.Key, "value", "write a second explode for it", "explode takes one field")
		}
		step.Value = c.List(e.Value)
		element := yaml.UnknownType
		if step.Value != nil {
			element = step.Value.Type().Elem()
		}
		step.Target = c.Set(e.Key, element)
	}
	c.process(step)
}

func (s *Explode) reads(_ int, output, input []bool) { markAssigned(input, output, s.Assignment) }

func (s *Explode) copied(_, field int) int {
	if field == s.Target {
		return -1
	}
	return field
}

func (s *Explode) definition() string { return fmt.Sprint("explode ", s.Assignment) }

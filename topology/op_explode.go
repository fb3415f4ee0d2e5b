package topology

import (
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

var opExplode = &operation{
	name: "explode", usage: "explode: {FIELD: EXPRESSION}",
	doc:   "Gives one tuple for each element of a list, and none for nil.",
	shape: config.MapOf(config.Expression),
	lower: lowerExplode,
}

func lowerExplode(c *cursor, u use) {
	c.open = !c.wantEntries(u.args, "field") || c.open
	c.detail(keysOf(u.args)...)
	step := &Explode{}
	for i, e := range u.args.Entries() {
		if i > 0 {
			report(e.Key, "value", "write a second explode for it", "explode takes one field")
		}
		step.Value = c.list(e.Value)
		element := unknownType
		if step.Value != nil {
			element = step.Value.Type().Elem()
		}
		step.Target = c.set(e.Key, element)
	}
	c.process(step)
}

// list compiles an expression that must give a list.
func (s scope) list(v config.Value) *expr.Program {
	program := s.compile(v)
	if program == nil || program.Type().IsList() {
		return program
	}
	converted, err := program.Convert(tuple.List)
	if err != nil {
		report(v, "type", `words(s) and split(s, ",") make a list of a string`, "explode needs a list, but this is %s", article(program.Type()))
		s.spec.partial = true
		return nil
	}
	return converted
}

func (s *Explode) reads(_ int, output, input []bool) { markAssigned(input, output, s.Assignment) }

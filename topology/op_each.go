package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/yaml"
)

var opEach = &operation{
	name: "each", usage: "each: {FIELD: EXPRESSION}",
	doc:          "Adds or replaces fields, in order.",
	shape:        config.MapOf(config.Expression),
	keepsKey:     true,
	takesUpdates: true,
	lower:        lowerEach,
}

// Each computes fields in order. Each expression sees the input as the earlier ones left it.
type Each struct{ Fields []Assignment }

// Assignment gives a field its value.
type Assignment struct {
	Target int // a position in the output
	Value  *expr.Program
}

func lowerEach(c *cursor, u use) {
	c.Open = !c.wantEntries(u.args, "field") || c.Open
	c.detail(keysOf(u.args)...)
	step := &Each{}
	for _, e := range u.args.Entries() {
		value := c.Compile(e.Value)
		step.Fields = append(step.Fields, Assignment{Target: c.Set(e.Key, yaml.TypeOf(value)), Value: value})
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

func (s *Each) copied(_, field int) int {
	for _, a := range slices.Backward(s.Fields) {
		if a.Target == field {
			field = bareField(a.Value)
		}
	}
	return field
}

func (s *Each) definition() string { return fmt.Sprint("each ", s.Fields) }

package topology

import (
	"fmt"

	"tridentctl/plugins/config"
)

var sourceMerge = &source{
	name:   "merge",
	doc:    "Reads all tuples of several inputs, whose fields are matched by name.",
	shape:  namesShape,
	inputs: config.Value.Items,
	lower:  lowerMerge,
}

func lowerMerge(c *cursor, args config.Value) {
	sides := c.sides(args)
	step, known := &Merge{}, true
	for _, s := range sides {
		positions, ok := matchFields(sides[0], s)
		step.Fields, known = append(step.Fields, positions), known && ok
	}
	c.replaceFields(sides[0].schema, known)
	c.combine(step, verticesOf(sides)...)
}

// matchFields returns the position in other of each field of first.
func matchFields(first, other side) (positions []int, ok bool) {
	if first.open || other.open {
		return nil, false
	}
	index := make(map[string]int, len(other.schema))
	for j, f := range other.schema {
		index[f.Name] = j
	}
	for i, f := range first.schema {
		j, found := index[f.Name]
		if !found {
			reportMissing(other.ref, f.Name, first, other)
			return nil, false
		}
		wantSameType(first, i, other, j)
		positions = append(positions, j)
	}
	if extra := otherFields(other.schema, positions); len(extra) > 0 {
		reportMissing(other.ref, other.schema[extra[0]].Name, other, first)
		return nil, false
	}
	return positions, true
}

func reportMissing(at config.Value, field string, has, lacks side) {
	hint := fmt.Sprintf("make them alike with project or map; %s; %s", has.hint(), lacks.hint())
	report(at, "type", hint, "merged inputs need the same fields, but %s has %q and %s does not", has.owner, field, lacks.owner)
}

func (s *Merge) reads(side int, output, input []bool) { markPicked(input, output, s.Fields[side]) }

package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var sourceMerge = &source{
	name:   "merge",
	doc:    "Reads all tuples of several inputs, whose fields are matched by name.",
	shape:  namesShape,
	inputs: config.Value.Items,
	lower:  lowerMerge,
}

// Merge passes on the tuples of all its inputs.
type Merge struct {
	// Fields has, for each input, the position of each output field in it.
	Fields [][]int
}

func lowerMerge(c *cursor, args config.Value) {
	sides := c.sides(args)
	step, known := &Merge{}, true
	var edges []logical.Edge
	for _, s := range sides {
		edges = append(edges, s.edge())
		positions, ok := matchFields(sides[0], s)
		step.Fields, known = append(step.Fields, positions), known && ok
	}
	c.replaceFields(sides[0].Schema, known)
	c.add(logical.Local, step, edges...)
}

// matchFields returns the position in other of each field of first.
func matchFields(first, other side) (positions []int, ok bool) {
	if first.Open || other.Open {
		return nil, false
	}
	index := make(map[string]int, len(other.Schema))
	for j, f := range other.Schema {
		index[f.Name] = j
	}
	for i, f := range first.Schema {
		j, found := index[f.Name]
		if !found {
			reportMissing(other.ref, f.Name, first, other)
			return nil, false
		}
		wantSameType(first, i, other, j)
		positions = append(positions, j)
	}
	if extra := yaml.OtherFields(other.Schema, positions); len(extra) > 0 {
		reportMissing(other.ref, other.Schema[extra[0]].Name, other, first)
		return nil, false
	}
	return positions, true
}

func reportMissing(at config.Value, field string, has, lacks side) {
	hint := fmt.Sprintf("make them alike with project or map; %s; %s", has.Hint(), lacks.Hint())
	diag.Errorf(at, "type", hint, "merged inputs need the same fields, but %s has %q and %s does not", has.Owner, field, lacks.Owner)
}

func (s *Merge) reads(side int, output, input []bool) { markPicked(input, output, s.Fields[side]) }

func (s *Merge) copied(side, field int) int { return nth(s.Fields[side], field) }

func (s *Merge) definition() string { return fmt.Sprint("merge ", s.Fields) }

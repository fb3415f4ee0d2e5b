package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var sourceJoin = &source{
	name: "join",
	doc:  "Joins inputs within one batch, or with within across batches. The output is the key, then each input's other fields.",
	shape: config.Object(append([]config.Field{
		{Name: "streams", Shape: namesShape, Required: true, Doc: "The inputs, as in streams: [A, B]."},
		{Name: "key", Shape: namesShape, Required: true, Doc: "The fields that must be equal, as in key: [id]."},
		{Name: "type", Shape: config.Enum("inner", "left", "right", "outer"), Default: "inner", Doc: "Which inputs keep their unmatched tuples."},
	}, joinWithinKeys...)...),
	inputs: func(args config.Value) []config.Value { return args.Get("streams").Items() },
	lower:  lowerJoin,
}

// Join joins two or more inputs within a batch. Its output is the key, then each
// side's other fields.
type Join struct{ Sides []JoinSide }

// JoinSide is one input of a join.
type JoinSide struct {
	Key      []int
	Others   []int
	Optional bool // a key that this side lacks still gives tuples, with nil for its fields
}

func lowerJoin(c *cursor, args config.Value) {
	sides := c.sides(args.Get("streams"))
	within := args.Get("within")
	acrossBatches := within.IsSet()
	if i := slices.IndexFunc(sides, func(s side) bool { return s.at.Updating }); i >= 0 && within.IsValid() && within.Text() != forever {
		sides[i].refuseIfUpdating(sides[i].ref, "write within: forever, which joins the current rows", "a join within a batch or a range of time")
		c.File.Uncertain = true
	}
	if other, found := withOtherSpouts(sides, sides[0]); found && !acrossBatches && !c.File.Uncertain {
		diag.Warnf(other.ref, "join-across-spouts", "to match tuples whenever they come, add within, or keep one side in a state and read it with state_query",
			"%s and %s come from different spouts, so their tuples match only if they fall in the same batch", sides[0].Owner, other.Owner)
	}
	step, known := &Join{}, true
	var edges []logical.Edge
	for i, s := range sides {
		key, ok := s.Fields(args.Get("key"))
		known = known && ok && !s.Open
		step.Sides = append(step.Sides, JoinSide{
			Key: key, Others: yaml.OtherFields(s.Schema, key), Optional: isOptional(args.Get("type").Text(), i, len(sides)),
		})
		edges = append(edges, s.groupedEdge(ByFields, key))
	}
	c.replaceFields(nil, known)
	if known {
		c.joinFields(sides, step.Sides)
	}
	switch {
	case !acrossBatches:
		refuseWithoutWithin(c, args)
		c.add(logical.Local, step, edges...)
	case len(sides) != 2:
		if len(sides) > 2 {
			diag.Errorf(sides[2].ref, "source", "join two of them, and join that stream with the next", "a join with within takes two inputs, not %d", len(sides))
		}
		c.File.Partial, c.File.Uncertain = true, true
		c.add(logical.Local, step, edges...)
	case within.Text() == forever:
		lowerJoinForever(c, args, sides, step, edges)
	default:
		lowerJoinWithin(c, args, sides, step, edges)
	}
}

// signature is for a join of two sides across batches.
func (s *Join) signature(sides []side) logical.Join {
	signature := logical.Join{Key: sides[0].Schema.Pick(s.Sides[0].Key)}
	for i, in := range sides {
		signature.Inputs[i] = logical.Buffered{Fields: slices.Clip(in.Schema), Outer: s.Sides[1-i].Optional}
	}
	return signature
}

func isOptional(joinType string, side, sides int) bool {
	return joinType == "outer" || joinType == "left" && side > 0 || joinType == "right" && side < sides-1
}

func (c *cursor) joinFields(sides []side, parts []JoinSide) {
	c.replaceFields(sides[0].Schema.Pick(parts[0].Key), true)
	owners := map[string]string{}
	for i, s := range sides {
		for k, position := range parts[i].Key {
			wantSameType(sides[0], parts[0].Key[k], s, position)
		}
		var shared []string
		for _, f := range s.Schema.Pick(parts[i].Others) {
			if owners[f.Name] != "" {
				shared = append(shared, f.Name)
				continue
			}
			owners[f.Name] = s.Owner
			c.Add(s.ref, f)
		}
		if len(shared) > 0 {
			diag.Errorf(s.ref, "duplicate-field", "rename with map or drop with project, on one side: "+config.Listing(shared),
				"both %s and %s have a field %q that is not in the key", owners[shared[0]], s.Owner, shared[0])
		}
	}
}

func (s *Join) reads(side int, output, input []bool) {
	start := len(s.Sides[side].Key)
	for _, earlier := range s.Sides[:side] {
		start += len(earlier.Others)
	}
	markFields(input, s.Sides[side].Key)
	markPicked(input, output[start:], s.Sides[side].Others)
}

func (s *Join) copied(side, field int) int {
	if field < len(s.Sides[side].Key) {
		return s.Sides[side].Key[field]
	}
	field -= len(s.Sides[side].Key)
	for _, earlier := range s.Sides[:side] {
		field -= len(earlier.Others)
	}
	return nth(s.Sides[side].Others, field)
}

func (s *Join) definition() string { return fmt.Sprint("join ", s.Sides) }

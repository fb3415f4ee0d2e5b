package topology

import (
	"tridentctl/plugins/config"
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

func lowerJoin(c *cursor, args config.Value) {
	sides := c.sides(args.Get("streams"))
	acrossBatches := args.Get("within").IsSet()
	if other, found := stranger(sides, sides[0]); found && !acrossBatches && !c.spec.vague {
		warn(other.ref, "join-across-spouts", "to match tuples whenever they come, add within, or keep one side in a state and read it with state_query",
			"%s and %s come from different spouts, so their tuples match only if they fall in the same batch", sides[0].owner, other.owner)
	}
	step, known := &Join{}, true
	for i, s := range sides {
		key, ok := s.fields(args.Get("key"))
		known = known && ok && !s.open
		step.Sides = append(step.Sides, JoinSide{
			Key: key, Others: otherFields(s.schema, key), Optional: isOptional(args.Get("type").Text(), i, len(sides)),
		})
		s.partition(ByFields, key)
	}
	c.replaceFields(nil, known)
	if known {
		c.joinFields(sides, step.Sides)
	}
	if acrossBatches {
		lowerJoinWithin(c, args, sides, step)
		return
	}
	refuseWithoutWithin(c, args)
	c.combine(step, verticesOf(sides)...)
}

func isOptional(joinType string, side, sides int) bool {
	return joinType == "outer" || joinType == "left" && side > 0 || joinType == "right" && side < sides-1
}

func (c *cursor) joinFields(sides []side, parts []JoinSide) {
	c.replaceFields(sides[0].schema.Pick(parts[0].Key), true)
	owners := map[string]string{}
	for i, s := range sides {
		for k, position := range parts[i].Key {
			wantSameType(sides[0], parts[0].Key[k], s, position)
		}
		var shared []string
		for _, f := range s.schema.Pick(parts[i].Others) {
			if owners[f.Name] != "" {
				shared = append(shared, f.Name)
				continue
			}
			owners[f.Name] = s.owner
			c.add(s.ref, f)
		}
		if len(shared) > 0 {
			report(s.ref, "duplicate-field", "rename with map or drop with project, on one side: "+config.Listing(shared),
				"both %s and %s have a field %q that is not in the key", owners[shared[0]], s.owner, shared[0])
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

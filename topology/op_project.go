package topology

var opProject = &operation{
	name: "project", usage: "project: [FIELD, ...]",
	doc:   "Keeps these fields, in this order.",
	shape: namesShape,
	lower: func(c *cursor, u use) {
		fields, ok := c.fields(u.args)
		c.detail(u.args.Texts()...)
		c.replaceFields(c.schema.Pick(fields), ok)
		c.process(&Project{Fields: fields})
	},
}

func (s *Project) reads(_ int, output, input []bool) { markPicked(input, output, s.Fields) }

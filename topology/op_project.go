package topology

import "fmt"

var opProject = &operation{
	name: "project", usage: "project: [FIELD, ...]",
	doc:          "Keeps these fields, in this order.",
	shape:        namesShape,
	keepsKey:     true,
	takesUpdates: true,
	lower: func(c *cursor, u use) {
		fields, ok := c.Fields(u.args)
		c.detail(u.args.Texts()...)
		c.replaceFields(c.Schema.Pick(fields), ok)
		c.process(&Project{Fields: fields})
	},
}

// Project keeps some fields.
type Project struct{ Fields []int }

func (s *Project) reads(_ int, output, input []bool) { markPicked(input, output, s.Fields) }

func (s *Project) copied(_, field int) int { return nth(s.Fields, field) }

func (s *Project) definition() string { return fmt.Sprint("project ", s.Fields) }

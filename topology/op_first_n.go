package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var opFirstN = &operation{
	name: "first_n", usage: "first_n: {n: 5, sort_by: FIELD}",
	doc: "Keeps the first tuples of a batch, or of each group.",
	shape: config.Object(
		config.Field{Name: "n", Shape: countShape, Required: true, Doc: "How many tuples to keep."},
		config.Field{Name: "sort_by", Shape: config.String, Doc: "The field to sort by. Without it, input order counts."},
		config.Field{Name: "descending", Shape: config.Bool, Default: "false", Doc: "Puts the greatest first."},
		config.Field{Name: "ties", Shape: config.Bool, Default: "false", Doc: "Also keeps tuples that equal the last in sort_by."},
	),
	groupable: true,
	keepsKey:  true,
	instead:   "use top, as in top: {n: 3, sort_by: [FIELD desc]}",
	lower:     lowerFirstN,
}

// FirstN keeps the first tuples of a batch, or of each group.
type FirstN struct {
	Key        []int
	N          int
	SortBy     int // or -1 for input order
	Descending bool
	Ties       bool
}

func lowerFirstN(c *cursor, u use) {
	n, sortBy := u.args.Get("n"), u.args.Get("sort_by")
	step := &FirstN{N: int(n.Int()), SortBy: -1, Descending: u.args.Get("descending").Bool(), Ties: u.args.Get("ties").Bool()}
	step.Key, _ = c.groupKey()
	c.File.Partial = c.File.Partial || !n.IsValid()
	if sortBy.IsSet() {
		step.SortBy = c.Field(sortBy)
	} else if sortBy.IsValid() {
		for _, option := range []string{"descending", "ties"} {
			if v := u.args.Get(option); v.Bool() {
				diag.Errorf(v, "required", "add sort_by: FIELD", "%s needs a field to sort by", option)
			}
		}
	}
	c.detail(n.Text())
	_, aggregated := versionsOf(c.at.Node)
	c.add(logical.BatchSort, step, c.edge())
	if aggregated {
		c.at.ranking = c.at
	}
}

func (s *FirstN) reads(_ int, output, input []bool) {
	markKept(input, output)
	markFields(input, s.Key)
	if s.SortBy >= 0 {
		input[s.SortBy] = true
	}
}

func (s *FirstN) definition() string {
	return fmt.Sprint("first_n ", s.Key, s.N, s.SortBy, s.Descending, s.Ties)
}

package topology

import "tridentctl/plugins/config"

var opGroupBy = &operation{
	name: "group_by", usage: "group_by: [FIELD, ...]",
	doc:          "Groups the next operation.",
	shape:        namesShape,
	takesUpdates: true,
	lower: func(c *cursor, u use) {
		key, ok := c.Fields(u.args)
		c.group = &group{at: u.key, key: key, known: ok}
	},
}

// group is a group_by that waits for its operation.
type group struct {
	at    config.Value
	key   []int
	known bool // key has every field that was listed
}

// groupKey returns no fields if the operation is not grouped.
func (c *cursor) groupKey() (key []int, known bool) {
	if c.group == nil {
		return nil, true
	}
	return c.group.key, c.group.known
}

package topology

import "tridentctl/plugins/config"

var opPeek = &operation{
	name: "peek", usage: "peek: LABEL",
	doc:          "Logs tuples to standard error, and passes them on.",
	shape:        config.String,
	keepsKey:     true,
	takesUpdates: true,
	lower: func(c *cursor, u use) {
		c.detail(u.args.Written())
		c.process(&Peek{Label: u.args.Text()})
		c.stream.hasEffect = true
	},
}

// Peek logs tuples.
type Peek struct{ Label string }

func (*Peek) reads(_ int, _, input []bool) { markAll(input) }

func (*Peek) definition() string { return "" }

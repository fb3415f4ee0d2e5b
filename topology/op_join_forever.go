package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/logical"
)

const forever = "forever"

// JoinForever joins the current rows of two inputs, whichever batches they came in. Its
// output is as for Join.
type JoinForever struct{ Sides []JoinSide }

func lowerJoinForever(c *cursor, args config.Value, sides []side, join *Join, edges []logical.Edge) {
	refuseKeys(args, "a join within forever", "remove it, since rows match whenever they come", "time", "late")
	c.File.Uncertain = c.File.Uncertain || args.Get("late").IsSet() // so that the sink is not reported as unused too
	for _, s := range sides {
		noteVersions(c.key, s.at.Node, "join that instead")
	}
	n := c.add(logical.Local, &JoinForever{Sides: join.Sides}, edges...)
	n.Versions, n.timesDropped = nil, true
	c.storeWithoutEffect(join.signature(sides))
	// An unmatched row of an outer join is withdrawn when its match comes.
	if join.Sides[0].Optional || join.Sides[1].Optional {
		c.startUpdating(nil)
	}
}

// reads marks every field, since a stream that is added while rows are stored may read any.
func (*JoinForever) reads(_ int, _, input []bool) { markAll(input) }

func (*JoinForever) copied(_, _ int) int { return -1 }

func (s *JoinForever) definition() string { return fmt.Sprint("join forever ", s.Sides) }

package topology

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

// side is one input of a merge or a join.
type side struct {
	*cursor
	ref config.Value // its name in the list
}

// sides opens the inputs of a merge or join, and gives the cursor their name and spouts.
func (c *cursor) sides(list config.Value) []side {
	if n := len(list.Items()); n < 2 {
		diag.Errorf(list, "source", "to read one input, write from: NAME", "%s needs at least two inputs", c.key.Text())
	}
	var sides []side
	seen := map[string]bool{}
	for _, ref := range list.Items() {
		if seen[ref.Text()] {
			diag.Errorf(ref, "source", "read it through a second stream, with operations of its own", "%q is in this %s twice", ref.Text(), c.key.Text())
			continue
		}
		seen[ref.Text()] = true
		in := c.input(ref)
		in.Updating = false // the join or merge checks the mode itself
		in.Owner = fmt.Sprintf("%q", ref.Text())
		sides = append(sides, side{in, ref})
	}
	if len(sides) == 0 {
		in := *c
		in.startNowhere("")
		sides = append(sides, side{cursor: &in})
	}
	c.detail(list.Texts()...)
	c.inherit(sides)
	return sides
}

func (c *cursor) inherit(sides []side) {
	var names []string
	size := 0
	c.spouts = new(big.Int)
	for _, s := range sides {
		size += len(s.name)
		if s.name != "" && size <= yaml.MaxNameBytes {
			names = append(names, s.name)
		}
		c.spouts.Or(c.spouts, s.spouts)
	}
	c.name = strings.Join(names, "-")
	if size > yaml.MaxNameBytes {
		diag.Errorf(c.key, "limit", "give the inputs shorter names with the operation name", "the names of the inputs, joined, pass the limit of 4,096 bytes")
		c.name = ""
	}
	i := slices.IndexFunc(sides, func(s side) bool { return s.drpc != "" })
	if i < 0 {
		return
	}
	if other, found := withOtherSpouts(sides, sides[i]); found {
		diag.Errorf(other.ref, "drpc", "keep its tuples in a state, and read that with state_query",
			"cannot %s %q with %q: DRPC function %q shares no batches with another spout",
			c.key.Text(), other.ref.Text(), sides[i].ref.Text(), sides[i].drpc)
		c.File.Uncertain, c.spouts = true, new(big.Int)
		return
	}
	c.drpc = sides[i].drpc
}

// withOtherSpouts returns a side whose spouts are known to differ from those of another.
func withOtherSpouts(sides []side, from side) (side, bool) {
	for _, s := range sides {
		if s.spouts.Sign() != 0 && from.spouts.Sign() != 0 && s.spouts.Cmp(from.spouts) != 0 {
			return s, true
		}
	}
	return side{}, false
}

// wantSameType reports a field that has different types in two sides.
func wantSameType(first side, i int, other side, j int) {
	a, b := first.Schema[i], other.Schema[j]
	if a.Type != b.Type && !yaml.IsUnknown(a) && !yaml.IsUnknown(b) {
		conversions := "int(), float() or string()"
		if a.Type.IsDecimal() || b.Type.IsDecimal() {
			conversions = "decimal(" + a.Name + ", PLACES)"
		}
		diag.Errorf(other.ref, "type", "convert one of them first, with each and "+conversions,
			"field %q is %s in %s, but %s in %s", a.Name, yaml.Article(b.Type), other.Owner, yaml.Article(a.Type), first.Owner)
	}
}

package topology

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"tridentctl/plugins/config"
)

// maxNameBytes bounds a stream's name, which each merge or join of named streams can double.
const maxNameBytes = 4096

// side is one input of a merge or a join.
type side struct {
	*cursor
	ref config.Value // its name in the list
}

// sides opens the inputs of a merge or join, and gives the cursor their name and spouts.
func (c *cursor) sides(list config.Value) []side {
	if n := len(list.Items()); n < 2 {
		report(list, "source", "to read one input, write from: NAME", "%s needs at least two inputs", c.key.Text())
	}
	var sides []side
	seen := map[string]bool{}
	for _, ref := range list.Items() {
		if seen[ref.Text()] {
			report(ref, "source", "read it through a second stream, with operations of its own", "%q is in this %s twice", ref.Text(), c.key.Text())
			continue
		}
		seen[ref.Text()] = true
		in := c.input(ref)
		in.owner = fmt.Sprintf("%q", ref.Text())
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
		if size += len(s.name); s.name != "" && size <= maxNameBytes {
			names = append(names, s.name)
		}
		c.spouts.Or(c.spouts, s.spouts)
	}
	if c.name = strings.Join(names, "-"); size > maxNameBytes {
		report(c.key, "limit", "give the inputs shorter names with the operation name", "the names of the inputs, joined, pass the limit of 4,096 bytes")
		c.name = ""
	}
	i := slices.IndexFunc(sides, func(s side) bool { return s.drpc != "" })
	if i < 0 {
		return
	}
	if other, found := stranger(sides, sides[i]); found {
		report(other.ref, "drpc", "keep its tuples in a state, and read that with state_query",
			"cannot %s %q with %q: DRPC function %q shares no batches with another spout",
			c.key.Text(), other.ref.Text(), sides[i].ref.Text(), sides[i].drpc)
		c.spec.vague, c.spouts = true, new(big.Int)
		return
	}
	c.drpc = sides[i].drpc
}

// stranger returns a side whose spouts are known to differ from those of another.
func stranger(sides []side, from side) (side, bool) {
	for _, s := range sides {
		if s.spouts.Sign() != 0 && from.spouts.Sign() != 0 && s.spouts.Cmp(from.spouts) != 0 {
			return s, true
		}
	}
	return side{}, false
}

func verticesOf(sides []side) []*vertex {
	vertices := make([]*vertex, len(sides))
	for i, s := range sides {
		vertices[i] = s.at
	}
	return vertices
}

// wantSameType reports a field that has different types in two sides.
func wantSameType(first side, i int, other side, j int) {
	a, b := first.schema[i], other.schema[j]
	if a.Type != b.Type && !isUnknown(a) && !isUnknown(b) {
		report(other.ref, "type", "convert one of them first, with each and int(), float() or string()",
			"field %q is %s in %s, but %s in %s", a.Name, article(b.Type), other.owner, article(a.Type), first.owner)
	}
}

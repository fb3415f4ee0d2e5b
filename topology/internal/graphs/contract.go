package graphs

// Outside is the end of an edge that is no vertex, and that nothing merges with.
const Outside = -1

// cluster is some merged vertices.
type cluster struct {
	place   int // in the list
	members []int
	out, in map[*cluster]bool // its neighbours; nil stands for Outside
}

// Contract merges a list of n vertices by Trident's rule: take the first whose edges
// out, or else whose edges in, all lead to one single other; remove both, append their
// union, and start again. It returns each vertex's place in the final list, and its length.
//
// Starting again would take quadratic time. A merge can only change the answer for
// the union and for neighbours of both its parts, so just those are looked at again.
func Contract(n int, edges []Edge) (places []int, count int) {
	list := newClusters(n, edges) // a removed cluster leaves nil
	var candidates queue
	for place := range n {
		candidates.push(place)
	}
	for len(candidates) > 0 {
		c := list[candidates.pop()]
		if c == nil {
			continue
		}
		other := c.partner()
		if other == nil {
			continue
		}
		list[c.place], list[other.place] = nil, nil
		if c.size() < other.size() {
			c, other = other, c
		}
		c.place, list = len(list), append(list, c)
		candidates.push(c.place)
		c.absorb(other, &candidates)
	}
	places = make([]int, n)
	for _, c := range list {
		if c != nil {
			for _, v := range c.members {
				places[v] = count
			}
			count++
		}
	}
	return places, count
}

func newClusters(n int, edges []Edge) []*cluster {
	list := make([]*cluster, n)
	for v := range list {
		list[v] = &cluster{place: v, members: []int{v}, out: map[*cluster]bool{}, in: map[*cluster]bool{}}
	}
	for _, e := range edges {
		switch {
		case e.From == e.To:
		case e.From == Outside:
			list[e.To].in[nil] = true
		case e.To == Outside:
			list[e.From].out[nil] = true
		default:
			list[e.From].out[list[e.To]], list[e.To].in[list[e.From]] = true, true
		}
	}
	return list
}

func (c *cluster) size() int { return len(c.members) + len(c.out) + len(c.in) }

func (c *cluster) partner() *cluster {
	for _, neighbours := range []map[*cluster]bool{c.out, c.in} {
		if len(neighbours) == 1 && !neighbours[nil] {
			for only := range neighbours {
				return only
			}
		}
	}
	return nil
}

func (c *cluster) absorb(other *cluster, candidates *queue) {
	c.members = append(c.members, other.members...)
	for next := range other.out {
		c.out[next] = true
		if next != nil {
			delete(next.in, other)
			next.in[c] = true
			candidates.push(next.place)
		}
	}
	for previous := range other.in {
		c.in[previous] = true
		if previous != nil {
			delete(previous.out, other)
			previous.out[c] = true
			candidates.push(previous.place)
		}
	}
	delete(c.out, c)
	delete(c.in, c)
}

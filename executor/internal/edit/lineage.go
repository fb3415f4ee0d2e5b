package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/catalog"
	"tridentctl/topology"
)

// lineagePrefix starts the name of the signature that says what a derived table was worked out from.
const lineagePrefix = "lineage of "

// isDerived reports whether a node's table must always agree with the current rows of its
// inputs. Such a table is stale after an edit, where others just go on from what they have.
func isDerived(n *topology.Node) bool {
	_, joins := n.Step.(*topology.JoinForever)
	return joins || n.Updating && len(n.Inputs) > 0
}

// sidesOf digests, for each input of a derived table, all that decides what is stored of it.
func (c *checker) sidesOf(t *catalog.Table) []string {
	join, joins := t.Node.Step.(*topology.JoinForever)
	if !joins {
		return []string{digest(c.lineages[t.Node] + t.Signature)}
	}
	var sides []string
	for i, side := range join.Sides {
		// Rows with a nil key are stored only if the other side is optional.
		sides = append(sides, digest(fmt.Sprint(c.lineages[t.Node.Inputs[i]], side.Key, side.Others, join.Sides[1-i].Optional)))
	}
	return sides
}

// lineageText is the digests of a derived table's sides, a semicolon, and the lineage of its
// node and of each updating node upstream.
func (c *checker) lineageText(t *catalog.Table) string {
	upstream := map[string]bool{}
	for n := range upstreamOf(t.Node) {
		if n.Updating {
			upstream[c.lineages[n]] = true
		}
	}
	return strings.Join(c.sidesOf(t), " ") + ";" + strings.Join(slices.Sorted(maps.Keys(upstream)), " ")
}

// staleSides returns the inputs of a derived table whose stored rows the topology would not give.
func (c *checker) staleSides(t *catalog.Table) (stale []int) {
	if !isDerived(t.Node) {
		return nil
	}
	stored := c.stored[lineagePrefix+t.Name]
	text, _, _ := strings.Cut(stored.Text, ";")
	was, now := strings.Fields(text), c.sidesOf(t)
	for side := range now {
		if !stored.InUse || t.Mismatch != nil || len(was) != len(now) || was[side] != now[side] {
			stale = append(stale, side)
		}
	}
	return stale
}

// knownLineages returns those of the updating nodes that fed a table in the last run.
func (c *checker) knownLineages() map[string]bool {
	known := map[string]bool{}
	for name, s := range c.stored {
		if _, upstream, _ := strings.Cut(s.Text, ";"); s.InUse && strings.HasPrefix(name, lineagePrefix) {
			for lineage := range strings.FieldsSeq(upstream) {
				known[lineage] = true
			}
		}
	}
	return known
}

// upstreamOf returns some nodes and all that lead to them.
func upstreamOf(nodes ...*topology.Node) map[*topology.Node]bool {
	found := map[*topology.Node]bool{}
	var visit func(*topology.Node)
	visit = func(n *topology.Node) {
		if found[n] {
			return
		}
		found[n] = true
		for _, in := range n.Inputs {
			visit(in)
		}
	}
	for _, n := range nodes {
		visit(n)
	}
	return found
}

// isUnread reports whether no spout that leads to a node has committed a batch.
func (c *checker) isUnread(node *topology.Node) bool {
	for n := range upstreamOf(node) {
		if read, isSpout := n.Step.(*topology.Read); isSpout && c.log.Txid(read.Spout.Name) > 0 {
			return false
		}
	}
	return true
}

package edit

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/spout"
	"tridentctl/topology"
)

// refuseDisplaced keeps an operation from taking over what another one stored. A stored
// name counts its stream's operations of one kind, so an edit can shift the names.
func (c *checker) refuseDisplaced() {
	var operations []*catalog.Table
	growth := map[string]int{} // in the number of operations, by stream and kind
	for _, g := range c.groups {
		for _, t := range g.Tables.Tables() {
			if kindOf(t) == "stream" {
				operations = append(operations, t)
				growth[withoutOrdinal(t.Name)]++
			}
		}
	}
	for name, s := range c.stored {
		if s.InUse {
			growth[withoutOrdinal(name)]--
		}
	}
	for _, t := range operations {
		if !t.Recovered || isDerived(t.Node) || !c.hasMoved(t.Name) {
			continue
		}
		renumbered := c.stored[t.Name].InUse && growth[withoutOrdinal(t.Name)] != 0
		if renumbered || c.hadAnotherName(t) || c.gaveItsPlace(t, operations) {
			c.refuse(ownerOf(t), fmt.Errorf("%s would take over %s that another operation stored, since operations were removed, inserted, reordered or renamed\n"+
				"undo the edit; or put a new operation in a stream of its own; or rename the stream without `was`, whose operations then all start empty; or %s",
				t.Name, describe(t.Name).contents, remediesFor(t)))
		}
	}
}

func (c *checker) storedPlace(name string) string { return c.stored[settingsPrefix+name].Text }

// hasMoved reports whether a name now stands for an operation in another place, or for none.
func (c *checker) hasMoved(name string) bool { return c.storedPlace(name) != c.places[name] }

// hadAnotherName reports whether an operation like t, and in its place, was stored under another name.
func (c *checker) hadAnotherName(t *catalog.Table) bool {
	for name, s := range c.stored {
		if s.InUse && s.Text == t.Signature && c.storedPlace(name) == c.places[t.Name] && c.hasMoved(name) {
			return true
		}
	}
	return false
}

// gaveItsPlace reports whether the operation that was stored under t's name now has another.
func (c *checker) gaveItsPlace(t *catalog.Table, operations []*catalog.Table) bool {
	return slices.ContainsFunc(operations, func(other *catalog.Table) bool {
		return other.Signature == t.Signature && c.places[other.Name] == c.storedPlace(t.Name) && c.hasMoved(other.Name)
	})
}

// withoutOrdinal returns the part of a stored name that a stream's operations of one kind share.
func withoutOrdinal(name string) string { return strings.TrimRight(name, " 0123456789") }

// placeOf digests what tells a stateful operation from another with the same signature:
// what its stream reads, and the operations since the last one of its own kind.
func (c *checker) placeOf(group *topology.BatchGroup, node *topology.Node) string {
	if read, isSpout := node.Step.(*topology.Read); isSpout {
		return digest(node.Schema[read.Spout.Watermark.Field].Name)
	}
	if step, assigns := node.Step.(*topology.AssignWatermark); assigns {
		return digest(node.Schema[step.Field].Name)
	}
	var inputs, steps string
	for _, n := range group.Nodes[:slices.Index(group.Nodes, node)+1] {
		if _, isSpout := n.Step.(*topology.Read); isSpout || n.Stream != node.Stream {
			continue
		}
		for _, in := range n.Inputs {
			if read, isSpout := in.Step.(*topology.Read); isSpout {
				inputs += spout.Label(c.log.StoredName(checkpoint.SpoutID(read.Spout.Name)))
			} else if in.Stream != n.Stream {
				inputs += fmt.Sprintf("stream %q", c.log.StoredName(streamID(in.Stream)))
			}
		}
		if n != node && n.Stored != nil && n.Stored.ID.Operation == node.Stored.ID.Operation {
			steps = ""
		} else {
			steps += describeStep(n)
		}
	}
	return digest(inputs + steps)
}

func describeStep(n *topology.Node) string {
	switch step := n.Step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Peek, *topology.Write, *topology.AssignWatermark:
		return ""
	case *topology.Filter:
		return fmt.Sprintln("filter", step.Condition)
	case *topology.Map:
		return fmt.Sprintln("map", step.Fields)
	case *topology.Explode:
		return fmt.Sprintln("explode", step.Value)
	case *topology.Dedupe:
		return fmt.Sprintln("dedupe", step.TTL)
	case *topology.Each:
		text := "each"
		for _, field := range step.Fields {
			text += fmt.Sprintln(n.Schema[field.Target].Name, field.Value)
		}
		return text
	}
	return "other\n"
}

package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// assemble names what the other passes built, and hands it over as a plan.
func (p *planner) assemble() *Plan {
	plan := &Plan{Name: p.name, Batch: p.batch, OnError: p.onError, Partial: p.partial}
	for _, g := range p.groups {
		plan.Groups = append(plan.Groups, g.BatchGroup)
	}
	listed := make([]bool, len(p.vertices))
	for _, v := range p.vertices {
		v.list(listed)
	}
	for i, v := range p.spoutList {
		s := v.spout.spout
		s.ID, s.Stream, s.Parallelism, s.Group = fmt.Sprintf("spout%d", i), streamName(v.streamID), v.Tasks, v.group.BatchGroup
		plan.Spouts, s.Group.Spouts = append(plan.Spouts, s), append(s.Group.Spouts, s)
	}
	for _, b := range p.bolts {
		plan.Bolts = append(plan.Bolts, &Bolt{
			ID: b.id(), Parallelism: b.vertices[0].Tasks, Operations: b.operations(),
			Groups:  b.groupsOf(func(*vertex) bool { return true }),
			Commits: b.groupsOf(func(v *vertex) bool { return v.commits }),
		})
	}
	for i, b := range p.bolts {
		plan.Bolts[i].Inputs = b.inputs(plan.Bolts)
	}
	for _, s := range p.states.all {
		if s.used {
			plan.States = append(plan.States, s.state)
		}
	}
	for _, s := range p.sinks.all {
		if s.used {
			plan.Sinks = append(plan.Sinks, s.sink)
		}
	}
	return plan
}

// list adds a node to its batch group, after any inputs that later passes gave it.
func (v *vertex) list(listed []bool) {
	if listed[v.index] {
		return
	}
	listed[v.index] = true
	for _, in := range v.inputs {
		in.list(listed)
		v.Inputs = append(v.Inputs, in.Node)
	}
	v.group.Nodes = append(v.group.Nodes, v.Node)
}

func streamName(id int) string { return fmt.Sprintf("s%d", id) }

func (b *bolt) id() string {
	var names []string
	for _, v := range b.vertices {
		if v.name != "" {
			names = append(names, v.name)
		}
	}
	return strings.Join(append([]string{fmt.Sprintf("b-%d", b.index)}, slices.Compact(names)...), "-")
}

func (b *bolt) operations() []string {
	labels := []string{}
	var previous *origin
	for _, v := range b.vertices {
		if v.origin == nil || v.origin == previous {
			continue
		}
		previous = v.origin
		if v.origin.last.bolt == b {
			labels = append(labels, v.origin.label)
		} else {
			labels = append(labels, v.origin.label+" (partial)")
		}
	}
	return labels
}

func (b *bolt) groupsOf(keep func(*vertex) bool) []*BatchGroup {
	var groups []*batchGroup
	for _, v := range b.vertices {
		if keep(v) {
			groups = append(groups, v.group)
		}
	}
	slices.SortFunc(groups, func(x, y *batchGroup) int { return cmp.Compare(x.index, y.index) })
	var public []*BatchGroup
	for _, g := range slices.Compact(groups) {
		public = append(public, g.BatchGroup)
	}
	return public
}

func (b *bolt) inputs(bolts []*Bolt) []BoltInput {
	partitions := b.partitionsRead()
	slices.SortFunc(partitions, func(x, y *vertex) int { return cmp.Compare(x.streamID, y.streamID) })
	var inputs []BoltInput
	for _, x := range slices.CompactFunc(partitions, func(x, y *vertex) bool { return x.streamID == y.streamID }) {
		input := BoltInput{Stream: streamName(x.streamID), Grouping: x.grouping, Group: x.group.BatchGroup}
		if x.grouping == ByFields {
			input.Fields = x.fields
		}
		if parent := x.inputs[0]; parent.role == spoutRole {
			input.From = parent.spout.spout.ID
		} else {
			input.From = bolts[parent.bolt.index].ID
		}
		inputs = append(inputs, input)
	}
	return inputs
}

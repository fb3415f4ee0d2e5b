package topology

import (
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/trident"
	"tridentctl/topology/internal/yaml"
)

// lowerStreams turns each stream into nodes, checking its fields and types on
// the way. It stops, and returns false, if the graph grows too large.
func (l *loader) lowerStreams() bool {
	for _, stream := range l.streams.All {
		l.Uncertain = l.Uncertain || slices.ContainsFunc(stream.uses, func(u use) bool { return u.op == nil })
	}
	cells := 0
	for _, stream := range l.buildOrder() {
		first := len(l.nodes)
		c := &cursor{Scope: l.ScopeOf(nil, streamOwner), loader: l, stream: stream, ordinals: map[string]int{}}
		if stream.source == nil {
			c.startNowhere("")
		} else {
			c.begin(nil, stream.sourceKey, stream.sourceArgs)
			stream.source.lower(c, stream.sourceArgs)
		}
		for _, u := range stream.uses {
			c.apply(u)
		}
		c.refuseGroup("nothing follows it")
		stream.end = c
		for _, n := range l.plan.Nodes[first:] {
			cells += trident.InputFields(n)
		}
		if cells > yaml.MaxCells {
			diag.Errorf(stream.key, "limit", "drop fields early, with project", "the fields of all nodes together pass the limit of 10,000,000")
			return false
		}
	}
	l.plan.Uncertain = l.Uncertain
	return true
}

func (c *cursor) apply(u use) {
	if u.op == nil {
		c.replaceFields(nil, false)
		c.group, c.File.Partial = nil, true
		return
	}
	if !u.op.groupable {
		c.refuseGroup(u.op.name + " cannot be grouped")
	}
	c.begin(u.op, u.key, u.args)
	if !u.op.takesUpdates {
		c.refuseIfUpdating(u.key, u.op.instead, u.op.name)
	}
	c.Updating = c.at.Updating && u.op.takesUpdates
	u.op.lower(c, u)
	if u.op.groupable {
		c.group = nil
	}
}

func (c *cursor) refuseGroup(why string) {
	if c.group == nil {
		return
	}
	groupable := operationNames(func(op *operation) bool { return op.groupable })
	diag.Errorf(c.group.at, "group", "follow it with one of: "+config.Listing(groupable), "group_by groups the next operation, but %s", why)
	c.group, c.File.Uncertain = nil, true
}

package topology

import (
	"slices"

	"tridentctl/plugins/config"
)

// lowerStreams turns each stream into nodes, checking its fields and types on
// the way. It stops, and returns false, if the graph grows too large.
func (p *planner) lowerStreams() bool {
	p.functions = map[string]config.Value{}
	for _, stream := range p.streams.all {
		p.vague = p.vague || slices.ContainsFunc(stream.uses, func(u use) bool { return u.op == nil })
	}
	cells := 0
	for _, stream := range p.buildOrder() {
		first := len(p.vertices)
		c := &cursor{scope: p.scopeOf(nil, streamOwner), planner: p, stream: stream}
		if stream.source == nil {
			c.startNowhere("")
		} else {
			c.begin(stream.sourceKey)
			stream.source.lower(c, stream.sourceArgs)
		}
		for _, u := range stream.uses {
			c.apply(u)
		}
		c.refuseGroup("nothing follows it")
		stream.end = c
		if cells += cellsOf(p.vertices[first:]); cells > maxCells {
			report(stream.key, "limit", "drop fields early, with project", "the fields of all nodes together pass the limit of 10,000,000")
			return false
		}
	}
	return true
}

func (c *cursor) apply(u use) {
	if u.op == nil {
		c.replaceFields(nil, false)
		c.group, c.spec.partial = nil, true
		return
	}
	if !u.op.groupable {
		c.refuseGroup(u.op.name + " cannot be grouped")
	}
	c.begin(u.key)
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
	report(c.group.at, "group", "follow it with one of: "+config.Listing(groupable), "group_by groups the next operation, but %s", why)
	c.group, c.spec.vague = nil, true
}

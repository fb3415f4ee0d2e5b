package topology

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/graphs"
)

// need is a reason to build another stream first.
type need struct {
	stream  *streamSpec
	at      config.Value
	how     string // such as `reads "b"`
	isQuery bool
}

// buildOrder returns the streams, each after those that it needs and otherwise in file order.
func (p *planner) buildOrder() []*streamSpec {
	for _, stream := range p.streams.all {
		for i, u := range stream.uses {
			if u.op != nil && u.op.writes != nil {
				stream.uses[i].state = p.claimState(stream, u.op.writes(u.args))
			}
		}
	}
	for _, stream := range p.streams.all {
		p.resolveInputs(stream)
		p.resolveQueries(stream)
	}
	p.breakCycles()
	var order []*streamSpec
	for _, i := range graphs.StableOrder(len(p.streams.all), p.needEdges()) {
		order = append(order, p.streams.all[i])
	}
	return order
}

func (p *planner) resolveInputs(stream *streamSpec) {
	if stream.source == nil || stream.source.inputs == nil {
		return
	}
	for _, v := range stream.source.inputs(stream.sourceArgs) {
		input := p.streams.byName[v.Text()]
		switch {
		case p.spouts.byName[v.Text()] != nil:
		case input != nil:
			input.read = true
			stream.needs = append(stream.needs, need{input, v, fmt.Sprintf("reads %q", v.Text()), false})
		case p.states.byName[v.Text()] != nil:
			report(v, "unknown-name", "look tuples up in it with state_query", "%q is a state, not a spout or a stream", v.Text())
		case !p.spouts.unread && !p.doc.Saturated():
			others := slices.Concat(p.spouts.names, p.streams.names[:stream.index], p.streams.names[stream.index+1:])
			p.reportUnknown(v, "spout or stream", others, "declare it under `spouts`")
		}
	}
}

func (p *planner) resolveQueries(stream *streamSpec) {
	written := map[*stateSpec]bool{}
	for i, u := range stream.uses {
		if u.op == nil || u.op.queries == nil {
			written[u.state] = true
			continue
		}
		v := u.op.queries(u.args)
		state := p.states.find(p.spec, v)
		if state == nil {
			continue
		}
		stream.uses[i].state, state.used = state, true
		if state.writer != nil && !written[state] {
			how := fmt.Sprintf("queries %q, written by %q", v.Text(), state.writer.key.Text())
			stream.needs = append(stream.needs, need{state.writer, v, how, true})
		}
	}
}

func (p *planner) needEdges() []graphs.Edge {
	var edges []graphs.Edge
	for _, stream := range p.streams.all {
		for _, n := range stream.needs {
			edges = append(edges, graphs.Edge{From: n.stream.index, To: stream.index})
		}
	}
	return edges
}

// breakCycles reports each knot of streams once, and drops the needs that tie it.
func (p *planner) breakCycles() {
	knot := graphs.StrongComponents(len(p.streams.all), p.needEdges())
	reported := map[int]bool{}
	for _, stream := range p.streams.all {
		inKnot := func(n need) bool { return knot[n.stream.index] == knot[stream.index] }
		if !reported[knot[stream.index]] && slices.ContainsFunc(stream.needs, inKnot) {
			reported[knot[stream.index]], p.vague = true, true
			reportCycle(stream, inKnot)
		}
		stream.needs = slices.DeleteFunc(stream.needs, inKnot)
	}
}

func reportCycle(stream *streamSpec, inKnot func(need) bool) {
	var path []need
	var steps []string
	visited := map[*streamSpec]int{}
	for {
		if start, again := visited[stream]; again {
			path, steps = path[start:], steps[start:]
			break
		}
		visited[stream] = len(path)
		n := stream.needs[slices.IndexFunc(stream.needs, inKnot)]
		path, steps = append(path, n), append(steps, fmt.Sprintf("%q %s", stream.key.Text(), n.how))
		stream = n.stream
	}
	if len(path) == 1 && path[0].isQuery {
		steps = append(steps, "move the query after the write, or into a stream of its own")
	}
	const longest = 8
	if len(steps) > longest {
		steps = append(steps[:longest], fmt.Sprintf("and %d more", len(steps)-longest))
	}
	report(path[0].at, "cycle", strings.Join(steps, "; "), "stream %q depends on itself, in a cycle", stream.key.Text())
}

package topology

import (
	"fmt"
	"slices"

	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

// buildOrder resolves the names that streams use. It returns the streams, each after those
// that it needs and otherwise in file order.
func (l *loader) buildOrder() []*streamDef {
	for _, stream := range l.streams.All {
		for i, u := range stream.uses {
			if u.op != nil && u.op.writes != nil {
				stream.uses[i].state = l.claimState(stream, u.op.writes(u.args))
			}
		}
	}
	var dependencies [][]yaml.Dependency
	for _, stream := range l.streams.All {
		dependencies = append(dependencies, slices.Concat(l.resolveInputs(stream), l.resolveQueries(stream)))
	}
	var order []*streamDef
	for _, i := range l.BuildOrder(l.streams.Names, dependencies) {
		order = append(order, l.streams.All[i])
	}
	return order
}

func (l *loader) resolveInputs(stream *streamDef) (dependencies []yaml.Dependency) {
	if stream.source != nil && stream.source.readsState {
		return l.resolveSourceState(stream)
	}
	if stream.source == nil || stream.source.inputs == nil {
		return nil
	}
	for _, v := range stream.source.inputs(stream.sourceArgs) {
		input := l.streams.ByName[v.Text()]
		switch {
		case l.spouts.ByName[v.Text()] != nil:
		case input != nil:
			input.read = true
			dependencies = append(dependencies, yaml.Dependency{Stream: input.index, At: v, How: fmt.Sprintf("reads %q", v.Text())})
		case l.states.ByName[v.Text()] != nil:
			diag.Errorf(v, "unknown-name", "look tuples up in it with state_query, or follow its rows with changes: "+v.Text(), "%q is a state, not a spout or a stream", v.Text())
		case !l.spouts.Unread && !l.Doc.Saturated():
			others := slices.Concat(l.spouts.Names, l.streams.Names[:stream.index], l.streams.Names[stream.index+1:])
			l.ReportUnknown(v, "spout or stream", others, "declare it under `spouts`")
		}
	}
	return dependencies
}

func (l *loader) resolveSourceState(stream *streamDef) []yaml.Dependency {
	v := stream.sourceArgs
	if l.states.ByName[v.Text()] == nil && (l.spouts.ByName[v.Text()] != nil || l.streams.ByName[v.Text()] != nil) {
		diag.Errorf(v, "unknown-name", "read it with from: "+v.Text(), "%q is not a state", v.Text())
		return nil
	}
	state := l.states.Find(l.File, v)
	if state == nil {
		return nil
	}
	stream.sourceState, state.used = state, true
	if state.writer == nil {
		return nil
	}
	how := fmt.Sprintf("reads the changes of %q, written by %q", v.Text(), state.writer.key.Text())
	return []yaml.Dependency{{Stream: state.writer.index, At: v, How: how}}
}

func (l *loader) resolveQueries(stream *streamDef) (dependencies []yaml.Dependency) {
	written := map[*stateDef]bool{}
	for i, u := range stream.uses {
		if u.op == nil || u.op.queries == nil {
			written[u.state] = true
			continue
		}
		v := u.op.queries(u.args)
		state := l.states.Find(l.File, v)
		if state == nil {
			continue
		}
		stream.uses[i].state, state.used = state, true
		if state.writer != nil && !written[state] {
			how := fmt.Sprintf("queries %q, written by %q", v.Text(), state.writer.key.Text())
			dependencies = append(dependencies, yaml.Dependency{Stream: state.writer.index, At: v, How: how, IsQuery: true})
		}
	}
	return dependencies
}

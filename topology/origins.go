package topology

import (
	"strings"

	"tridentctl/plugins/config"
)

// Origins leads from a plan back to its YAML, so that another engine can read the
// plugins' options, and report at its line what it cannot run. A partial plan has only Root.
type Origins struct {
	Root                  config.Value
	Spouts, States, Sinks map[string]config.Entry // the built-in stdout has an unset key
	// Nodes has the source or operation of each node that carries its step.
	Nodes map[*Node]config.Entry
}

func (p *planner) origins() *Origins {
	o := &Origins{
		Root: p.doc.Root(), Nodes: map[*Node]config.Entry{},
		Spouts: map[string]config.Entry{}, States: map[string]config.Entry{}, Sinks: map[string]config.Entry{},
	}
	if p.partial {
		return o
	}
	for name, s := range p.spouts.byName {
		o.Spouts[name] = config.Entry{Key: s.key, Value: s.def}
	}
	for name, s := range p.sinks.byName {
		o.Sinks[name] = config.Entry{Key: s.key, Value: s.def}
	}
	for name, s := range p.states.byName {
		o.States[name] = config.Entry{Key: s.key, Value: o.Root.Get("states").Get(name).As(p.stateShape(s))}
	}
	// A stream's vertices are made in the order of its operations.
	left := map[string][]config.Entry{}
	for name, s := range p.streams.byName {
		left[name] = []config.Entry{{Key: s.sourceKey, Value: s.sourceArgs}}
		for _, u := range s.uses {
			left[name] = append(left[name], config.Entry{Key: u.key, Value: u.args})
		}
	}
	for _, v := range p.vertices {
		if v.origin == nil || v.origin.last != v || v.role == staticRole {
			continue
		}
		for i, e := range left[v.Stream] {
			if strings.HasPrefix(v.origin.label+" ", v.Stream+": "+e.Key.Text()+" ") {
				o.Nodes[v.Node], left[v.Stream] = e, left[v.Stream][i+1:]
				break
			}
		}
	}
	return o
}

func (p *planner) stateShape(s *stateSpec) config.Shape {
	options := storedStateKeys
	if !s.stored {
		options = p.registry.States[p.doc.Root().Get("states").Get(s.key.Text()).Get("type").Text()].Options
	}
	return config.Object(append([]config.Field{typeKey, partitionsKey}, options...)...)
}

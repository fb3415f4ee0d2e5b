package topology

import "tridentctl/plugins/config"

// Origins leads from a plan back to its YAML, so that another engine can read the
// plugins' options, and report at its line what it cannot run. A partial plan has only Root.
type Origins struct {
	Root                  config.Value
	Spouts, States, Sinks map[string]config.Entry // the built-in stdout has an unset key
	// Nodes has the source or operation of each node that carries its step.
	Nodes map[*Node]config.Entry
	Was   map[ID]config.Value // of each declaration
}

func (l *loader) origins() *Origins {
	o := &Origins{
		Root: l.Doc.Root(), Nodes: map[*Node]config.Entry{}, Was: map[ID]config.Value{},
		Spouts: map[string]config.Entry{}, States: map[string]config.Entry{}, Sinks: map[string]config.Entry{},
	}
	if l.Partial {
		return o
	}
	for name, s := range l.spouts.ByName {
		o.Spouts[name] = s.Entry
	}
	for name, s := range l.sinks.ByName {
		o.Sinks[name] = s.Entry
	}
	for name, s := range l.states.ByName {
		o.States[name] = s.Entry
	}
	for _, d := range l.allDeclared() {
		o.Was[d.id] = d.was
	}
	for _, n := range l.nodes {
		if len(n.Inputs) > 0 {
			o.Nodes[n.planned] = n.Span
		}
	}
	return o
}

package topology

import (
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/trident"
)

// warnOfUnused reports definitions that change nothing.
func (l *loader) warnOfUnused(layout *trident.Layout) {
	if l.Uncertain {
		return
	}
	for _, s := range l.spouts.All {
		if s.node == nil {
			diag.Warnf(s.Key, "unused", "read it with from: "+s.Key.Text()+", or remove it", "no stream reads spout %q", s.Key.Text())
		}
	}
	for _, s := range l.states.All {
		if !s.used {
			diag.Warnf(s.Key, "unused", "fill it with persistent_aggregate, read it with state_query, or remove it", "no stream writes or queries state %q", s.Key.Text())
		}
	}
	for _, s := range l.sinks.All {
		if !s.used {
			diag.Warnf(s.Key, "unused", "add the operation sink: "+s.Key.Text()+", or remove it", "nothing writes to sink %q", s.Key.Text())
		}
	}
	for _, v := range layout.Vertices {
		if v.Role == trident.Reply {
			l.streams.ByName[l.nodes[v.Inputs[1].Node.Index].planned.Stream].hasEffect = true
		}
	}
	for _, s := range l.streams.All {
		if s.read || s.hasEffect {
			continue
		}
		hint := "end it with a sink or a persistent_aggregate, or read it from another stream"
		if s.end.drpc != "" {
			hint = "a DRPC call is answered by the last stream that is built from it"
		}
		diag.Warnf(s.key, "no-effect", hint, "stream %q has no effect", s.key.Text())
	}
}

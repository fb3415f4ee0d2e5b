package topology

// warnOfUnused reports definitions that change nothing.
func (p *planner) warnOfUnused() {
	if p.vague {
		return
	}
	for _, s := range p.spouts.all {
		if s.vertex == nil {
			warn(s.key, "unused", "read it with from: "+s.key.Text()+", or remove it", "no stream reads spout %q", s.key.Text())
		}
	}
	for _, s := range p.states.all {
		if !s.used {
			warn(s.key, "unused", "fill it with persistent_aggregate, read it with state_query, or remove it", "no stream writes or queries state %q", s.key.Text())
		}
	}
	for _, s := range p.sinks.all {
		if !s.used {
			warn(s.key, "unused", "add the operation sink: "+s.key.Text()+", or remove it", "nothing writes to sink %q", s.key.Text())
		}
	}
	for _, s := range p.streams.all {
		if s.read || s.hasEffect {
			continue
		}
		hint := "end it with a sink or a persistent_aggregate, or read it from another stream"
		if s.end.drpc != "" {
			hint = "a DRPC call is answered by the last stream that is built from it"
		}
		warn(s.key, "no-effect", hint, "stream %q has no effect", s.key.Text())
	}
}

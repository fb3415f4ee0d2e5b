package operator

import (
	"encoding/json"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// peek logs tuples as they pass, before their batch commits.
type peek struct {
	node *node
	step *topology.Peek
}

func (p peek) open(l *lane, _ int) consumer {
	next := l.output(p.node)
	return func(in *tuple.Chunk) error {
		for row := range in.Len {
			object := json.RawMessage(in.FormatObject(nil, p.node.Schema, row))
			l.run.options.Log.Info("peek", "label", p.step.Label, "tuple", object)
		}
		return next(in)
	}
}

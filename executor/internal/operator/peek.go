package operator

import (
	"encoding/json"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// peek logs tuples as they pass, before their batch commits.
type peek struct {
	node *pipeline.Node
	step *topology.Peek
}

func (p peek) open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	next := inst.Output(p.node)
	return func(in *tuple.Chunk) error {
		for row := range in.Len {
			object := json.RawMessage(in.FormatObject(nil, p.node.Schema, row))
			log := inst.Run.Log()
			if p.node.Updating {
				log = log.With("change", pipeline.WeightsOf(in).Ints[row])
			}
			log.Info("peek", "label", p.step.Label, "tuple", object)
		}
		return next(in)
	}
}

package topology

import (
	"io"

	"tridentctl/topology/internal/render"
)

// Formats lists what Render can write. The first is for people at a terminal.
var Formats = render.Formats

// Render writes the plan in one of Formats.
func (p *Plan) Render(w io.Writer, format string) error {
	view := render.Plan{Name: p.Name, Groups: []render.Group{}, Spouts: []render.Spout{}, Bolts: []render.Bolt{}}
	for _, g := range p.Groups {
		spouts := []string{}
		for _, s := range g.Spouts {
			spouts = append(spouts, s.ID)
		}
		view.Groups = append(view.Groups, render.Group{ID: g.ID, Kind: string(g.Kind), Spouts: spouts})
	}
	for _, s := range p.Spouts {
		view.Spouts = append(view.Spouts, render.Spout{
			ID: s.ID, Name: s.Name, Kind: string(s.Kind), Executor: s.Kind.executor(), Stream: s.Stream, Parallelism: s.Parallelism, Group: s.Group.ID, Updating: s.Updating(),
		})
	}
	for _, b := range p.Bolts {
		inputs := []render.Input{}
		for _, in := range b.Inputs {
			inputs = append(inputs, render.Input{From: in.From, Stream: in.Stream, Grouping: string(in.Grouping), Fields: in.Fields, Group: in.Group.ID, Updating: in.Updating})
		}
		view.Bolts = append(view.Bolts, render.Bolt{
			ID: b.ID, Parallelism: b.Parallelism, Groups: groupIDs(b.Groups), Commits: groupIDs(b.Commits), Inputs: inputs, Operations: b.Operations,
		})
	}
	return view.Write(w, format)
}

func groupIDs(groups []*BatchGroup) []string {
	ids := []string{}
	for _, g := range groups {
		ids = append(ids, g.ID)
	}
	return ids
}

// executor returns Trident's name for what runs a spout of this kind.
func (k SpoutKind) executor() string {
	switch k {
	case BatchSpout:
		return "BatchSpoutExecutor"
	case RichSpout:
		return "RichSpoutBatchExecutor"
	case PartitionedSpout:
		return "PartitionedTridentSpoutExecutor"
	case OpaqueSpout:
		return "OpaquePartitionedTridentSpoutExecutor"
	case TridentSpout:
		return "TridentSpout"
	case DRPCSpout:
		return "BatchPerTupleSpout"
	default:
		return "unknown"
	}
}

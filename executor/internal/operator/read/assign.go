package read

import (
	"cmp"
	"slices"
	"strings"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// assigner is the operation `watermark`. It works as a spout's watermark does, over the
// partitions of all the spouts upstream, each named by the origin of its tuples.
type assigner struct {
	pipeline.Base
	run       *pipeline.Run
	node      *pipeline.Node
	watermark *topology.Watermark
	greatest  pipeline.PerInstance[map[string]int64] // event time, by origin
	generator *generator                             // once the batch has advanced it
}

// DefineWatermark returns the operator of the operation `watermark`.
func DefineWatermark(n *pipeline.Node, step *topology.AssignWatermark) pipeline.Definition {
	isRich := slices.ContainsFunc(n.Spouts(), func(s *topology.Spout) bool { return s.Kind == topology.RichSpout })
	return pipeline.Definition{
		PassesOn: true,
		NewState: func() state.Table { return newGenerator(step.Watermark, n.Where, isRich) },
		New:      func(r *pipeline.Run) pipeline.Operator { return &assigner{run: r, node: n, watermark: step.Watermark} },
	}
}

func (a *assigner) Reset() {
	for _, byOrigin := range a.greatest.Values {
		clear(byOrigin)
	}
}

func (a *assigner) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	next, byOrigin := inst.Output(a.node), map[string]int64{}
	a.greatest.Add(inst, byOrigin)
	timely := timeCheck{inst: inst, node: a.node, watermark: a.watermark, where: func() string { return a.node.Where }}
	return func(in *tuple.Chunk) error {
		in, greatest, err := timely.take(in)
		if err != nil {
			return err
		}
		origin := inst.Origin()
		if had, isKnown := byOrigin[origin]; !isKnown || greatest > had {
			byOrigin[origin] = greatest
		}
		return next(in)
	}
}

func (a *assigner) Apply() error {
	a.generator = a.run.OperatorState(a.node).(*generator)
	g := a.generator
	g.resume(a.run)
	source := a.source()
	for _, byOrigin := range a.greatest.Values {
		for origin, greatest := range byOrigin {
			if g.hear(origin, greatest); strings.Contains(origin, originSeparator) {
				continue
			}
			// After an aggregate or a join, a tuple is of no one partition, so it speaks for all.
			for _, p := range source.Partitions {
				g.hear(p.ID, greatest)
			}
		}
	}
	g.list(source)
	g.advance()
	g.catchUp(a.run, a.node)
	a.run.SetWatermark(a.watermark.Timeline, eventtime.Watermark{At: g.At, Ended: a.run.InputEnded(a.node)})
	return nil
}

// source lists the partitions of all the spouts upstream.
func (a *assigner) source() (all pipeline.Source) {
	for _, spout := range a.node.Spouts() {
		source, prefix := a.run.Batch.Sources[spout], originOf(a.run, spout, "")
		all.Endless = all.Endless || source.Endless
		for _, p := range source.Partitions {
			all.Partitions = append(all.Partitions, plugins.Partition{ID: prefix + p.ID, Name: cmp.Or(nameOf(p), spout.Name), Progress: p.Progress})
		}
		// An endless spout's nameless partition stands for those that were not listed, as in a replay.
		if source.Endless && slices.Contains(source.Partitions, plugins.Partition{Progress: plugins.Ready}) {
			for id := range a.generator.Partitions {
				if strings.HasPrefix(id, prefix) {
					all.Partitions = append(all.Partitions, plugins.Partition{ID: id, Progress: plugins.Ready})
				}
			}
		}
	}
	return all
}

func (a *assigner) Finish() {
	awaited := a.run.Awaited(a.watermark.Timeline)
	a.generator.schedule(awaited)
	a.generator.reportQuiet(awaited, a.run.Log())
}

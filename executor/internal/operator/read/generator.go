package read

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// generator works out a spout's watermark from the event times of its partitions.
type generator struct {
	state.Watermark[partitionStatus]
	keys    *topology.Watermark
	owner   string // for warnings
	isRich  bool   // the input comes from a rich spout
	replays bool   // it is a rebuild's, in which the clock says nothing of the input

	now      int64 // of the last batch, or 0
	due      int64
	awaited  bool
	reported int64 // when quiet partitions were last reported
}

type partitionStatus struct {
	name     string
	behind   int64 // the clock time since which it has not been caught up, or 0
	listed   bool
	reported bool // during this silence
}

func newGenerator(keys *topology.Watermark, owner string, isRich bool) *generator {
	return &generator{Watermark: state.NewWatermark[partitionStatus](), keys: keys, owner: owner, isRich: isRich}
}

// resume starts a batch. Nobody could send to a rich spout while no run was listening,
// so that time is no silence.
func (g *generator) resume(run *pipeline.Run) {
	now := run.Batch.Now
	if g.now == 0 && g.isRich {
		g.Paced = 0
		for _, p := range g.Partitions {
			p.Heard = now
		}
	}
	g.now, g.replays = now, run.IsReplay()
}

// hear takes a piece of a partition, with its greatest event time.
func (g *generator) hear(id string, greatest int64) {
	p := g.Partition(id, g.now)
	p.Greatest, p.Heard, p.Unstored.behind, p.Unstored.reported = max(p.Greatest, greatest), g.now, 0, false
	g.Greatest, g.Paced = max(g.Greatest, greatest), 0
}

// list takes the spout's partitions, and forgets those that no longer count.
func (g *generator) list(source pipeline.Source) {
	listing := source.Partitions
	if source.Endless && !slices.ContainsFunc(listing, func(p plugins.Partition) bool { return p.Progress != plugins.Finished }) {
		// Waiting for a partition to appear is a silence too.
		listing = []plugins.Partition{{Progress: plugins.CaughtUp}}
		g.Partition("", g.now).Greatest = g.Greatest
	}
	for _, listed := range listing {
		if listed.Progress == plugins.Finished {
			continue
		}
		p := g.Partition(listed.ID, g.now)
		p.Unstored.listed, p.Unstored.name = true, nameOf(listed)
		switch {
		case listed.Progress == plugins.Ready && p.Unstored.behind == 0:
			p.Unstored.behind = g.now
		case listed.Progress == plugins.CaughtUp && p.Unstored.behind != 0: // time out of reach is no silence
			p.Heard, p.Unstored.behind = p.Heard+g.now-p.Unstored.behind, 0
		}
	}
	for id, p := range g.Partitions {
		if !p.Unstored.listed {
			g.Forget(id)
		}
		p.Unstored.listed = false
	}
}

func nameOf(p plugins.Partition) string { return cmp.Or(p.Name, p.ID) }

// idleAt returns the clock time at which a partition stops counting if it stays silent.
func (g *generator) idleAt(p *state.PartitionTime[partitionStatus]) int64 {
	if g.keys.Idle == 0 || g.replays || p.Unstored.behind != 0 {
		return eventtime.Max
	}
	return eventtime.Add(p.Heard, int64(g.keys.Idle))
}

func (g *generator) lessDelay(at int64) int64 {
	return eventtime.Add(at, -int64(g.keys.Delay))
}

// advance works out the watermark.
func (g *generator) advance() {
	least, allIdleAt := g.Greatest, int64(eventtime.Min)
	for _, p := range g.Partitions {
		idleAt := g.idleAt(p)
		allIdleAt = max(allIdleAt, idleAt)
		if idleAt > g.now {
			least = min(least, p.Greatest)
		}
	}
	g.At = max(g.At, g.lessDelay(least))
	if len(g.Partitions) == 0 || allIdleAt > g.now {
		g.Paced = 0
		return
	}
	since := max(allIdleAt, g.Paced)
	g.At, g.Paced = eventtime.Add(g.At, eventtime.Distance(since, g.now)), max(since, g.now)
}

// Reached returns how far the watermark has come.
func (g *generator) Reached() pipeline.StoredWatermark {
	return pipeline.StoredWatermark{At: g.At, Greatest: g.Greatest}
}

// catchUp ends a rebuild by moving the watermark up to where it had been, which partitions that came or
// fell silent later would prevent. It goes only as far as the present delay and the times just seen can explain.
func (g *generator) catchUp(run *pipeline.Run, n *pipeline.Node) {
	if !run.ReplayEnded() {
		return
	}
	switch stored, found := run.Batch.Replay.Watermarks[n.Stored.ID]; {
	case !found:
	case g.keys.Idle > 0 && stored.Greatest <= g.Greatest:
		g.At = max(g.At, stored.At)
	default:
		g.At = max(g.At, min(stored.At, g.lessDelay(g.Greatest)))
	}
}

// followOthers moves on the idle spouts that have never given a time, and so have none
// for the clock's pace to start from. Like idle partitions, they go by the rest.
func followOthers(generators []*generator) {
	complete := int64(eventtime.Max)
	for _, g := range generators {
		if g.Greatest != eventtime.Min {
			complete = min(complete, eventtime.Add(g.At, int64(g.keys.Delay)))
		}
	}
	for _, g := range generators {
		if g.Greatest == eventtime.Min && g.Paced != 0 && complete != eventtime.Max {
			g.At = max(g.At, g.lessDelay(complete))
		}
	}
}

// schedule sets when a batch is due, given the watermark that something waits for.
func (g *generator) schedule(awaited int64) {
	g.due, g.awaited = eventtime.Max, awaited != eventtime.Max
	switch {
	case !g.awaited, g.Paced != 0 && g.At == eventtime.Min:
	case g.Paced != 0 && awaited > g.At:
		g.due = eventtime.Add(g.now, eventtime.Distance(g.At, awaited))
	case g.Paced != 0:
		g.due = g.now + eventtime.PollInterval
	default:
		for _, p := range g.Partitions {
			if idleAt := g.idleAt(p); idleAt > g.now {
				g.due = min(g.due, idleAt)
			}
		}
	}
}

func (g *generator) Due() int64 {
	switch {
	case g.now == 0 && g.keys.Idle > 0 && len(g.Partitions) > 0:
		return 1 // only a batch can tell what waits for the watermark
	case g.due == eventtime.Max:
		return 0
	}
	return g.due
}

func (g *generator) Waiting() bool { return g.awaited }

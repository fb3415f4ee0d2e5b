package read

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// A spout's watermark is stored in parts like this one. A snapshot lists every
// partition, and a batch's change those that it touched.
//
//	version     uvarint, 1
//	watermark   varint, Unix nanoseconds, like all times here
//	greatest    varint, the greatest event time of any partition
//	paced       varint, the clock time up to which an idle watermark has followed the clock, or 0
//	partitions  uvarint count, then for each: id, varint greatest event time, varint clock time last heard
//	forgotten   uvarint count, then each id
//
// An id is a uvarint length and its bytes. A varint is zigzag.
const watermarkVersion = 1

// generator is the memory of a spout with a watermark.
type generator struct {
	spout      *topology.Spout
	at         int64
	greatest   int64
	paced      int64
	partitions map[string]*partitionTime // the unfinished ones

	// The rest is not stored.
	now      int64 // of the last batch, or 0
	due      int64
	awaited  bool
	reported int64 // when quiet partitions were last reported
}

type partitionTime struct {
	greatest int64
	heard    int64 // the clock time from which its silence counts

	name     string
	behind   int64 // the clock time since which it has not been caught up, or 0
	listed   bool
	touched  bool
	reported bool // during this silence
}

func describeWatermark(spout *topology.Spout) *state.Descriptor {
	return &state.Descriptor{Name: `spout "` + spout.Name + `", watermark`, Signature: "a watermark", New: func() state.Operator {
		return &generator{spout: spout, at: eventtime.Min, greatest: eventtime.Min, partitions: map[string]*partitionTime{}}
	}}
}

func (g *generator) partition(id string, now int64) *partitionTime {
	p := g.partitions[id]
	if p == nil {
		p = &partitionTime{greatest: eventtime.Min, heard: now, touched: true}
		g.partitions[id] = p
	}
	return p
}

// resume starts a batch. Nobody could send to a rich spout while no run was listening,
// so that time is no silence.
func (g *generator) resume(now int64) {
	if g.now == 0 && g.spout.Kind == topology.RichSpout {
		g.paced = 0
		for _, p := range g.partitions {
			p.heard, p.touched = now, true
		}
	}
	g.now = now
}

// hear takes a piece of a partition, with its greatest event time.
func (g *generator) hear(id string, greatest int64) {
	p := g.partition(id, g.now)
	p.greatest, p.heard, p.behind, p.touched, p.reported = max(p.greatest, greatest), g.now, 0, true, false
	g.greatest, g.paced = max(g.greatest, greatest), 0
}

// list takes the spout's partitions, and returns the ids of those that no longer count.
func (g *generator) list(source pipeline.Source) (forgotten []string) {
	listing := source.Partitions
	if source.Endless && !slices.ContainsFunc(listing, func(p plugins.Partition) bool { return p.Progress != plugins.Finished }) {
		// Waiting for a partition to appear is a silence too.
		listing = []plugins.Partition{{Progress: plugins.CaughtUp}}
		g.partition("", g.now).greatest = g.greatest
	}
	for _, listed := range listing {
		if listed.Progress == plugins.Finished {
			continue
		}
		p := g.partition(listed.ID, g.now)
		p.listed, p.name = true, nameOf(listed)
		switch {
		case listed.Progress == plugins.Ready && p.behind == 0:
			p.behind = g.now
		case listed.Progress == plugins.CaughtUp && p.behind != 0: // time out of reach is no silence
			p.heard, p.behind, p.touched = p.heard+g.now-p.behind, 0, true
		}
	}
	for id, p := range g.partitions {
		if !p.listed {
			forgotten = append(forgotten, id)
			delete(g.partitions, id)
		}
		p.listed = false
	}
	slices.Sort(forgotten)
	return forgotten
}

func nameOf(p plugins.Partition) string { return cmp.Or(p.Name, p.ID) }

// idleAt returns the clock time at which a partition stops counting if it stays silent.
func (g *generator) idleAt(p *partitionTime) int64 {
	if g.spout.Watermark.Idle == 0 || p.behind != 0 {
		return eventtime.Max
	}
	return eventtime.Add(p.heard, int64(g.spout.Watermark.Idle))
}

func (g *generator) lessDelay(at int64) int64 {
	return eventtime.Add(at, -int64(g.spout.Watermark.Delay))
}

// advance works out the watermark.
func (g *generator) advance() {
	least, allIdleAt := g.greatest, int64(eventtime.Min)
	for _, p := range g.partitions {
		idleAt := g.idleAt(p)
		if allIdleAt = max(allIdleAt, idleAt); idleAt > g.now {
			least = min(least, p.greatest)
		}
	}
	g.at = max(g.at, g.lessDelay(least))
	if len(g.partitions) == 0 || allIdleAt > g.now {
		g.paced = 0
		return
	}
	since := max(allIdleAt, g.paced)
	g.at, g.paced = eventtime.Add(g.at, eventtime.Distance(since, g.now)), max(since, g.now)
}

// followOthers moves on the idle spouts that have never given a time, and so have none
// for the clock's pace to start from. Like idle partitions, they go by the rest.
func followOthers(generators []*generator) {
	complete := int64(eventtime.Max)
	for _, g := range generators {
		if g.greatest != eventtime.Min {
			complete = min(complete, eventtime.Add(g.at, int64(g.spout.Watermark.Delay)))
		}
	}
	for _, g := range generators {
		if g.greatest == eventtime.Min && g.paced != 0 && complete != eventtime.Max {
			g.at = max(g.at, g.lessDelay(complete))
		}
	}
}

// schedule sets when a batch is due, given the watermark that something waits for.
func (g *generator) schedule(awaited int64) {
	g.due, g.awaited = eventtime.Max, awaited != eventtime.Max
	switch {
	case !g.awaited, g.paced != 0 && g.at == eventtime.Min:
	case g.paced != 0 && awaited > g.at:
		g.due = eventtime.Add(g.now, eventtime.Distance(g.at, awaited))
	case g.paced != 0:
		g.due = g.now + eventtime.PollInterval
	default:
		for _, p := range g.partitions {
			if idleAt := g.idleAt(p); idleAt > g.now {
				g.due = min(g.due, idleAt)
			}
		}
	}
}

func (g *generator) Due() int64 {
	switch {
	case g.now == 0 && g.spout.Watermark.Idle > 0 && len(g.partitions) > 0:
		return 1 // only a batch can tell what waits for the watermark
	case g.due == eventtime.Max:
		return 0
	}
	return g.due
}

func (g *generator) Waiting() bool { return g.awaited }

func (g *generator) EstimateBytes() int64 { return 32 + 48*int64(len(g.partitions)) }

func (g *generator) Snapshot() [][]byte {
	return [][]byte{g.encode(nil, slices.Sorted(maps.Keys(g.partitions)), nil)}
}

// encodeChange appends the partitions touched since it was last called.
func (g *generator) encodeChange(dst []byte, forgotten []string) []byte {
	var touched []string
	for id, p := range g.partitions {
		if p.touched {
			touched, p.touched = append(touched, id), false
		}
	}
	slices.Sort(touched)
	return g.encode(dst, touched, forgotten)
}

func (g *generator) encode(dst []byte, ids, forgotten []string) []byte {
	appendID := func(id string) { dst = append(binary.AppendUvarint(dst, uint64(len(id))), id...) }
	dst = binary.AppendUvarint(dst, watermarkVersion)
	for _, at := range []int64{g.at, g.greatest, g.paced} {
		dst = binary.AppendVarint(dst, at)
	}
	dst = binary.AppendUvarint(dst, uint64(len(ids)))
	for _, id := range ids {
		appendID(id)
		dst = binary.AppendVarint(binary.AppendVarint(dst, g.partitions[id].greatest), g.partitions[id].heard)
	}
	dst = binary.AppendUvarint(dst, uint64(len(forgotten)))
	for _, id := range forgotten {
		appendID(id)
	}
	return dst
}

func (g *generator) Load(stored []byte) error {
	in := state.Reader{Rest: stored}
	if version := in.Uvarint(); in.Err == nil && version != watermarkVersion {
		return fmt.Errorf("the watermark is stored in format %d, which needs a newer tridentctl", version)
	}
	g.at, g.greatest, g.paced = in.Varint(), in.Varint(), in.Varint()
	for range in.Length() {
		id := in.Text()
		g.partitions[id] = &partitionTime{greatest: in.Varint(), heard: in.Varint()}
	}
	for range in.Length() {
		delete(g.partitions, in.Text())
	}
	in.Require(len(in.Rest) == 0)
	return in.Err
}

package operator

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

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

// spoutClock is the memory of a spout with a watermark.
type spoutClock struct {
	spout      *topology.Spout
	at         int64
	greatest   int64
	paced      int64
	partitions map[string]*partitionClock // the unfinished ones

	// The rest is not stored.
	now      int64 // of the last batch, or 0
	due      int64
	awaited  bool
	reported int64 // when quiet partitions were last reported
}

type partitionClock struct {
	greatest int64
	heard    int64 // the clock time from which its silence counts

	name     string
	behind   int64 // the clock time since which it has not been caught up, or 0
	listed   bool
	touched  bool
	reported bool // during this silence
}

func spoutHolding(spout *topology.Spout) *Holding {
	if spout.Watermark == nil {
		return nil
	}
	return &Holding{Name: `spout "` + spout.Name + `", watermark`, Signature: "a watermark", New: func() Memory {
		return &spoutClock{spout: spout, at: dawn, greatest: dawn, partitions: map[string]*partitionClock{}}
	}}
}

func (c *spoutClock) partition(id string, now int64) *partitionClock {
	p := c.partitions[id]
	if p == nil {
		p = &partitionClock{greatest: dawn, heard: now, touched: true}
		c.partitions[id] = p
	}
	return p
}

// resume starts a batch. Nobody could send to a rich spout while no run was listening,
// so that time is no silence.
func (c *spoutClock) resume(now int64) {
	if c.now == 0 && c.spout.Kind == topology.RichSpout {
		c.paced = 0
		for _, p := range c.partitions {
			p.heard, p.touched = now, true
		}
	}
	c.now = now
}

// hear takes a piece of a partition, with its greatest event time.
func (c *spoutClock) hear(id string, greatest int64) {
	p := c.partition(id, c.now)
	p.greatest, p.heard, p.behind, p.touched, p.reported = max(p.greatest, greatest), c.now, 0, true, false
	c.greatest, c.paced = max(c.greatest, greatest), 0
}

// list takes the spout's partitions, and returns the ids of those that no longer count.
func (c *spoutClock) list(source Source) (forgotten []string) {
	listing := source.Partitions
	if source.Endless && !slices.ContainsFunc(listing, func(p plugins.Partition) bool { return p.Progress != plugins.Finished }) {
		// Waiting for a partition to appear is a silence too.
		listing = []plugins.Partition{{Progress: plugins.CaughtUp}}
		c.partition("", c.now).greatest = c.greatest
	}
	for _, listed := range listing {
		if listed.Progress == plugins.Finished {
			continue
		}
		p := c.partition(listed.ID, c.now)
		p.listed, p.name = true, nameOf(listed)
		switch {
		case listed.Progress == plugins.Ready && p.behind == 0:
			p.behind = c.now
		case listed.Progress == plugins.CaughtUp && p.behind != 0: // time out of reach is no silence
			p.heard, p.behind, p.touched = p.heard+c.now-p.behind, 0, true
		}
	}
	for id, p := range c.partitions {
		if !p.listed {
			forgotten = append(forgotten, id)
			delete(c.partitions, id)
		}
		p.listed = false
	}
	slices.Sort(forgotten)
	return forgotten
}

func nameOf(p plugins.Partition) string { return cmp.Or(p.Name, p.ID) }

// idleAt returns the clock time at which a partition stops counting if it stays silent.
func (c *spoutClock) idleAt(p *partitionClock) int64 {
	if c.spout.Watermark.Idle == 0 || p.behind != 0 {
		return never
	}
	return shifted(p.heard, int64(c.spout.Watermark.Idle))
}

func (c *spoutClock) lessDelay(at int64) int64 { return shifted(at, -int64(c.spout.Watermark.Delay)) }

// advance works out the watermark.
func (c *spoutClock) advance() {
	least, allIdleAt := c.greatest, int64(dawn)
	for _, p := range c.partitions {
		idleAt := c.idleAt(p)
		if allIdleAt = max(allIdleAt, idleAt); idleAt > c.now {
			least = min(least, p.greatest)
		}
	}
	c.at = max(c.at, c.lessDelay(least))
	if len(c.partitions) == 0 || allIdleAt > c.now {
		c.paced = 0
		return
	}
	since := max(allIdleAt, c.paced)
	c.at, c.paced = shifted(c.at, distance(since, c.now)), max(since, c.now)
}

// followOthers moves on the idle spouts that have never given a time, and so have none
// for the clock's pace to start from. Like idle partitions, they go by the rest.
func followOthers(clocks []*spoutClock) {
	complete := int64(never)
	for _, c := range clocks {
		if c.greatest != dawn {
			complete = min(complete, shifted(c.at, int64(c.spout.Watermark.Delay)))
		}
	}
	for _, c := range clocks {
		if c.greatest == dawn && c.paced != 0 && complete != never {
			c.at = max(c.at, c.lessDelay(complete))
		}
	}
}

// pacePoll spaces the batches of an idle spout whose reader lags by an unknown amount.
const pacePoll = int64(time.Second)

// schedule sets when a batch is due, given the watermark that something waits for.
func (c *spoutClock) schedule(awaited int64) {
	c.due, c.awaited = never, awaited != never
	switch {
	case !c.awaited, c.paced != 0 && c.at == dawn:
	case c.paced != 0 && awaited > c.at:
		c.due = shifted(c.now, distance(c.at, awaited))
	case c.paced != 0:
		c.due = c.now + pacePoll
	default:
		for _, p := range c.partitions {
			if idleAt := c.idleAt(p); idleAt > c.now {
				c.due = min(c.due, idleAt)
			}
		}
	}
}

func (c *spoutClock) Due() int64 {
	switch {
	case c.now == 0 && c.spout.Watermark.Idle > 0 && len(c.partitions) > 0:
		return 1 // only a batch can tell what waits for the watermark
	case c.due == never:
		return 0
	}
	return c.due
}

func (c *spoutClock) Waiting() bool { return c.awaited }

func (c *spoutClock) EstimateBytes() int64 { return 32 + 48*int64(len(c.partitions)) }

func (c *spoutClock) Snapshot() [][]byte {
	return [][]byte{c.encode(nil, slices.Sorted(maps.Keys(c.partitions)), nil)}
}

// encodeChange appends the partitions touched since it was last called.
func (c *spoutClock) encodeChange(dst []byte, forgotten []string) []byte {
	var touched []string
	for id, p := range c.partitions {
		if p.touched {
			touched, p.touched = append(touched, id), false
		}
	}
	slices.Sort(touched)
	return c.encode(dst, touched, forgotten)
}

func (c *spoutClock) encode(dst []byte, ids, forgotten []string) []byte {
	appendID := func(id string) { dst = append(binary.AppendUvarint(dst, uint64(len(id))), id...) }
	dst = binary.AppendUvarint(dst, watermarkVersion)
	for _, at := range []int64{c.at, c.greatest, c.paced} {
		dst = binary.AppendVarint(dst, at)
	}
	dst = binary.AppendUvarint(dst, uint64(len(ids)))
	for _, id := range ids {
		appendID(id)
		dst = binary.AppendVarint(binary.AppendVarint(dst, c.partitions[id].greatest), c.partitions[id].heard)
	}
	dst = binary.AppendUvarint(dst, uint64(len(forgotten)))
	for _, id := range forgotten {
		appendID(id)
	}
	return dst
}

func (c *spoutClock) Load(stored []byte) error {
	in := storedReader{src: stored}
	if version := in.uvarint(); in.err == nil && version != watermarkVersion {
		return fmt.Errorf("the watermark is stored in format %d, which needs a newer tridentctl", version)
	}
	c.at, c.greatest, c.paced = in.varint(), in.varint(), in.varint()
	for range in.length() {
		id := in.text()
		c.partitions[id] = &partitionClock{greatest: in.varint(), heard: in.varint()}
	}
	for range in.length() {
		delete(c.partitions, in.text())
	}
	in.require(len(in.src) == 0)
	return in.err
}

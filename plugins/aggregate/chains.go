package aggregate

import (
	"slices"
	"sync"
)

// chains assigns entries, numbered from 0 as they are added, to groups. The
// entries of all groups share their owner's arrays, so a small group costs a few
// words, and adding to a large one moves nothing.
type chains struct {
	groups   []chain
	previous []uint32 // for each entry, the one before it in its group
}

// A chain is a group's entries. Once they have given way to a sketch, length is
// sketched and last is the sketch's number.
type chain struct{ last, length uint32 }

const sketched = ^uint32(0)

func (c *chains) Grow(n int) { c.groups = grow(c.groups, n) }

func (c *chains) reset() { c.groups, c.previous = c.groups[:0], c.previous[:0] }

// link gives the next entry to group g.
func (c *chains) link(g uint32) {
	group := &c.groups[g]
	c.previous = append(c.previous, group.last)
	group.last = uint32(len(c.previous) - 1)
	group.length++
}

// dropOldest takes the first n entries from group g. A chain is read from its end, so
// shortening it is enough.
func (c *chains) dropOldest(g, n uint32) { c.groups[g].length -= n }

// entries returns those of group g in the order they were added, reusing buffer.
func (c *chains) entries(buffer []uint32, g uint32) []uint32 { return c.walk(buffer, c.groups[g]) }

// walk returns the entries of a chain in the order they were added, reusing buffer.
func (c *chains) walk(buffer []uint32, group chain) []uint32 {
	entries := grow(buffer[:0], int(group.length))
	for i, entry := len(entries)-1, group.last; i >= 0; i-- {
		entries[i], entry = entry, c.previous[entry]
	}
	return entries
}

// walkStride chains are followed side by side, so that their cache misses overlap.
const walkStride = 128

// walkRoom is the scratch space of eachEntries.
type walkRoom struct{ entries, places []uint32 }

var walkRooms = sync.Pool{New: func() any { return new(walkRoom) }}

// eachEntries calls visit with the entries of some groups at a time, one group's after another's, and
// with the place in groups of the one that each belongs to.
func (c *chains) eachEntries(groups []uint32, visit func(entries, places []uint32)) {
	room := walkRooms.Get().(*walkRoom)
	defer walkRooms.Put(room)
	for start := 0; start < len(groups); start += walkStride {
		c.walkSideBySide(room, groups[start:min(start+walkStride, len(groups))], uint32(start))
		visit(room.entries, room.places)
	}
}

func (c *chains) walkSideBySide(room *walkRoom, groups []uint32, firstPlace uint32) {
	type walker struct{ entry, start, end, place uint32 }
	var all [walkStride]walker
	var total uint32
	n := 0
	for i, g := range groups {
		group := c.groups[g]
		all[n] = walker{group.last, total, total + group.length, firstPlace + uint32(i)}
		total, n = total+group.length, n+int(min(group.length, 1))
	}
	entries, places := slices.Grow(room.entries[:0], int(total))[:total], slices.Grow(room.places[:0], int(total))[:total]
	for n > 1 {
		walkers := all[:n]
		n = 0
		for _, w := range walkers {
			entries[w.end-1], places[w.end-1] = w.entry, w.place
			all[n] = walker{c.previous[w.entry], w.start, w.end - 1, w.place}
			n += int(min(w.end-1-w.start, 1))
		}
	}
	for w := all[0]; n == 1 && w.end > w.start; w.entry, w.end = c.previous[w.entry], w.end-1 {
		entries[w.end-1], places[w.end-1] = w.entry, w.place
	}
	room.entries, room.places = entries, places
}

// sketchOf returns the number of the sketch of group g, if it has one.
func (c *chains) sketchOf(g uint32) (number uint32, found bool) {
	return c.groups[g].last, c.groups[g].length == sketched
}

// setSketch makes group g refer to a sketch. Its entries stay behind unused,
// which at most doubles what the sketch costs.
func (c *chains) setSketch(g uint32, number int) { c.groups[g] = chain{uint32(number), sketched} }

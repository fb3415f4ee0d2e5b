package layers

import "math"

// The times that are not those of a write.
const (
	Untimed = math.MaxInt64 // of an entry that was written without a ttl
	Dropped = math.MinInt64 // of one that has expired or was removed

	NoCutoff   = math.MinInt64     // the cutoff that drops nothing
	LatestTime = math.MaxInt64 - 1 // the cutoff that drops every timed entry
)

// Effect is what a layer does to the times of older entries.
type Effect struct {
	cutoff    int64 // entries with a time at or before this are dropped
	forgets   bool  // the others that have a time get the time forgotten
	forgotten int64
	untimed   int64 // the time that untimed entries get
}

var (
	// NoEffect changes nothing.
	NoEffect = Effect{cutoff: NoCutoff, untimed: Untimed}
	// WithoutTTL is the effect of a change made without a ttl, which forgets all times.
	WithoutTTL = Effect{cutoff: NoCutoff, forgets: true, forgotten: Untimed, untimed: Untimed}
)

// UnderTTL returns the effect of a change made under a ttl. It counts untimed entries as written
// now, and then drops those that were written at or before the cutoff.
func UnderTTL(cutoff, now int64) Effect {
	return Effect{cutoff: NoCutoff, untimed: now}.Then(Hiding(cutoff))
}

// Hiding returns the effect that only drops the entries written at or before the cutoff.
func Hiding(cutoff int64) Effect { return Effect{cutoff: cutoff, untimed: Untimed} }

// Cutoff returns a time such that all entries written at or before it are dropped.
func (e Effect) Cutoff() int64 { return e.cutoff }

// Apply returns what becomes of an entry's time.
func (e Effect) Apply(time int64) int64 {
	switch {
	case time == Untimed:
		return e.untimed
	case time <= e.cutoff:
		return Dropped
	case e.forgets:
		return e.forgotten
	}
	return time
}

// Then returns the effect of e followed by a later one.
func (e Effect) Then(later Effect) Effect {
	e.untimed = later.Apply(e.untimed)
	if e.forgets {
		e.forgotten = later.Apply(e.forgotten)
	} else {
		e.cutoff, e.forgets, e.forgotten = max(e.cutoff, later.cutoff), later.forgets, later.forgotten
	}
	return e
}

// effects gives the combined effect of any range of layers.
type effects struct {
	before, after []Effect // by layer, of all those below it and above it
	tree          []Effect // a segment tree, whose second half is the layers' own
}

func (t *effects) build(layers []layer) {
	n := len(layers)
	t.before, t.after, t.tree = resized(t.before, n), resized(t.after, n), resized(t.tree, 2*n)
	below, above := NoEffect, NoEffect
	for i, j := 0, n-1; i < n; i, j = i+1, j-1 {
		t.before[i], below = below, below.Then(layers[i].effect)
		t.after[j], above = above, layers[j].effect.Then(above)
		t.tree[n+i] = layers[i].effect
	}
	for i := n - 1; i > 0; i-- {
		t.tree[i] = t.tree[2*i].Then(t.tree[2*i+1])
	}
}

// between returns the effect of the layers above one and below another.
func (t *effects) between(lower, upper uint32) Effect {
	left, right, n := NoEffect, NoEffect, uint32(len(t.before))
	for from, to := n+lower+1, n+upper; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			left = left.Then(t.tree[from])
		}
		if to%2 == 1 {
			right = t.tree[to-1].Then(right)
		}
	}
	return left.Then(right)
}

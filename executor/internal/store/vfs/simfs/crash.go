package simfs

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// Loss says what a crash does to the changes that were not synced.
type Loss struct {
	// Share is the chance that each is lost, regardless of their order. Between 0 and 1,
	// a lost write may also land in part, and leave rubbish where it made the file longer.
	Share float64
	Seed  uint64
}

// The two extremes.
var (
	LoseNothing = Loss{Share: 0}
	LoseAll     = Loss{Share: 1}
)

// Losses returns the two extremes and n random losses, which differ for each seed.
func Losses(seed, n int) []Loss {
	losses := []Loss{LoseAll, LoseNothing}
	for i := range n {
		losses = append(losses, Loss{Share: []float64{0.5, 0.25, 0.75}[i%3], Seed: uint64(seed*n + i)})
	}
	return losses
}

func (l Loss) String() string { return fmt.Sprintf("a power cut losing %v (seed %d)", l.Share, l.Seed) }

// Kill returns the disk as it would be if every process died now: nothing is lost or
// locked, but what was not synced still is not. The copy has no hook and no size limit,
// and f carries on undisturbed.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies := map[*inode]*inode{nil: nil}
	copyOf := func(n *inode) *inode {
		if _, done := copies[n]; !done {
			copies[n] = &inode{slices.Clone(n.cached), n.durable, slices.Clone(n.pending)}
		}
		return copies[n]
	}
	after := New()
	for dir, from := range f.folders {
		to := newFolder()
		for name, node := range from.names {
			to.names[name] = copyOf(node)
		}
		for name, node := range from.durable {
			to.durable[name] = copyOf(node)
		}
		for _, r := range from.pending {
			to.pending = append(to.pending, relink{r.from, r.to, copyOf(r.node)})
		}
		after.folders[dir] = to
	}
	return after
}

// Crash is Kill and then a power cut.
func (f *FS) Crash(loss Loss) *FS {
	after := f.Kill()
	c := cut{loss.Share, rand.New(rand.NewPCG(loss.Seed, 0))}
	for _, dir := range slices.Sorted(maps.Keys(after.folders)) {
		d := after.folders[dir]
		for _, r := range d.pending {
			if !c.loses() {
				r.apply(d.durable)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(d.durable)) {
			content := c.content(d.durable[name])
			d.durable[name] = &inode{cached: slices.Clone(content), durable: content}
		}
		d.names, d.pending = maps.Clone(d.durable), nil
	}
	return after
}

type cut struct {
	share  float64
	random *rand.Rand
}

func (c cut) loses() bool { return c.random.Float64() < c.share }

func (c cut) content(n *inode) []byte {
	content := slices.Clone(n.durable)
	for _, e := range n.pending {
		switch {
		case !c.loses():
			content = e.apply(content)
		case c.share < 1 && !e.truncate && c.random.IntN(3) > 0:
			content = c.tear(e, content)
		}
	}
	return content
}

// tear stores some pieces of a write. They are cut at any byte, which is worse than a disk does.
func (c cut) tear(e edit, content []byte) []byte {
	if c.random.IntN(2) == 0 {
		for len(content) < e.end() {
			content = append(content, byte(c.random.Uint32()))
		}
	}
	for start := 0; start < len(e.data); {
		end := min(len(e.data), start+1+c.random.IntN(len(e.data)))
		if !c.loses() {
			content = edit{offset: e.offset + start, data: e.data[start:end]}.apply(content)
		}
		start = end
	}
	return content
}

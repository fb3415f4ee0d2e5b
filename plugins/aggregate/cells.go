package aggregate

import (
	"tridentctl/internal/wire"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// cells holds one value of any type for each group, nil at first. It frees
// overwritten text and elements once they outweigh what is in use.
type cells struct {
	vector     tuple.Vector
	live, dead int // by weight
}

// compactionSlack keeps a few small cells from being compacted at every write.
const compactionSlack = 1024

func newCells(t tuple.Type) cells { return cells{vector: emptyVector(t)} }

// emptyVector is tuple.NewVector without the allocation.
func emptyVector(t tuple.Type) tuple.Vector {
	if t.IsList() {
		return *tuple.NewVector(t)
	}
	return tuple.Vector{Type: t}
}

// weight returns about how many bytes row i holds outside the row itself.
func weight(v *tuple.Vector, i int) int {
	if len(v.Spans) == 0 {
		return 0
	}
	span := v.Spans[i]
	if v.Type.IsText() {
		return span.Len()
	}
	total := 8 * span.Len()
	for k := span.Start; k < span.End; k++ {
		total += weight(v.Elems, int(k))
	}
	return total
}

func (c *cells) len() int { return c.vector.Len() }

func (c *cells) grow(n int) {
	had, v := c.len(), &c.vector
	if n <= had {
		return
	}
	v.Resize(n)
	v.SetNil(had)
	for g := had; g < n; g++ {
		v.Nils[g] = true
	}
	if len(v.Spans) > 0 {
		clear(v.Spans[had:])
	}
}

func (c *cells) reset() {
	c.vector.Reset()
	c.live, c.dead = 0, 0
}

func (c *cells) set(g int, src *tuple.Vector, row int) {
	old := weight(&c.vector, g)
	c.vector.SetFrom(g, src, row)
	c.noteOverwrite(old, weight(&c.vector, g))
}

// setEach is set for many cells. Cell groups[i] gets row rows[i].
func (c *cells) setEach(groups []uint32, src *tuple.Vector, rows []uint32) {
	v, layout := &c.vector, c.vector.Type.Layout()
	for i, row := range rows[:len(groups)] {
		switch g := int(groups[i]); {
		case layout == tuple.IntLayout && len(v.Nils) > 0:
			v.Ints[g], v.Nils[g] = src.Ints[row], src.IsNil(int(row))
		case layout == tuple.TextLayout && !src.IsNil(int(row)):
			old, text := v.Spans[g].Len(), src.Text(int(row))
			v.Bytes = bigarray.Grow(v.Bytes, len(text))
			v.SetText(g, text)
			c.noteOverwrite(old, len(text))
		default:
			c.set(g, src, int(row))
		}
	}
}

// noteOverwrite is given a cell's weights before and after.
func (c *cells) noteOverwrite(old, now int) {
	c.live += now - old
	c.dead += old
	if old > 0 && c.dead > c.live+c.len()+compactionSlack {
		c.vector.Compact()
		c.dead = 0
	}
}

// storedSize estimates the bytes that the cells take when stored.
func (c *cells) storedSize() int {
	size := c.live + 2*c.len() + 7*(len(c.vector.Floats)+len(c.vector.Decimals))
	for _, x := range c.vector.Ints {
		size += varintSize(x)
	}
	return size
}

// read adds a cell, and reports whether it could.
func (c *cells) read(r *wire.Reader) bool {
	if !readValue(r, &c.vector) {
		return false
	}
	c.live += weight(&c.vector, c.len()-1)
	return true
}

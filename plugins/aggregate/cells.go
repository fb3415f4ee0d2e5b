package aggregate

import (
	"runtime"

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
	for nils, filled := v.Nils[had:], 1; filled < len(nils); filled *= 2 {
		copy(nils[filled:], nils[:filled])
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
	rows = rows[:len(groups)]
	if layout == tuple.IntLayout && len(v.Nils) > 0 {
		setCells(v.Ints, groups, src.Ints, rows)
		if len(src.Nils) > 0 {
			setCells(v.Nils, groups, src.Nils, rows)
		} else {
			fillCells(v.Nils, groups, false)
		}
		return
	}
	if layout == tuple.TextLayout {
		touchTexts(src, rows)
	}
	for i, row := range rows {
		g := int(groups[i])
		if layout != tuple.TextLayout || src.IsNil(int(row)) {
			c.set(g, src, int(row))
			continue
		}
		old, text := v.Spans[g].Len(), src.Text(int(row))
		if len(v.Bytes)+len(text) > cap(v.Bytes) {
			v.Bytes = bigarray.Grow(v.Bytes, len(text))
		}
		v.SetText(g, text)
		c.noteOverwrite(old, len(text))
	}
}

func setCells[T int64 | bool](dst []T, groups []uint32, src []T, rows []uint32) {
	for i, row := range rows[:len(groups)] {
		dst[groups[i]] = src[row]
	}
}

func fillCells(dst []bool, groups []uint32, x bool) {
	for _, g := range groups {
		dst[g] = x
	}
}

// touchTexts brings texts into cache. A loop that does nothing else has many misses under way at once.
func touchTexts(v *tuple.Vector, rows []uint32) {
	var touched byte
	for _, row := range rows {
		if span := v.Spans[row]; span.Len() > 0 && !v.IsNil(int(row)) {
			touched += v.Bytes[span.Start] + v.Bytes[span.End-1]
		}
	}
	runtime.KeepAlive(touched)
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

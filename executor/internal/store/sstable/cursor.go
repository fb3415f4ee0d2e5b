package sstable

import "math"

// readAheadBytes is the most that one read takes in, unless a single block is larger.
const readAheadBytes = 64 << 10

// Cursor reads a run's blocks in order. It holds about 100 KiB.
type Cursor struct {
	run      *Run
	from, to uint64
	caches   bool // a whole run is read once, so its index is not worth keeping

	pages, page index
	nextPage    int
	next        int // in page
	opened      bool

	buffer    []byte
	start     int64 // the offset of buffer
	readAhead int64
	block     Block
	err       error
}

// Scan returns a cursor over the blocks that overlap the keys from one to another, both included.
func (r *Run) Scan(from, to uint64) *Cursor {
	return &Cursor{run: r, from: from, to: to, caches: from > 0 || to < math.MaxUint64, readAhead: readAheadBytes}
}

// Seek skips the blocks that end before key. It never goes back.
func (c *Cursor) Seek(key uint64) {
	c.from = max(c.from, key)
	c.readAhead = BlockBytes // it grows again if the reading goes on from there
}

// Peek returns the range of the block that Next would read, if there is one.
func (c *Cursor) Peek() (first, last uint64, found bool) {
	if !c.advance() || c.page.first(c.next) > c.to {
		return 0, 0, false
	}
	return c.page.first(c.next), c.page.last(c.next), true
}

// advance finds the next block that reaches c.from, and reports whether there is one.
func (c *Cursor) advance() bool {
	if !c.opened && c.from <= c.run.Last && c.to >= c.run.First {
		c.pages, c.err = c.run.file.loadIndex(c.run.index, c.caches)
	}
	c.opened = true
	for c.err == nil {
		if c.next < c.page.len() && c.page.last(c.next) < c.from {
			c.next = c.page.search(c.next, c.from)
		}
		if c.next < c.page.len() {
			return true
		}
		c.nextPage = c.pages.search(c.nextPage, c.from)
		if c.nextPage == c.pages.len() || c.pages.first(c.nextPage) > c.to {
			return false
		}
		c.page, c.err = c.run.file.loadIndex(c.pages.extent(c.nextPage), c.caches)
		c.nextPage, c.next = c.nextPage+1, 0
	}
	return false
}

// Next reads a block. It returns false at the end, and after an error.
func (c *Cursor) Next() bool {
	if _, _, found := c.Peek(); !found {
		return false
	}
	if e := c.page.extent(c.next); e.offset < c.start || e.end() > c.start+int64(len(c.buffer)) {
		c.fill(e)
	}
	if c.err == nil {
		c.block, c.err = c.run.file.block(c.page.rows, c.next, c.buffer, c.start)
		c.next++
	}
	return c.err == nil
}

// fill reads the next block, which lies at e, and some of those after it.
func (c *Cursor) fill(e extent) {
	for i := c.next + 1; i < c.page.len() && c.page.first(i) <= c.to && c.page.extent(i).end()-e.offset <= c.readAhead; i++ {
		e.length = c.page.extent(i).end() - e.offset
	}
	c.buffer, c.err = c.run.file.read(c.buffer, e)
	c.start, c.readAhead = e.offset, min(4*c.readAhead, readAheadBytes)
}

// Block returns what Next has read.
func (c *Cursor) Block() Block { return c.block }

// Err returns the error that ended the cursor, if any. Check it when Next or Peek finds nothing.
func (c *Cursor) Err() error { return c.err }

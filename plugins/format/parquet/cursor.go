package parquet

import "tridentctl/plugins/format/parquet/internal/footer"

// cursor goes through the entries of one leaf, which are its values and its nulls, across pages.
type cursor struct {
	leaf    *footer.Node
	shared  []*sharedPage
	decoded []*decodedPage

	at             int // among the pages
	page           *decodedPage
	entry, entries int
}

// open decodes the pages, and moves to a row that starts in the first.
func (c *cursor) open(pages []*sharedPage, row int) error {
	c.leaf, c.shared = pages[0].leaf, pages
	for _, p := range pages {
		d, err := p.acquire()
		if err != nil {
			return err
		}
		c.decoded = append(c.decoded, d)
	}
	c.page, c.entry, c.entries = c.decoded[0], row-pages[0].firstRow, pages[0].Count
	if c.leaf.Repetition > 0 {
		c.entry = int(c.page.rowStarts[c.entry])
	}
	return nil
}

// close releases the pages after the rows from start to end have been read.
func (c *cursor) close(start, end int) {
	for _, p := range c.shared[:len(c.decoded)] {
		p.release(start, end)
	}
	*c = cursor{}
}

// advance moves on by entries of the current page.
func (c *cursor) advance(count int) {
	if c.entry += count; c.entry == c.entries && c.at+1 < len(c.decoded) {
		c.at++
		c.page, c.entry, c.entries = c.decoded[c.at], 0, c.shared[c.at].Count
	}
}

func (c *cursor) isAtEnd() bool { return c.entry >= c.entries }

// definition returns the current entry's level, which is 0 at the end.
func (c *cursor) definition() uint32 {
	switch {
	case c.isAtEnd():
		return 0
	case len(c.page.Definitions) == 0:
		return c.leaf.Definition
	default:
		return c.page.Definitions[c.entry]
	}
}

// repetition returns the current entry's level, which is 0 at the end.
func (c *cursor) repetition() uint32 {
	if c.isAtEnd() || len(c.page.Repetitions) == 0 {
		return 0
	}
	return c.page.Repetitions[c.entry]
}

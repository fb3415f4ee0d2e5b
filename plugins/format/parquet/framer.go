package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"tridentctl/plugins"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/format/parquet/internal/page"
	"tridentctl/plugins/tuple"
)

const (
	// leastReadBytes is what each column reads at a time, however many share a framer's readBytes.
	leastReadBytes = 32 << 10
	// leastSharedBytes is what they read together. The part of a page that a read ends in is copied.
	leastSharedBytes = 1 << 20
	// mostFetches is how many columns are fetched at once, since each may be a request to a server.
	mostFetches = 16
	// leastValueBytes is what a value counts for, however well it is encoded.
	leastValueBytes = 4
)

// framer cuts a file into runs of rows, none of which spans two row groups.
type framer struct {
	*index
	sources   []*source // of the needed fields
	readBytes int

	group      int   // the current row group
	groupStart int64 // its first row
	// columns has a reader for each leaf of each source in turn. It is nil until the group is opened.
	columns []*columnReader
}

func (x *index) NewFramer(name string, needed []bool, readBytes int) (plugins.RowFramer, error) {
	f := &framer{index: x, readBytes: max(readBytes, leastSharedBytes)}
	for place := range x.fields {
		s, err := x.findSource(place, name)
		if err != nil {
			return nil, err
		}
		if needed == nil || needed[place] {
			f.sources = append(f.sources, s)
		}
	}
	return f, nil
}

func (f *framer) Next(first int64, limit plugins.Limit) (plugins.Frame, error) {
	for first >= f.groupStart+f.footer.RowGroups[f.group].Rows {
		f.groupStart, f.group, f.columns = f.groupStart+f.footer.RowGroups[f.group].Rows, f.group+1, nil
	}
	group, start := &f.footer.RowGroups[f.group], int(first-f.groupStart)
	if f.columns == nil {
		if err := f.open(group, start); err != nil {
			return plugins.Frame{}, err
		}
	}
	rowBytes := float64(leastValueBytes)
	for _, c := range f.columns {
		rowBytes += c.rowBytes()
	}
	count := max(1, int(float64(limit.Bytes)/rowBytes))
	if count > tuple.ChunkRows {
		count -= count % tuple.ChunkRows
	}
	count = min(count, limit.Rows, int(group.Rows)-start)
	if err := f.load(start, start+count); err != nil {
		return plugins.Frame{}, err
	}
	r := &rows{decoder: f.decoder, sources: f.sources, groupStart: f.groupStart, start: start, end: start + count}
	for _, c := range f.columns {
		r.pages = append(r.pages, slices.Clone(c.pages))
	}
	return plugins.Frame{Rows: count, Weight: int(float64(count) * rowBytes), Decode: r.decode}, nil
}

func (f *framer) open(group *footer.RowGroup, start int) (err error) {
	f.columns = []*columnReader{}
	for _, s := range f.sources {
		if s.node != nil {
			for _, leaf := range s.node.Leaves {
				f.columns = append(f.columns, &columnReader{source: s, leaf: leaf, chunk: &group.Chunks[leaf.Column], groupRows: int(group.Rows)})
			}
		}
	}
	for _, c := range f.columns {
		if c.reader, err = page.NewReader(f.file, f.footer.Start, c.leaf, c.chunk, max(leastReadBytes, f.readBytes/len(f.columns))); err != nil {
			return err
		}
	}
	return f.load(start, start+1) // for the dictionaries, by which rows are weighed
}

// load makes every column hold the pages of these rows of the group.
func (f *framer) load(start, end int) error {
	var fetches errgroup.Group
	fetches.SetLimit(mostFetches)
	errs := make([]error, len(f.columns)) // so that the same one is reported every time
	for i, c := range f.columns {
		if c.drop(start); c.lacks(end) {
			fetches.Go(func() error {
				errs[i] = c.load(start, end)
				return nil
			})
		}
	}
	return cmp.Or(fetches.Wait(), cmp.Or(errs...))
}

// columnReader holds the pages of one chunk that the current rows are in.
type columnReader struct {
	source    *source
	leaf      *footer.Node
	chunk     *footer.Chunk
	groupRows int
	reader    *page.Reader

	dictionary *sharedPage
	pages      []*sharedPage
	rows       int // those that start in the pages so far
}

// rowBytes estimates what one row takes once it is decoded.
func (c *columnReader) rowBytes() float64 {
	at := c.chunk.Pages
	valueBytes := leastValueBytes
	if d := c.dictionary; d != nil && d.Count > 0 {
		valueBytes = max(valueBytes, d.Size()/d.Count)
	}
	return min(max(float64(at.UncompressedBytes), float64(valueBytes)*float64(max(1, at.Values)))/float64(c.groupRows), page.MostBytes)
}

// drop lets go of the pages before the one in which a row starts.
func (c *columnReader) drop(start int) {
	for len(c.pages) > 0 && c.pages[0].firstRow+c.pages[0].Rows <= start {
		c.pages = slices.Delete(c.pages, 0, 1)
	}
}

// lacks reports whether the rows up to end need another page. In a repeated column, a row
// may go on in the next page until another starts.
func (c *columnReader) lacks(end int) bool {
	return c.rows < end || c.rows == end && c.reader.HasMore() && (c.leaf.Repetition > 0 || end == c.groupRows)
}

func (c *columnReader) load(start, end int) error {
	for c.lacks(end) && c.reader.HasMore() {
		p, err := c.reader.Next()
		if err != nil {
			return err
		}
		shared := &sharedPage{Page: p, source: c.source, leaf: c.leaf, firstRow: c.rows, unread: p.Rows}
		if p.IsDictionary() {
			c.dictionary = shared
		} else if p.Count > 0 {
			shared.dictionary, c.pages, c.rows = c.dictionary, append(c.pages, shared), c.rows+p.Rows
			c.drop(start)
		}
	}
	if c.rows > c.groupRows || c.rows < c.groupRows && !c.reader.HasMore() {
		return fmt.Errorf("column %q does not have the %d rows of its row group", c.leaf.Path(), c.groupRows)
	}
	return nil
}

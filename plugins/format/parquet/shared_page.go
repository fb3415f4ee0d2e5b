package parquet

import (
	"errors"
	"slices"
	"sync"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/format/parquet/internal/page"
	"tridentctl/plugins/tuple"
)

var errBadIndex = errors.New("it refers to a value that its dictionary does not have")

// sharedPage is a page that several runs of rows may need, on several cores. It stays decoded
// until each of its rows has been read. A batch that is tried again decodes it again.
type sharedPage struct {
	*page.Page
	source     *source
	leaf       *footer.Node
	dictionary *sharedPage
	firstRow   int // in the row group

	mu      sync.Mutex
	decoded *decodedPage
	users   int
	unread  int // rows
}

// decodedPage is read without a lock.
type decodedPage struct {
	page.Content
	converter *record.Converter
	converted tuple.Vector

	// values are those of the page or of its dictionary, and then a spare one that nulls point to.
	// Those of a flat source have the field's type, and causes says why some could not be given it.
	values tuple.Vector
	causes map[uint32]error
	// places has the place in values of each of the page's entries, or is nil if they are in order.
	places    []uint32
	spread    []uint32 // the memory of places, when there are nulls
	rowStarts []uint32 // the first entry of each row, in a repeated column
}

func (p *sharedPage) acquire() (*decodedPage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.decoded == nil {
		d := p.source.pages.Get().(*decodedPage)
		if p.IsDictionary() { // it is never released, so it should not take the memory of a large page
			p.source.pages.Put(d)
			d = p.source.pages.New().(*decodedPage)
		}
		if err := p.decode(d); err != nil {
			return nil, err
		}
		p.decoded = d
	}
	p.users++
	return p.decoded, nil
}

// release ends a use of the page for the rows from start to end, as far as it has them.
func (p *sharedPage) release(start, end int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread -= max(0, min(end, p.firstRow+p.Rows)-max(start, p.firstRow))
	if p.users--; p.users == 0 && p.unread <= 0 {
		p.source.pages.Put(p.decoded)
		p.decoded = nil
	}
}

func (p *sharedPage) decode(d *decodedPage) error {
	if err := p.Decode(&d.Content); err != nil {
		return err
	}
	if d.places = nil; d.UsesDictionary {
		if p.dictionary == nil || int64(page.Largest(d.Indices)) >= int64(p.dictionary.Count) {
			return p.Refuse(errBadIndex)
		}
		dictionary, err := p.dictionary.acquire()
		if err != nil {
			return err
		}
		d.values, d.causes, d.places = dictionary.values, dictionary.causes, d.Indices
	} else {
		d.convert(p.source, p.leaf)
	}
	if len(d.Definitions) > 0 {
		d.placeNulls(p.leaf.Definition)
	}
	d.rowStarts = d.rowStarts[:0]
	for entry, level := range d.Repetitions {
		if level == 0 {
			d.rowStarts = append(d.rowStarts, uint32(entry))
		}
	}
	return nil
}

func (d *decodedPage) placeNulls(defined uint32) {
	d.spread = slices.Grow(d.spread[:0], len(d.Definitions))[:len(d.Definitions)]
	spare, next := uint32(d.values.Len()-1), uint32(0)
	for entry, level := range d.Definitions {
		switch {
		case level < defined:
			d.spread[entry] = spare
			continue
		case d.places != nil:
			d.spread[entry] = d.places[next]
		default:
			d.spread[entry] = next
		}
		next++
	}
	d.places = d.spread
}

func (d *decodedPage) placeOf(entry int) uint32 {
	if d.places == nil {
		return uint32(entry)
	}
	return d.places[entry]
}

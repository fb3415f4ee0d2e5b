package sstable

import (
	"slices"
	"sync"
)

// coalesceBytes is the widest gap between two blocks that costs less to read than a
// second system call.
const coalesceBytes = 8 << 10

// finder is the scratch space of a Find.
type finder struct {
	sieve
	wanted []wanted
	buffer []byte
}

// wanted is a block of a page, and the range of finder.places that it may have.
type wanted struct{ block, from, to int }

var finders = sync.Pool{New: func() any { return new(finder) }}

// Find visits, in order, each block that may have any of the keys, which must not fall.
// It is given the places in keys of those that it may have, which are lent for the call.
func (r *Run) Find(keys []uint64, visit func(b Block, places []uint32) error) error {
	if len(keys) == 0 || keys[0] > r.Last || keys[len(keys)-1] < r.First {
		return nil
	}
	pages, err := r.file.loadIndex(r.index, true)
	if err != nil {
		return err
	}
	f := finders.Get().(*finder)
	defer finders.Put(f)
	for p, k := 0, 0; k < len(keys); p++ {
		p = pages.search(p, keys[k])
		if p == pages.len() {
			break
		}
		skipped, _ := slices.BinarySearch(keys[k:], pages.first(p))
		k += skipped
		if k == len(keys) || keys[k] > pages.last(p) {
			continue
		}
		page, err := r.file.loadIndex(pages.extent(p), true)
		if err != nil {
			return err
		}
		f.choose(page, keys, k, pages.last(p))
		if err := f.read(r.file, page.rows, visit); err != nil {
			return err
		}
	}
	return nil
}

// choose lists the blocks of a page that may have the keys from place k on, up to the key last.
func (f *finder) choose(page index, keys []uint64, k int, last uint64) {
	end := k
	for end < len(keys) && keys[end] <= last {
		end++
	}
	places := f.pass(page.filter, keys[k:end], k)
	f.places, f.wanted = places, f.wanted[:0]
	for block, from := 0, 0; from < len(places); block++ {
		for key := keys[places[from]]; block < page.len() && page.last(block) < key; {
			block++
		}
		if block == page.len() {
			return
		}
		for from < len(places) && keys[places[from]] < page.first(block) {
			from++
		}
		to := from
		for to < len(places) && keys[places[to]] <= page.last(block) {
			to++
		}
		if to > from {
			f.wanted = append(f.wanted, wanted{block, from, to})
		}
	}
}

// read visits the wanted blocks, and reads those that lie close together at once.
func (f *finder) read(file *File, page rows, visit func(Block, []uint32) error) (err error) {
	for rest := f.wanted; len(rest) > 0; {
		span, n := page.extent(rest[0].block), 1
		for ; n < len(rest); n++ {
			e := page.extent(rest[n].block)
			if e.offset-span.end() > coalesceBytes || e.end()-span.offset > readAheadBytes {
				break
			}
			span.length = e.end() - span.offset
		}
		f.buffer, err = file.read(f.buffer, span)
		if err != nil {
			return err
		}
		for _, w := range rest[:n] {
			b, err := file.block(page, w.block, f.buffer, span.offset)
			if err != nil {
				return err
			}
			if err := visit(b, f.places[w.from:w.to]); err != nil {
				return err
			}
		}
		rest = rest[n:]
	}
	return nil
}

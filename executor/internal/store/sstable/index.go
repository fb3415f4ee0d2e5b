package sstable

import (
	"sort"

	"tridentctl/executor/internal/store/corrupt"
)

// A run's index has two levels, so that a lookup reads little of it. A page lists the
// blocks that come just before it, and has their filter. The run's own index lists its pages.
const (
	pageBlocks = 64
	rowSize    = 32 // first key 8 | last key 8 | offset 8 | length 4 | entries 4
)

// index is one level: rows in order of key, and in a page perhaps a filter.
type index struct {
	rows
	filter filter
}

// rows is those of an index, in their stored form.
type rows []byte

func appendRow(dst []byte, first, last uint64, e extent, entries int) []byte {
	dst = le.AppendUint64(le.AppendUint64(le.AppendUint64(dst, first), last), uint64(e.offset))
	return le.AppendUint32(le.AppendUint32(dst, uint32(e.length)), uint32(entries))
}

func (x rows) len() int           { return len(x) / rowSize }
func (x rows) first(i int) uint64 { return le.Uint64(x[i*rowSize:]) }
func (x rows) last(i int) uint64  { return le.Uint64(x[i*rowSize+8:]) }
func (x rows) entries(i int) int  { return int(le.Uint32(x[i*rowSize+28:])) }

func (x rows) extent(i int) extent {
	return extent{int64(le.Uint64(x[i*rowSize+16:])), int64(le.Uint32(x[i*rowSize+24:]))}
}

// search returns the first row, from start on, that reaches key.
func (x rows) search(start int, key uint64) int {
	return start + sort.Search(x.len()-start, func(i int) bool { return x.last(start+i) >= key })
}

func (x index) encode(dst []byte) []byte {
	return append(append(le.AppendUint32(dst, uint32(x.len())), x.rows...), x.filter...)
}

// decodeIndex also reports whether the rows are in order, and lie before offset.
func decodeIndex(data []byte, offset int64) (index, bool) {
	if len(data) < 4 || int64(le.Uint32(data))*rowSize > int64(len(data)-4) {
		return index{}, false
	}
	end := 4 + int(le.Uint32(data))*rowSize
	x := index{data[4:end], data[end:]}
	var key uint64
	var reached int64
	for i := range x.len() {
		e := x.extent(i)
		if x.first(i) < key || x.last(i) < x.first(i) || e.offset < reached || e.offset > offset-e.length {
			return index{}, false
		}
		key, reached = x.last(i), e.end()
	}
	return x, len(x.filter)%filterWordSize == 0
}

// loadIndex returns either level of an index. If keep is set, it goes into the cache.
func (f *File) loadIndex(e extent, keep bool) (index, error) {
	if x, found := f.cache.get(f, e.offset); found {
		return x, nil
	}
	data, err := f.readChunk(e, "an index")
	if err != nil {
		return index{}, err
	}
	x, ok := decodeIndex(data, e.offset)
	if !ok {
		return index{}, corrupt.At(f.path, e.offset, "an index is malformed")
	}
	if keep {
		f.cache.put(f, e.offset, x)
	}
	return x, nil
}

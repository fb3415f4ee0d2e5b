package rows

import (
	"encoding/binary"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Partial holds the rows that one worker's run of a batch adds and withdraws. The zero value is empty.
//
// Each chunk is stored in order of shard. The shards share one buffer, since a frequent key would
// in time make a buffer for each of them grow to its size.
type Partial struct {
	keys hashtable.Keys
	// encoded has a header and then the bytes of each row. A header is twice the row's length,
	// plus 1 if it is withdrawn.
	encoded    []byte
	segments   [state.Shards][]segment
	hasWeights bool

	// These are of the last chunk.
	chunkKeys hashtable.Keys
	shardOf   []uint8  // by row
	places    []int    // by row, in encoded
	order     []uint32 // its rows, by shard
	encoder   multiset.Encoder
}

// headerBytes is at least multiset.Overrun.
const headerBytes = 8

// segment is the rows of one chunk in one shard.
type segment struct {
	firstKey, endKey uint32
	start, end       int // in encoded
}

// Reset empties the partial and keeps its memory.
func (p *Partial) Reset() {
	if p.keys.Len() == 0 {
		return
	}
	p.keys.Reset()
	p.encoded, p.hasWeights = p.encoded[:0], false
	for shard := range p.segments {
		p.segments[shard] = p.segments[shard][:0]
	}
}

// Len returns the number of rows.
func (p *Partial) Len() int { return p.keys.Len() }

// Add takes n rows, given their key's columns and the order that encodes the rest. With no
// weights, every row is added.
func (p *Partial) Add(key []*tuple.Vector, order multiset.Order, columns []*tuple.Vector, weights *tuple.Vector, n int) {
	p.chunkKeys.Reset()
	p.chunkKeys.Append(key, n)
	p.shardOf, p.order, p.places = state.Resized(p.shardOf, n), state.Resized(p.order, n), state.Resized(p.places, n)
	sizes := p.encoder.Measure(order, columns, n)
	p.layOut(sizes)
	p.keys.Take(&p.chunkKeys, p.order)
	p.encoder.Put(p.encoded[:len(p.encoded)+multiset.Overrun], p.places)
	encoded, ends := p.encoded, p.places[:len(sizes)]
	for row, size := range sizes { // last, since a row may overrun the next one's header
		header := 2 * uint64(size)
		if weights != nil {
			header += uint64(weights.Ints[row]) >> 63
		}
		binary.LittleEndian.PutUint64(encoded[ends[row]-size-headerBytes:], header)
	}
	p.hasWeights = p.hasWeights || weights != nil
}

// layOut adds the segments for a chunk whose rows have these sizes, and sets each row's place.
func (p *Partial) layOut(sizes []int) {
	var next [state.Shards]struct{ row, at int } // first the totals
	shardOf, order, places := p.shardOf[:len(sizes)], p.order, p.places[:len(sizes)]
	for row, size := range sizes {
		shard := uint(p.chunkKeys.Shard(row)) % state.Shards
		shardOf[row] = uint8(shard)
		next[shard].row++
		next[shard].at += headerBytes + size
	}
	firstKey, row, at := p.keys.Len(), 0, len(p.encoded)
	for shard, total := range &next {
		if total.row > 0 {
			p.segments[shard] = append(p.segments[shard], segment{uint32(firstKey + row), uint32(firstKey + row + total.row), at, at + total.at})
			next[shard].row, next[shard].at = row, at
			row, at = row+total.row, at+total.at
		}
	}
	p.encoded = multiset.Grow(p.encoded, at-len(p.encoded)+multiset.Overrun)[:at]
	for row, size := range sizes {
		own := &next[shardOf[row]%state.Shards]
		order[own.row], places[row] = uint32(row), own.at+headerBytes
		own.row, own.at = own.row+1, own.at+headerBytes+size
	}
}

// encodedRows is rows with their headers, as in a partial. A row's place is that of its header.
type encodedRows []byte

// at returns a row, and 1 if it is added or -1 if it is withdrawn.
func (e encodedRows) at(place int) (row []byte, weight int64) {
	header := binary.LittleEndian.Uint64(e[place:])
	return e[place+headerBytes:][:header/2], 1 - 2*int64(header%2)
}

func (e encodedRows) row(place int) []byte {
	row, _ := e.at(place)
	return row
}

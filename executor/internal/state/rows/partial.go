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
	encoded  []byte
	segments [state.Shards][]segment

	chunkKeys hashtable.Keys
	shardOf   []uint32
	byShard   state.Index
	encoder   multiset.Encoder
	ends      []int // of the chunk's rows in encoded
}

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
	p.encoded = p.encoded[:0]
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
	p.shardOf = state.Resized(p.shardOf, n)
	for row := range p.shardOf {
		p.shardOf[row] = uint32(p.chunkKeys.Shard(row))
	}
	p.byShard.Build(p.shardOf, state.Shards)
	firstKey, start := uint32(p.keys.Len()), len(p.encoded)
	p.keys.Take(&p.chunkKeys, p.byShard.Order())
	p.encode(order, columns, weights)
	done := 0
	for shard := range p.segments {
		rows := len(p.byShard.Rows(uint32(shard)))
		if rows == 0 {
			continue
		}
		end := p.ends[done+rows-1]
		p.segments[shard] = append(p.segments[shard], segment{firstKey + uint32(done), firstKey + uint32(done+rows), start, end})
		done, start = done+rows, end
	}
}

// encode adds a chunk's rows in order of shard.
func (p *Partial) encode(order multiset.Order, columns []*tuple.Vector, weights *tuple.Vector) {
	rows, start := p.byShard.Order(), len(p.encoded)
	p.ends = state.Resized(p.ends, len(rows))
	p.encoded = p.encoder.AppendRows(p.encoded, order, columns, rows, headerBytes, p.ends)
	for i, end := range p.ends {
		header := 2 * uint64(end-start-headerBytes)
		if weights != nil {
			header += uint64(weights.Ints[rows[i]]) >> 63
		}
		binary.LittleEndian.PutUint64(p.encoded[start:], header)
		start = end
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

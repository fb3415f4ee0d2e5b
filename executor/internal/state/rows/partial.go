package rows

import (
	"encoding/binary"
	"runtime"
	"slices"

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
	counts   [state.Shards]int

	chunkKeys hashtable.Keys
	shardOf   []uint32
	byShard   state.Index
	encoder   multiset.Encoder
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
	p.encoded, p.counts = p.encoded[:0], [state.Shards]int{}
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
	p.encoder.Start(order, columns)
	for shard := range p.segments {
		rows := p.byShard.Rows(uint32(shard))
		if len(rows) == 0 {
			continue
		}
		firstKey, start := p.keys.Len(), len(p.encoded)
		p.keys.Take(&p.chunkKeys, rows)
		p.encode(rows, weights)
		p.segments[shard] = append(p.segments[shard], segment{uint32(firstKey), uint32(p.keys.Len()), start, len(p.encoded)})
		p.counts[shard] += len(rows)
	}
}

func (p *Partial) encode(rows []uint32, weights *tuple.Vector) {
	encoded := p.encoded
	for _, row := range rows {
		start := len(encoded)
		if cap(encoded)-start < headerBytes {
			encoded = slices.Grow(encoded, max(start, headerBytes))
		}
		encoded = p.encoder.Append(encoded[:start+headerBytes], int(row))
		header := 2 * uint64(len(encoded)-start-headerBytes)
		if weights != nil {
			header += uint64(weights.Ints[row]) >> 63
		}
		binary.LittleEndian.PutUint64(encoded[start:], header)
	}
	p.encoded = encoded
}

const cacheLineBytes = 64

// touch brings a shard's rows into cache. Otherwise each row's miss would wait for the header before it.
func (p *Partial) touch(shard int) {
	var touched byte
	for _, segment := range p.segments[shard] {
		for at := segment.start; at < segment.end; at += cacheLineBytes {
			touched += p.encoded[at]
		}
	}
	runtime.KeepAlive(touched)
}

// cutChange takes a row from the start of a partial's encoded ones.
func cutChange(encoded []byte) (c Change, rest []byte) {
	header := binary.LittleEndian.Uint64(encoded)
	end := headerBytes + header/2
	return Change{Row: encoded[headerBytes:end], Count: 1 - 2*int64(header%2)}, encoded[end:]
}

package records

import (
	"encoding/binary"
	"sync"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/format"
)

// checksummer gives a stretch of text the checksum by which a replay knows it. That is the hash of the
// hashes of its parts, which end at multiples of format.BlockBytes, so that all cores can share the work.
type checksummer struct {
	mu     sync.Mutex
	blocks map[int64]uint64 // the hashes of blocks that were read ahead, by offset
}

// note may be called from any goroutine.
func (c *checksummer) note(offset int64, block []byte) {
	if len(block) < format.BlockBytes {
		return
	}
	hash := xxh3.Hash(block)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blocks[offset] = hash
}

// sum returns the checksum of the pieces that lie between two offsets.
func (c *checksummer) sum(pieces []*Piece, from, to int64) uint64 {
	var hashes, rest []byte
	var part xxh3.Hasher
	for from < to {
		size := min(format.BlockBytes-from%format.BlockBytes, to-from)
		hash, isKnown := c.blocks[from]
		isKnown = isKnown && size == format.BlockBytes
		delete(c.blocks, from)
		part.Reset()
		for end := from + size; from < end; {
			if len(rest) == 0 {
				rest, pieces = pieces[0].Bytes(), pieces[1:]
			}
			n := min(int64(len(rest)), end-from)
			if !isKnown {
				_, _ = part.Write(rest[:n])
			}
			rest, from = rest[n:], from+n
		}
		if !isKnown {
			hash = part.Sum64()
		}
		hashes = binary.LittleEndian.AppendUint64(hashes, hash)
	}
	return xxh3.Hash(hashes)
}

// Version1Sum returns the checksum that a position of version 1 has after these pieces.
func Version1Sum(pieces []*Piece) uint64 {
	var all xxh3.Hasher
	for _, p := range pieces {
		_, _ = all.Write(p.Bytes())
	}
	return all.Sum64()
}

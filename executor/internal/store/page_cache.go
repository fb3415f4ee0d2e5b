package store

import "tridentctl/internal/directio"

// cachePolicy says which sections are written through the page cache. Filling fresh pages costs
// more than all the rest of a write, so it is done only for what is likely to be read soon.
type cachePolicy uint8

const (
	cacheNothing cachePolicy = iota
	cacheParts               // for a fold
	cacheAll                 // for a replica
)

func (s *Store) cachePolicy() cachePolicy {
	switch {
	case s.options.Replica != nil:
		return cacheAll
	case s.foldsFromLog.Load():
		return cacheParts
	}
	return cacheNothing
}

// foldedShare is the part of a segment, as one in so many, from which folds are taken to read much of it.
const foldedShare = 8

// cacheForFolds expects the next compaction to read as much of the log as this one will. If the last did
// not expect it, the segment is read into the cache in order, which is faster than a shard at a time.
func (s *Store) cacheForFolds(c *compaction) {
	var folded int64
	for _, t := range c.tables {
		for _, parts := range t.tail {
			for i := 0; i < len(parts) && !t.hasWhole; i++ {
				folded += parts[i].length
			}
		}
	}
	readsMuch := folded >= max(c.sealedBytes/foldedShare, directio.LeastBytes)
	wasCached := s.foldsFromLog.Swap(readsMuch) || s.options.Replica != nil
	if wasCached || !readsMuch {
		return
	}
	buffer := make([]byte, readBlockSize)
	for offset := int64(0); offset < c.sealedBytes && !s.closing.Load(); offset += readBlockSize {
		_, _ = c.sealed.readAt(buffer, offset) // The fold reports any error that matters.
	}
}

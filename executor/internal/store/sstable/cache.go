package sstable

import (
	"math/rand/v2"
	"sync"
)

// Cache holds indexes and filters up to a size. A nil Cache holds nothing.
//
// It evicts at random. Each batch sweeps the same pages in the same order, and evicting
// the least recently used would then miss on every page as soon as one did not fit.
type Cache struct {
	mu       sync.RWMutex
	capacity int64
	bytes    int64
	places   map[cacheKey]int
	entries  []cacheEntry
}

type cacheKey struct {
	file   *File
	offset int64
}

type cacheEntry struct {
	cacheKey
	index
}

// entryOverhead is about what the map, the list and the allocator add to an entry.
const entryOverhead = 192

func (e cacheEntry) size() int64 { return int64(len(e.rows) + len(e.filter) + entryOverhead) }

// NewCache returns a cache of at most capacity bytes.
func NewCache(capacity int64) *Cache { return &Cache{capacity: capacity, places: map[cacheKey]int{}} }

// Bytes returns how much the cache holds.
func (c *Cache) Bytes() int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.bytes
}

func (c *Cache) get(f *File, offset int64) (index, bool) {
	if c == nil {
		return index{}, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	place, found := c.places[cacheKey{f, offset}]
	if !found {
		return index{}, false
	}
	return c.entries[place].index, true
}

func (c *Cache) put(f *File, offset int64, x index) {
	e := cacheEntry{cacheKey{f, offset}, x}
	if c == nil || e.size() > c.capacity {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, found := c.places[e.cacheKey]; found {
		return
	}
	for c.bytes+e.size() > c.capacity {
		c.remove(rand.IntN(len(c.entries)))
	}
	c.places[e.cacheKey] = len(c.entries)
	c.entries, c.bytes = append(c.entries, e), c.bytes+e.size()
}

// remove moves the last entry into the place of another.
func (c *Cache) remove(place int) {
	last := len(c.entries) - 1
	removed, moved := c.entries[place], c.entries[last]
	c.entries[place], c.places[moved.cacheKey] = moved, place
	c.entries[last] = cacheEntry{}
	c.entries, c.bytes = c.entries[:last], c.bytes-removed.size()
	delete(c.places, removed.cacheKey)
}

func (c *Cache) forget(f *File) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for place := len(c.entries) - 1; place >= 0; place-- {
		if c.entries[place].file == f {
			c.remove(place)
		}
	}
}

package catalog

import (
	"slices"
	"sync"
	"time"

	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// sizeInterval is how often a size is measured if that takes a pass over a sample.
const sizeInterval = 5 * time.Second

// Size is how large a state is.
type Size struct {
	Keys      int
	Estimated bool  // Keys comes from a sample
	Bytes     int64 // about, in stored form
}

// lastSize is the size of a table when it was last measured.
type lastSize struct {
	mu sync.Mutex
	Size
	sampledAt time.Time
}

// Size never waits for a batch, and gives a state's last size while one is changing it. What
// takes a sample may be some seconds old, unless it must be fresh.
func (c *Catalog) Size(t *Table, fresh bool) Size {
	last := &t.size
	last.mu.Lock()
	defer last.mu.Unlock()
	isDue := fresh || time.Since(last.sampledAt) >= sizeInterval
	isPartial := t.isPartial.Load()
	t.TryRead(func(rows *state.Keyed) {
		isPartial = !rows.Resident()
		if isPartial {
			return
		}
		keys := rows.Len()
		if isDue || last.Keys == 0 && keys > 0 {
			last.Bytes, last.sampledAt = rows.EstimateBytes(), time.Now()
		}
		last.Keys, last.Estimated = keys, false
	})
	if isPartial && isDue && !t.IsStale() {
		// After an error the last size stands, and a batch or a query reports the damage.
		last.Estimated, last.sampledAt = true, time.Now()
		if size, err := c.sample(t); err == nil {
			last.Size = size
		}
	}
	return last.Size
}

// sample estimates a state's size from the store, under no lock.
func (c *Catalog) sample(t *Table) (Size, error) {
	snapshot, release, err := c.Snapshot()
	if err != nil {
		return Size{}, err
	}
	defer release()
	files := snapshot.Table(t.Key)
	keys, exact, err := state.NewKeyedReader(t.layout, files).EstimateLen()
	return Size{Keys: keys, Estimated: !exact, Bytes: files.Bytes()}, err
}

// Footprint is the room that a table takes.
type Footprint struct {
	// StoredBytes includes what has been replaced or given up, until the store is compacted.
	StoredBytes int64
	MemoryBytes int64 // as of its last commit
}

// Footprints returns those of the tables of some nodes. It never waits for a batch.
func (c *Catalog) Footprints(nodes []*topology.Node) ([]Footprint, error) {
	snapshot, release, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	defer release()
	footprints := make([]Footprint, len(nodes))
	for i, n := range nodes {
		name := n.Stored.ID.String()
		if snapshot != nil {
			footprints[i].StoredBytes = snapshot.StoredBytes(c.names.StoredTable(name))
		}
		if at := slices.IndexFunc(c.tables, func(t *Table) bool { return t.Name == name }); at >= 0 {
			footprints[i].MemoryBytes = c.tables[at].account.Bytes()
		}
	}
	return footprints, nil
}

package catalog

import (
	"os"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

// temporaryShare is the part of the budget that a temporary store may keep in memory.
const temporaryShare = 32

// OpenEphemeral returns the log of a run that has no state folder. It drops its records
// until Spill. A run that may have to roll a batch back needs them from the start.
func (c *Catalog) OpenEphemeral(rollsBack bool) (*checkpoint.Log, error) {
	c.log = checkpoint.NewLog(nil, checkpoint.NewMetadata())
	if rollsBack {
		return c.log, c.Spill()
	}
	return c.log, nil
}

// Spill gives a run a temporary store, unless it has a store. Batches that begin from now on
// are logged, and the first such batch of each group gives its tables their disks.
func (c *Catalog) Spill() error {
	c.spillMu.Lock()
	defer c.spillMu.Unlock()
	if c.logged.Load() {
		return nil
	}
	s, err := store.Open(vfs.NewTemp(c.budget.Total()/temporaryShare), os.TempDir(), c.storeOptions())
	if err != nil {
		return err
	}
	c.budget.NewAccount().Set(c.budget.Total() / temporaryShare)
	c.log.Attach(s)
	c.logged.Store(true)
	return nil
}

// Spill moves the group's tables to the temporary store, if they are not there yet. It is
// called in a logged batch's turn, before its transaction, so no batch that is not logged can follow.
func (g *Group) Spill() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.spilled {
		return nil
	}
	for _, t := range g.Tables() {
		if err := g.catalog.spill(t); err != nil {
			return err
		}
	}
	g.spilled, g.working = true, nil
	return nil
}

func (t *Table) isOnlyInMemory() bool { return t.disk == nil && t.Mismatch == nil }

func (c *Catalog) spill(t *Table) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.isOnlyInMemory() || t.broken != nil {
		return t.broken
	}
	// An isolated group's batches have parts even when they are not logged, so the store may have some.
	disk := c.store().NextDisk(t.Name, t.stored.Merger())
	t.broken = c.log.Append(checkpoint.AppendParts(store.Record{checkpoint.EmptySection(t.Name)}, t.Name, t.stored.Snapshot()...)).Wait()
	if t.broken == nil {
		t.broken = t.restore(disk)
	}
	return t.broken
}

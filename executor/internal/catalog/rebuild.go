package catalog

import (
	"cmp"
	"context"
	"fmt"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
)

// Rebuild is a table that an edit of the topology has made stale, so that a batch must
// work its contents out again.
type Rebuild struct {
	Table *Table
	// Empty drops all its contents first. Otherwise only these sides of a join are dropped.
	Empty bool
	Sides []int
}

// AwaitRebuild hides stale tables from queries, until a transaction
// that called Rebuild has committed. It is called before the run starts.
func (g *Group) AwaitRebuild(rebuilds []Rebuild) {
	g.rebuilds = rebuilds
	for _, r := range rebuilds {
		r.Table.rebuilt = make(chan struct{})
	}
}

// Rebuild drops the stale contents, ahead of Apply. The transaction's record must say so too.
func (tx *Transaction) Rebuild(run *pipeline.Run) {
	g := tx.group
	tx.rebuilding = true
	for _, r := range g.rebuilds {
		t := r.Table
		for _, side := range r.Sides {
			t.operator.(state.Tables)[side].(*rows.Table).Clear(run.StateBatch())
		}
		switch {
		case !r.Empty:
		case t.descriptor != nil:
			tx.broken = cmp.Or(tx.broken, g.catalog.startOver(t))
		default:
			t.mu.Lock()
			tx.broken = cmp.Or(tx.broken, g.catalog.startOver(t))
			t.mu.Unlock()
			if g.working != nil {
				working, err := t.workingCopy(g.catalog.workers)
				g.working[t], tx.broken = working, cmp.Or(tx.broken, err)
			}
		}
	}
}

// startOver empties a table. If the store has it, its new disk takes effect with the
// section that says so.
func (c *Catalog) startOver(t *Table) error {
	if t.Recovered || t.Mismatch != nil {
		return t.restore(c.store().NextDisk(t.Key, t.stored.Merger()))
	}
	return t.restore(t.disk)
}

func (g *Group) finishRebuild() {
	for _, r := range g.rebuilds {
		close(r.Table.rebuilt)
	}
	g.rebuilds = nil
}

// IsStale reports whether the table is waiting to be worked out again.
func (t *Table) IsStale() bool {
	if t.rebuilt == nil {
		return false
	}
	select {
	case <-t.rebuilt:
		return false
	default:
		return true
	}
}

func (t *Table) awaitRebuild(ctx context.Context) error {
	if !t.IsStale() {
		return nil
	}
	select {
	case <-t.rebuilt:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", t.staleError(), ctx.Err())
	}
}

func (t *Table) staleError() error {
	return fmt.Errorf("%s has not yet been worked out again since the topology was edited", t.Name)
}

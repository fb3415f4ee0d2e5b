package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// Transaction is one batch's turn at its group's tables. It locks states and reports only
// when the batch first needs one, so the work before that holds nobody up.
type Transaction struct {
	group      *Group
	readOnly   bool
	rebuilding bool
	reports    []*Table // that it has changed

	mu      sync.Mutex // the instances of a stage ask for tables at the same time
	locked  []*Table
	writing bool  // of those, the group's own are locked for writing
	broken  error // of a table that it has locked
}

// Transact runs work, which ends with Commit. If work fails, the group's tables go back
// to the last commit, and those of other groups are left alone.
func (g *Group) Transact(work func(*Transaction) error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, t := range g.private {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.broken != nil {
			return t.broken
		}
	}
	if err := g.makeWorkingCopies(); err != nil {
		return err
	}
	tx := &Transaction{group: g}
	defer tx.unlock()
	if err := supervise.Guard(func() error { return work(tx) }); err != nil {
		return tx.rollBack(err)
	}
	return nil
}

func (g *Group) makeWorkingCopies() error {
	if !g.isolated || g.working != nil {
		return nil
	}
	working := map[*Table]*state.Keyed{}
	for _, t := range g.written {
		rows, err := t.workingCopy(g.catalog.workers)
		if err != nil {
			return err
		}
		working[t] = rows
	}
	g.working = working
	return nil
}

// workingCopy returns a second cache of the table's disk, or else a copy of its rows.
func (t *Table) workingCopy(workers int) (*state.Keyed, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.disk == nil || t.broken != nil {
		return t.copier(workers)()
	}
	rows := t.newRows()
	return rows, t.explain(rows.Restore(t.disk))
}

// State implements pipeline.States.
func (tx *Transaction) State(s *topology.State) *state.Keyed {
	return tx.rowsOf(tx.group.catalog.states[s])
}

// Report implements pipeline.States.
func (tx *Transaction) Report(sink *topology.Sink) *state.Keyed {
	return tx.rowsOf(tx.group.catalog.reports[sink])
}

// OperatorState implements pipeline.States.
func (tx *Transaction) OperatorState(d *state.Descriptor) state.Table {
	return tx.group.operators[d].operator
}

func (tx *Transaction) rowsOf(t *Table) *state.Keyed {
	if working := tx.group.working[t]; working != nil {
		return working
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.locked == nil {
		tx.lock(tx.group.accessed, !tx.readOnly && !tx.group.isolated)
	}
	return t.rows
}

// lock takes all the locks at once and in order, so that no two holders wait for each other.
func (tx *Transaction) lock(tables []*Table, writing bool) {
	tx.locked, tx.writing = tables, writing
	for _, t := range tables {
		if tx.writes(t) {
			t.mu.Lock()
		} else {
			t.mu.RLock()
		}
		tx.broken = cmp.Or(tx.broken, t.broken)
	}
}

func (tx *Transaction) writes(t *Table) bool {
	return tx.writing && slices.Contains(tx.group.written, t)
}

func (tx *Transaction) unlock() {
	for _, t := range tx.locked {
		if tx.writes(t) {
			t.mu.Unlock()
		} else {
			t.mu.RUnlock()
		}
	}
	tx.locked, tx.writing = nil, false
}

// Apply finishes a prepared batch, and adds the parts of its changes to a record.
func (tx *Transaction) Apply(run *pipeline.Run, record store.Record) (store.Record, error) {
	// Unlocking shows nobody half a batch: a group that calls out after a change is isolated.
	run.Batch.BeforeCall = tx.unlock
	err := run.Apply(tx)
	if err = cmp.Or(tx.broken, err); err != nil {
		return nil, err
	}
	for _, change := range run.Changes() {
		t, before := tx.group.catalog.states[change.State], len(record)
		if change.State == nil {
			t = tx.group.catalog.reports[change.Sink]
		}
		for shard := range state.Shards {
			record = checkpoint.AppendParts(record, t.Name, change.Delta.Encoded(shard), change.Delta.Whole(shard))
		}
		if change.State == nil && (len(record) > before || !tx.group.NeedsParts() || tx.rebuilding) {
			tx.reports = append(tx.reports, t)
		}
	}
	for _, change := range run.OperatorChanges() {
		record = checkpoint.AppendParts(record, change.Descriptor.Name, change.Parts...)
	}
	return record, nil
}

// Commit shows the changes to others. It calls queue to append the record that holds
// them, while the locks keep the log and the tables in one order.
func (tx *Transaction) Commit(record store.Record, queue func() *store.Commit) error {
	g := tx.group
	if g.isolated {
		if err := tx.publish(record); err != nil {
			return err
		}
	}
	commit := queue()
	for _, t := range tx.locked {
		if tx.writes(t) {
			t.version, t.lastCommit, t.frozen = t.version+1, commit, nil
			g.measure(t)
		}
	}
	for _, t := range g.private {
		g.measure(t)
	}
	if tx.rebuilding {
		g.finishRebuild()
	}
	for _, t := range tx.reports {
		t.Changed.Raise()
	}
	return nil
}

// publish repeats on the tables what the batch did to their working copies.
func (tx *Transaction) publish(record store.Record) error {
	g := tx.group
	tx.unlock()
	tx.lock(g.written, true)
	if tx.broken != nil {
		return tx.broken
	}
	for _, t := range g.written {
		for _, section := range record {
			if section.Kind != checkpoint.PartKind || section.Name != t.Name {
				continue
			}
			if err := g.publisher.add(t, t.rows, section.Data); err != nil {
				return err
			}
		}
	}
	return g.publisher.flush()
}

// rollBack loads again the tables that may hold a part of a failed batch. If the log does
// not have them, nobody may see them any more.
func (tx *Transaction) rollBack(cause error) error {
	g := tx.group
	g.working = nil
	changed := g.private
	if tx.writing {
		changed = g.Tables()
	}
	if len(changed) == 0 {
		return cause
	}
	if !slices.ContainsFunc(changed, (*Table).isOnlyInMemory) {
		var err error
		for _, t := range changed {
			err = cmp.Or(err, t.restore(t.disk))
		}
		if err == nil {
			return cause
		}
		cause = fmt.Errorf("cannot undo a batch that failed with %q: %w", cause.Error(), err)
	}
	broken := errors.New(cause.Error()) // never temporary
	for _, t := range changed {
		t.broken = broken
	}
	return broken
}

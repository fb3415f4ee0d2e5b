package catalog

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// Table is something that is stored under a name: the rows of a state or of a report, or
// the state of an operator.
type Table struct {
	Node      *topology.Node // that writes it; of a report, the first
	Name      string         // made of the names that the topology has today
	Key       string         // the name under which the store has it, which a rename leaves as it is
	Signature string
	// Recovered is set if the store had parts of it when the run began.
	Recovered bool
	// Mismatch is set instead if those parts had another signature, and so were not loaded.
	Mismatch *SignatureError
	// Conversion is set beside Recovered if its values are stored in another form, until Restore.
	Conversion *Conversion
	// Changed is raised when a batch has changed a report.
	Changed supervise.Signal

	order      int               // of locking
	layout     *state.Layout     // if it has rows
	descriptor *state.Descriptor // if it is an operator's

	// readInBatches is set if a batch needs what is stored under a key, so no write may be blind.
	readInBatches bool
	account       *memory.Account
	isPartial     atomic.Bool // not all of it was in memory when it was last measured

	rebuilt chan struct{} // nil unless it was stale when the run began

	mu         sync.RWMutex
	rows       *state.Keyed
	operator   state.Table
	stored     state.DiskTable // whichever of those two it has
	disk       store.Disk      // nil in a run with no store
	version    uint64          // counts the commits
	lastCommit *store.Commit   // of the last of those
	broken     error           // set if it holds a part of a failed batch

	size lastSize

	frozenMu sync.Mutex
	frozen   func() (*state.Keyed, error) // a copy of this version, if a reading has needed one
}

func (t *Table) init(order int) {
	t.order, t.Changed = order, supervise.NewSignal()
	t.Name, t.Signature = t.Node.Stored.ID.String(), t.Node.Stored.Signature.String()
	t.Key = t.Name
	if _, joins := t.Node.Step.(*topology.JoinForever); joins {
		// One side outlasts an edit of the other, so each has a lineage in place of a signature.
		t.Signature = "the rows of two inputs, by key"
	}
	t.empty()
}

func (t *Table) empty() {
	if t.descriptor != nil {
		t.operator = t.descriptor.New()
		t.stored = state.OnDisk(t.operator, t.descriptor.New)
	} else {
		t.rows = t.newRows()
		t.stored = t.rows
	}
}

func (t *Table) newRows() *state.Keyed {
	rows := state.NewKeyed(t.layout)
	if !t.readInBatches {
		rows.AllowBlindWrites()
	}
	return rows
}

func inLockOrder(tables []*Table) []*Table {
	return slices.Compact(slices.SortedFunc(slices.Values(tables), func(a, b *Table) int { return cmp.Compare(a.order, b.order) }))
}

func (t *Table) snapshot(workers int) ([][]byte, error) {
	parts := make([][]byte, state.Shards)
	err := supervise.InParallel(workers, func(worker int) error {
		for shard := worker; shard < state.Shards; shard += workers {
			parts[shard] = t.rows.Encode(shard)
		}
		return nil
	})
	return slices.DeleteFunc(parts, func(part []byte) bool { return len(part) == 0 }), err
}

// copier needs the read lock. It returns a function that makes a copy of resident rows as they
// are now, and needs no lock.
func (t *Table) copier(workers int) func() (*state.Keyed, error) {
	if broken := t.broken; broken != nil {
		return func() (*state.Keyed, error) { return nil, broken }
	}
	parts, err := t.snapshot(workers)
	return func() (*state.Keyed, error) {
		rows, loader := state.NewKeyed(t.layout), newShardLoader(workers)
		for _, part := range parts {
			err = cmp.Or(err, loader.add(t, rows, part))
		}
		return rows, cmp.Or(err, loader.flush())
	}
}

// sharedCopy is copier for a copy that all readings share until the next commit.
func (t *Table) sharedCopy(workers int) func() (*state.Keyed, error) {
	t.frozenMu.Lock()
	defer t.frozenMu.Unlock()
	if t.frozen == nil {
		t.frozen = sync.OnceValues(t.copier(workers))
	}
	return t.frozen
}

// TryRead calls look with the rows under the read lock, unless the table is broken or stale, or a batch has it.
func (t *Table) TryRead(look func(*state.Keyed)) {
	if !t.mu.TryRLock() {
		return
	}
	defer t.mu.RUnlock()
	if t.broken == nil && !t.IsStale() {
		look(t.rows)
	}
}

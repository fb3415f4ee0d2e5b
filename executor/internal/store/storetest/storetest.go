// Package storetest gives a test of a table a real store, on a simulated disk.
package storetest

import (
	"testing"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs/simfs"
)

const name = "table"

// Table is a store that holds one table. Its methods fail the test on any error.
type Table struct {
	// Disk is new after each Reopen.
	Disk store.Disk

	t      testing.TB
	fs     *simfs.FS
	merger store.Merger
	store  *store.Store
}

// New returns an empty table. Its folds and its cache are tiny.
func New(t testing.TB, merger store.Merger) *Table {
	table := &Table{t: t, fs: simfs.New(), merger: merger}
	table.open()
	t.Cleanup(func() { table.must(table.store.Close()) })
	return table
}

func (table *Table) open() {
	var err error
	table.store, err = store.Open(table.fs, "state", store.Options{
		Merger: func(string) store.Merger { return table.merger }, CacheBytes: 16 << 10, FoldBytes: 2 << 10,
		FoldWorkers: 3, SharedFoldBytes: 4 << 10,
	})
	table.must(err)
	table.Disk = table.store.Disk(name, table.merger)
}

func (table *Table) must(err error) {
	table.t.Helper()
	if err != nil {
		table.t.Fatal(err)
	}
}

// Commit stores the parts of one batch.
func (table *Table) Commit(parts ...[]byte) {
	table.t.Helper()
	var record store.Record
	for _, part := range parts {
		if len(part) > 0 {
			record = append(record, store.Section{Kind: store.PartKind, Name: name, Data: part})
		}
	}
	table.must(table.store.Append(record).Wait())
}

// Fold folds all that has been committed, and waits for the merges that follow.
func (table *Table) Fold() {
	table.t.Helper()
	table.must(table.Disk.Fold())
	table.must(table.store.AwaitMerges())
}

// FoldWhole is Fold with a snapshot of the whole table in place of the parts in the log.
func (table *Table) FoldWhole(parts [][]byte) {
	table.t.Helper()
	table.must(table.store.AwaitCompaction())
	table.store.Compact(store.Checkpoint{Whole: map[string][][]byte{name: parts}})
	table.must(table.store.AwaitMerges())
}

// Reopen closes the store and opens it again.
func (table *Table) Reopen() {
	table.t.Helper()
	table.must(table.store.Close())
	table.open()
}

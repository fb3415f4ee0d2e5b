package rows

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store/storetest"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commit(table *Table, stored *storetest.Table) {
	var log state.Changelog
	table.Flush(&log)
	stored.Commit(log.Parts()...)
}

func TestEvictionFoldsAndRestartsChangeNothing(t *testing.T) {
	for seed := range uint64(7) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			table, stored, model := NewTable(3), storetest.New(t, merger), map[pair]int64{}
			must(t, table.Restore(stored.Disk))
			for batch := range 30 {
				must(t, table.LoadIfWorthwhile(int64(r.IntN(8)/7)<<30))
				if r.IntN(25) == 0 {
					table.Clear(state.Batch{Logged: true})
					clear(model)
				}
				var partial Partial
				for range r.IntN(1 << r.IntN(12)) {
					p, weight := pair{r.Int64N(1 << (2 * seed)), r.Int64N(1 << (12 - 2*seed))}, int64(1)
					if model[p] > 0 && r.IntN(4) > 0 {
						weight = -1
					}
					if model[p] += weight; model[p] == 0 {
						delete(model, p)
					}
					partial.Add(ints(p.key), valueOrder, ints(p.value), ints(weight)[0], 1)
				}
				must(t, merge(table, []*Partial{&partial}))
				if r.IntN(3) > 0 && !maps.Equal(contents(t, table), model) {
					t.Fatalf("batch %d: the table differs from the model", batch)
				}
				commit(table, stored)
				switch step := r.IntN(12); {
				case step == 0:
					stored.Reopen()
					table = NewTable(3)
					must(t, table.Restore(stored.Disk))
				case step == 1:
					stored.Fold()
				case step == 2 && table.Resident():
					stored.FoldWhole(table.Snapshot())
				case step < 6 && table.Resident():
					must(t, table.Evict(0))
				}
			}
		})
	}
}

func TestWithdrawingARowThatTheDiskLacksIsAnError(t *testing.T) {
	for _, absent := range []pair{{1, 1001}, {2, 0}} {
		table, stored := NewTable(0), storetest.New(t, merger)
		must(t, table.Restore(stored.Disk))
		var added, withdrawn Partial
		for value := range int64(5000) {
			added.Add(ints(1), valueOrder, ints(2*value), nil, 1)
		}
		must(t, merge(table, []*Partial{&added}))
		commit(table, stored)
		must(t, table.Evict(0))
		withdrawn.Add(ints(absent.key), valueOrder, ints(absent.value), ints(-1)[0], 1)
		if err := merge(table, []*Partial{&withdrawn}); !errors.Is(err, errNeverAdded) {
			t.Errorf("%v: got %v", absent, err)
		}
	}
}

func TestASnapshotSpreadsALargeKeyOverParts(t *testing.T) {
	const rows = 100_000
	table, follower := NewTable(0), NewTable(0)
	var added Partial
	for value := range int64(rows) {
		added.Add(ints(1), valueOrder, ints(value), nil, 1)
	}
	must(t, merge(table, []*Partial{&added}))
	for _, part := range table.Snapshot() {
		if len(part) > snapshotPartBytes+100 {
			t.Errorf("a part has %d bytes", len(part))
		}
		must(t, follower.Load(part))
	}
	if got := len(contents(t, follower)); got != rows {
		t.Errorf("the snapshot has %d rows", got)
	}
}

func TestOnlyATableThatGrowsUnreadLeavesMemory(t *testing.T) {
	const batches, rows = 12, 8
	large := tuple.NewVector(tuple.String)
	large.AppendText(bytes.Repeat([]byte("x"), leastUnreadBytes/batches/rows*2))
	for _, isRead := range []bool{false, true} {
		table, stored, model := NewTable(0), storetest.New(t, merger), map[pair]int64{}
		must(t, table.Restore(stored.Disk))
		for batch := range int64(batches) {
			table.UnloadIfUnread(state.Batch{Logged: true})
			var added Partial
			for key := range int64(rows) {
				added.Add(ints(key), multiset.Ascending([]int{0, 1}), append(ints(batch), large), nil, 1)
				model[pair{key, batch}]++
			}
			must(t, merge(table, []*Partial{&added}))
			if isRead {
				contents(t, table)
			}
			commit(table, stored)
		}
		if table.Resident() != isRead || !maps.Equal(contents(t, table), model) {
			t.Errorf("read: %v, resident: %v, rows: %v", isRead, table.Resident(), contents(t, table))
		}
	}
}

func TestRepetitiveRowsAreLoggedCompressedIfMemoryIsSpare(t *testing.T) {
	text := tuple.NewVector(tuple.String)
	text.AppendText([]byte("https://www.example.org/a/page/that/is/asked/for/very/often"))
	var added Partial
	model := map[pair]int64{}
	for value := range int64(1000) {
		added.Add(ints(value%3), multiset.Ascending([]int{0, 1}), append(ints(value), text), nil, 1)
		model[pair{value % 3, value}]++
	}
	for _, spare := range []int64{0, leastSpareBytes} {
		table, follower, stored := NewTable(0), NewTable(0), storetest.New(t, merger)
		must(t, table.Restore(stored.Disk))
		var d Delta
		d.Start([]*Partial{&added})
		for shard := range state.Shards {
			d.Combine(shard)
			must(t, table.Merge(state.Batch{Logged: true, Spare: spare}, shard, d.Shard(shard)))
		}
		var log state.Changelog
		table.Flush(&log)
		if size := int64(len(slices.Concat(log.Parts()...))); (size < table.EstimateBytes()/2) != (spare > 0) {
			t.Errorf("with %d bytes spare, %d are logged", spare, size)
		}
		for _, part := range log.Parts() {
			must(t, state.Tables{NewTable(1), follower}.Load(part))
		}
		stored.Commit(log.Parts()...)
		table.Unload()
		fromLog := contents(t, table)
		stored.Fold()
		table.Unload()
		if !maps.Equal(contents(t, follower), model) || !maps.Equal(fromLog, model) || !maps.Equal(contents(t, table), model) {
			t.Errorf("with %d bytes spare, the rows differ", spare)
		}
	}
}

package state

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
)

// write is a row of the input: a value that is added to, or withdrawn from, a key's sum.
type write struct{ key, value, weight int64 }

func sumLayout() *Layout {
	return &Layout{
		Key: tuple.Schema{{Name: "k", Type: tuple.Int}}, Values: tuple.Schema{{Name: "sum", Type: tuple.Int}}, Counted: true,
		Aggregates: []plugins.Aggregate{{Result: tuple.Int, New: updating.IntSum}, {Result: tuple.Int, New: updating.Count}},
	}
}

func deltaOf(layout *Layout, now int64, writes []write) *Delta {
	keys, values, weights := tuple.NewVector(tuple.Int), tuple.NewVector(tuple.Int), tuple.NewVector(tuple.Int)
	for _, w := range writes {
		keys.AppendInt(w.key)
		values.AppendInt(w.value)
		weights.AppendInt(w.weight)
	}
	delta := NewDelta(layout, false)
	partial := delta.NewPartial()
	partial.Add([]*tuple.Vector{keys}, len(writes), [][]*tuple.Vector{{values, weights}, {weights}})
	delta.Begin(Batch{Now: now, Logged: true})
	for shard := range Shards {
		delta.Combine(shard, []*Partial{partial})
	}
	return delta
}

func sumsOf(t *testing.T, table *Keyed) map[int64]int64 {
	t.Helper()
	sums := map[int64]int64{}
	err := table.Scan(func(rows *tuple.Chunk) error {
		for row, key := range rows.Columns[0].Ints {
			sums[key] = rows.Columns[1].Ints[row]
		}
		return nil
	})
	if err != nil || table.Len() != len(sums) {
		t.Fatalf("Len is %d for %d keys: %v", table.Len(), len(sums), err)
	}
	return sums
}

func load(t *testing.T, table Table, parts [][]byte) {
	t.Helper()
	for _, part := range parts {
		lent := bytes.Clone(part)
		if err := table.Load(lent); err != nil {
			t.Fatal(err)
		}
		clear(lent)
	}
}

// applyDiff changes a copy of the rows as a reader of the diff would.
func applyDiff(t *testing.T, sums map[int64]int64, diff *Diff) {
	t.Helper()
	withdrawn := map[int64]int64{}
	for _, row := range diff.Withdrawn {
		key, sum := diff.Before.Columns[0].Ints[row], diff.Before.Columns[1].Ints[row]
		if held, found := sums[key]; !found || held != sum {
			t.Fatalf("key %d, sum %d is withdrawn but was not there", key, sum)
		}
		withdrawn[key] = sum
		delete(sums, key)
	}
	for _, row := range diff.Added {
		key, sum := diff.After.Columns[0].Ints[row], diff.After.Columns[1].Ints[row]
		if old, replaces := withdrawn[key]; replaces && old == sum {
			t.Fatalf("key %d is replaced by the same row", key)
		}
		sums[key] = sum
	}
}

func TestKeyedItsDiffsItsLogAndItsSnapshotAgree(t *testing.T) {
	for seed := range uint64(6) {
		random, layout := rand.New(rand.NewPCG(seed, 0)), sumLayout()
		table, replica, diffed := NewKeyedTable(layout), NewKeyedTable(layout), map[int64]int64{}
		var current []write
		var log Changelog
		for range 30 {
			random.Shuffle(len(current), func(i, j int) { current[i], current[j] = current[j], current[i] })
			var writes []write
			for range random.IntN(len(current) + 1) {
				writes, current = append(writes, write{current[0].key, current[0].value, -1}), current[1:]
			}
			for range random.IntN(400) {
				w := write{random.Int64N(3 << (2 * seed)), random.Int64N(3), 1}
				writes, current = append(writes, w), append(current, w)
			}
			delta := deltaOf(layout, 0, writes)
			for shard := range Shards {
				if err := table.MergeChanges(delta, shard, true); err != nil {
					t.Fatal(err)
				}
				applyDiff(t, diffed, delta.Diff(shard))
			}
			log.Reset()
			table.Flush(&log)
			load(t, replica, log.Parts())
			restored, want := NewKeyedTable(layout), map[int64]int64{}
			load(t, restored, table.Snapshot())
			for _, w := range current {
				want[w.key] += w.value
			}
			for name, got := range map[string]map[int64]int64{
				"table": sumsOf(t, table), "diffs": diffed, "log": sumsOf(t, replica), "snapshot": sumsOf(t, restored),
			} {
				if !maps.Equal(got, want) {
					t.Fatalf("seed %d: the %s gives %v, want %v", seed, name, got, want)
				}
			}
		}
	}
}

func TestWithdrawingWhatWasNeverAddedFails(t *testing.T) {
	layout := sumLayout()
	table, delta := NewKeyed(layout), deltaOf(layout, 0, []write{{1, 5, -1}})
	var err error
	for shard := range Shards {
		err = errors.Join(err, table.Merge(delta, shard))
	}
	if !errors.Is(err, errOverdrawn) {
		t.Errorf("got %v", err)
	}
}

func TestKeyedTableLogsItsExpiry(t *testing.T) {
	layout := sumLayout()
	layout.TTL = 10
	table, replica := NewKeyedTable(layout), NewKeyedTable(layout)
	for _, now := range []int64{100, 105, 110} {
		table.Expire(now)
		delta := deltaOf(layout, now, []write{{now, 1, 1}})
		for shard := range Shards {
			if err := table.Merge(delta, shard); err != nil {
				t.Fatal(err)
			}
		}
		var log Changelog
		table.Flush(&log)
		load(t, replica, log.Parts())
	}
	// By an earlier clock, only a key that was dropped is missing.
	if got := slices.Sorted(maps.Keys(sumsOf(t, replica.At(100)))); !slices.Equal(got, []int64{105, 110}) {
		t.Errorf("the keys are %v", got)
	}
}

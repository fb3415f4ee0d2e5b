package rows

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

type pair struct{ key, value int64 }

var valueOrder = multiset.Order{{Column: 0}}

func ints(xs ...int64) []*tuple.Vector { return []*tuple.Vector{{Type: tuple.Int, Ints: xs}} }

func contents(t *testing.T, table *Table) map[pair]int64 {
	t.Helper()
	all := map[pair]int64{}
	for shard := range state.Shards {
		err := table.Scan(shard, func(keys *hashtable.Keys) error {
			return table.Read(shard, keys, tuple.Sequence(keys.Len()), func(sets []Set) (err error) {
				for place, set := range sets {
					if set.IsEmpty() {
						t.Error("a key with no rows was listed")
					}
					for row, count := range set.All {
						key, value := ints(), ints()
						err = errors.Join(err, keys.Values(key, []uint32{uint32(place)}), new(multiset.Decoder).Row(valueOrder, value, row))
						all[pair{key[0].Ints[0], value[0].Ints[0]}] += count
					}
				}
				return err
			})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func merge(table *Table, partials []*Partial) (err error) {
	var d Delta
	d.Start(partials)
	for shard := range state.Shards {
		d.Combine(shard)
		err = errors.Join(err, table.Merge(state.Batch{Logged: true}, shard, d.Shard(shard)))
	}
	return err
}

func TestTableItsLogAndItsSnapshotsEqualAMap(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			table, follower, model := NewTable(3), NewTable(3), map[pair]int64{}
			for range 30 {
				if r.IntN(15) == 0 {
					table.Clear(state.Batch{Logged: true})
					clear(model)
				}
				partials := []*Partial{{}, {}}
				for range r.IntN(600) {
					p, weight := pair{r.Int64N(1 << (2 * seed)), r.Int64N(1 << (10 - 2*seed))}, int64(1)
					if model[p] > 0 && r.IntN(4) > 0 {
						weight = -1
					}
					if model[p] += weight; model[p] == 0 {
						delete(model, p)
					}
					partials[r.IntN(2)].Add(ints(p.key), valueOrder, ints(p.value), ints(weight)[0], 1)
				}
				if err := merge(table, partials); err != nil {
					t.Fatal(err)
				}
				var log state.Changelog
				table.Flush(&log)
				parts := log.Parts()
				if r.IntN(4) == 0 {
					follower, parts = NewTable(3), table.Snapshot()
				}
				for _, part := range parts {
					if err := follower.Load(part); err != nil {
						t.Fatal(err)
					}
				}
				if !maps.Equal(contents(t, table), model) || !maps.Equal(contents(t, follower), model) {
					t.Fatal("the tables differ from the model")
				}
				if table.EstimateBytes() != follower.EstimateBytes() {
					t.Fatal("the size depends on the history")
				}
			}
		})
	}
}

func TestWithdrawingARowThatIsNotThereIsAnError(t *testing.T) {
	var p Partial
	p.Add(ints(1), valueOrder, ints(2), ints(-1)[0], 1)
	if err := merge(NewTable(0), []*Partial{&p}); !errors.Is(err, errNeverAdded) {
		t.Errorf("got %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte{0, 1, 1, 2, 2, 'k', 4, 0, 1, 'v', 2})
	f.Add([]byte{0x80, 1, 11, 9, 8 << 2, 1, 2, 2, 'k', 4, 0, 1, 'v', 2})
	f.Fuzz(func(t *testing.T, part []byte) {
		table := NewTable(0)
		if table.Load(part) != nil {
			return
		}
		for _, part := range table.Snapshot() {
			if err := NewTable(0).Load(part); err != nil {
				t.Fatal(err)
			}
		}
	})
}

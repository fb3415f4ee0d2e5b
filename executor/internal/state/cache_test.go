package state

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/storetest"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
)

// cacheRig has a table on a disk, and a model of it that is all in memory.
type cacheRig struct {
	t            *testing.T
	random       *rand.Rand
	layout       *Layout
	blind        bool
	disk         *storetest.Table
	table, model *Keyed
	now          int64
}

func newCacheRig(t *testing.T, seed uint64, layout *Layout, blind bool) *cacheRig {
	r := &cacheRig{t: t, random: rand.New(rand.NewPCG(seed, 1)), layout: layout, blind: blind, model: NewKeyedTable(layout), now: 1000}
	r.disk = storetest.New(t, r.model.Merger())
	r.restore()
	return r
}

func (r *cacheRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *cacheRig) restore() {
	r.table = NewKeyedTable(r.layout)
	if r.blind {
		r.table.AllowBlindWrites()
	}
	r.must(r.table.Restore(r.disk.Disk))
}

// commit ends a batch, and then does something of what may happen between batches.
func (r *cacheRig) commit(parts ...[]byte) {
	var log Changelog
	r.model.Flush(nil)
	r.table.Flush(&log)
	if parts == nil {
		parts = log.Parts()
	}
	r.disk.Commit(parts...)
	r.now += r.random.Int64N(4)
	switch r.random.IntN(8) {
	case 0:
		r.disk.Fold()
	case 1:
		r.disk.Reopen()
		r.restore()
		r.must(r.table.Evict(0))
	case 2:
		r.must(r.table.Warm(1 << 30))
	case 3, 4:
		r.must(r.table.Evict(r.random.Int64N(r.table.MemoryBytes() + 1)))
	}
}

// keysInFewShards returns keys that give their shards large changes.
func keysInFewShards(n int) (keys []int64) {
	for key := int64(0); len(keys) < n; key++ {
		var p Partition
		p.Add([]*tuple.Vector{{Type: tuple.Int, Ints: []int64{key}}}, 1)
		if p.keys.Shard(0)%32 == 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

// check compares the table with the model by a scan, by a count and by lookups.
func (r *cacheRig) check(table *Keyed, keys []int64) {
	r.t.Helper()
	table, model := table.At(r.now), r.model.At(r.now)
	want := sortedRowsOf(r.t, model)
	if got := sortedRowsOf(r.t, table); !slices.Equal(got, want) {
		r.t.Fatalf("at %d a scan gives\n%v, want\n%v", r.now, got, want)
	}
	count := 0
	for shard := range Shards {
		n, err := table.CountShard(shard)
		r.must(err)
		count += n
	}
	if count != len(want) {
		r.t.Fatalf("at %d the count is %d, want %d", r.now, count, len(want))
	}
	find := func(s *Keyed) (values []string) {
		out := tuple.NewChunk(r.layout.Schema())
		out.Columns[0] = nil
		places, err := new(Finder).Find(s, []*tuple.Vector{{Type: tuple.Int, Ints: keys}}, len(keys), out)
		r.must(err)
		for _, place := range places {
			values = append(values, fmt.Sprint(place > 0, string((&tuple.Chunk{Columns: out.Columns[1:]}).FormatObject(nil, r.layout.Values, int(place)))))
		}
		return values
	}
	if got, want := find(table), find(model); !slices.Equal(got, want) {
		r.t.Fatalf("at %d lookups give\n%v, want\n%v", r.now, got, want)
	}
}

func (r *cacheRig) checkSnapshot(keys []int64) {
	r.t.Helper()
	snapshot, err := r.disk.Disk.Snapshot()
	r.must(err)
	defer snapshot.Close()
	r.check(NewKeyedReader(r.layout, snapshot), keys)
}

func appendOnlySumLayout(t *testing.T) *Layout {
	layout := sumLayout()
	for _, plugin := range aggregate.All() {
		if kind := plugin.(plugins.AggregateType); kind.Name == "sum" {
			sum, err := kind.Bind([]plugins.Argument{{Type: tuple.Int}})
			if err != nil {
				t.Fatal(err)
			}
			layout.Counted, layout.Aggregates = false, []plugins.Aggregate{sum}
		}
	}
	return layout
}

func (r *cacheRig) merge(writes []write) (err error) {
	for _, table := range []*Keyed{r.model, r.table} {
		delta := deltaOf(r.layout, r.now, writes)
		var parts [][]byte
		for shard := range Shards {
			err, parts = errors.Join(err, table.Merge(delta, shard)), append(parts, delta.Encoded(shard))
		}
		if table == r.table && err == nil {
			r.commit(parts...)
		}
	}
	return err
}

func TestACacheAgreesWithATableInMemory(t *testing.T) {
	keys := keysInFewShards(600)
	for seed := range uint64(6) {
		layout := appendOnlySumLayout(t)
		switch seed % 3 {
		case 0:
			layout = sumLayout()
		case 1:
			layout.TTL = 6
		}
		r := newCacheRig(t, seed, layout, seed%2 == 0)
		var current []write
		for step := range 40 {
			var writes []write
			for layout.Counted && len(current) > 0 && r.random.IntN(200) > 0 {
				writes, current = append(writes, write{current[0].key, current[0].value, -1}), current[1:]
			}
			for range r.random.IntN(2 << r.random.IntN(10)) {
				w := write{keys[r.random.IntN(len(keys))], r.random.Int64N(100), 1}
				writes, current = append(writes, w), append(current, w)
			}
			if parts := r.table.Expire(r.now); len(parts) > 0 {
				r.commit(parts...)
			}
			r.must(r.merge(writes))
			if step%4 == 0 {
				r.check(r.table, keys)
				r.checkSnapshot(keys)
			}
		}
	}
}

func TestACacheGivesTheSameChangesAsATableInMemory(t *testing.T) {
	keys := keysInFewShards(400)
	for seed := range uint64(6) {
		layout := appendOnlySumLayout(t)
		layout.TTL, layout.ExpiresInBatches = time.Duration(seed*3), seed > 0
		r, sums := newCacheRig(t, seed, layout, false), map[int64]int64{}
		for range 40 {
			var writes []write
			for range r.random.IntN(2<<r.random.IntN(9)) - 1 {
				writes = append(writes, write{keys[r.random.IntN(len(keys))], r.random.Int64N(100), 1})
			}
			delta, modelDelta := deltaOf(layout, r.now, writes), deltaOf(layout, r.now, writes)
			var parts [][]byte
			for shard := range Shards {
				r.must(errors.Join(r.table.MergeChanges(delta, shard, true), r.model.MergeChanges(modelDelta, shard, true)))
				applyDiff(t, sums, delta.Diff(shard))
				parts = append(parts, delta.Encoded(shard))
			}
			if want := sumsOf(t, r.model); !maps.Equal(sums, want) {
				t.Fatalf("seed %d: the changes add up to %v, want %v", seed, sums, want)
			}
			r.commit(parts...)
		}
		r.check(r.table, keys)
		r.checkSnapshot(keys)
	}
}

func (r *cacheRig) markNew(set *Keyed, keys *tuple.Vector) (isNew []bool) {
	running, partitions := NewRunning(r.layout, nil), []*Partition{{}}
	partitions[0].Add([]*tuple.Vector{keys}, keys.Len())
	running.Begin(Batch{Now: r.now, Logged: true})
	set.Expire(r.now)
	for shard := range Shards {
		running.Gather(shard, partitions)
		r.must(running.MarkNew(set, shard))
	}
	results := running.Results(partitions).Columns[0]
	for _, place := range partitions[0].Places {
		isNew = append(isNew, results.IsTrue(int(place)))
	}
	return isNew
}

func TestASetOnDiskKnowsWhichKeysAreNew(t *testing.T) {
	for seed := range uint64(6) {
		layout := &Layout{Key: sumLayout().Key, TTL: time.Duration(seed % 2 * 9)}
		r, lastSeen, keys := newCacheRig(t, seed, layout, false), map[int64]int64{}, keysInFewShards(1500)
		for range 50 {
			column := tuple.NewVector(tuple.Int)
			for range r.random.IntN(200) {
				column.AppendInt(keys[r.random.IntN(len(keys))])
			}
			isNew := r.markNew(r.table, column)
			for row, key := range column.Ints {
				at, seen := lastSeen[key]
				want := !seen || layout.TTL > 0 && at <= r.now-int64(layout.TTL)
				if got := isNew[row]; got != want {
					t.Fatalf("seed %d: at %d, key %d of %d is new: %v", seed, r.now, key, at, got)
				}
				lastSeen[key] = r.now
			}
			r.commit()
		}
	}
}

func TestASetForgetsWhatExpiredUnderAnEarlierTTL(t *testing.T) {
	for seed := range uint64(2) {
		layout := &Layout{Key: sumLayout().Key}
		r, keys := newCacheRig(t, seed, layout, false), keysInFewShards(600)
		for step := range 60 {
			if step%10 == 0 { // An edit takes a restart.
				layout.TTL = time.Duration(step / 10 % 2 * 5)
				r.disk.Reopen()
				r.restore()
				r.must(r.table.Evict(0))
			}
			column := tuple.NewVector(tuple.Int)
			for range 1 + r.random.IntN(200) {
				column.AppendInt(keys[r.random.IntN(len(keys))])
			}
			if got, want := r.markNew(r.table, column), r.markNew(r.model, column); !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: of %v these are new:\n%v, want\n%v", seed, step, column.Ints, got, want)
			}
			r.commit()
		}
	}
}

// countingDisk counts the times that its table reads it.
type countingDisk struct {
	store.Disk
	reads *int
}

func (d countingDisk) Runs() *store.TableSnapshot {
	*d.reads++
	return d.Disk.Runs()
}

func TestTheDiskIsReadOnlyForKeysThatAreNeeded(t *testing.T) {
	var writes []write
	for _, key := range keysInFewShards(400) {
		writes = append(writes, write{key, 1, 1})
	}
	for _, c := range []struct{ blind, evicted, reads bool }{{false, false, false}, {true, true, false}, {false, true, true}} {
		layout, reads := appendOnlySumLayout(t), 0
		table := NewKeyed(layout)
		if c.blind {
			table.AllowBlindWrites()
		}
		disk := storetest.New(t, table.Merger())
		err := table.Restore(countingDisk{disk.Disk, &reads})
		if c.evicted {
			for shard := range table.shards {
				table.shards[shard].release(0)
			}
		}
		for range 3 {
			reads = 0 // the first blind write reads the runs' notes
			delta := deltaOf(layout, 0, writes)
			for shard := range Shards {
				err = errors.Join(err, table.Merge(delta, shard))
				disk.Commit(delta.Encoded(shard))
			}
		}
		if err != nil || reads > 0 != c.reads {
			t.Errorf("%+v: %d reads, %v", c, reads, err)
		}
	}
}

func TestABlindWriteStillFindsAnOverflow(t *testing.T) {
	var writes, zeros []write
	for _, key := range keysInFewShards(400) {
		writes, zeros = append(writes, write{key, math.MaxInt64/10 + 1, 1}), append(zeros, write{key, 0, 1})
	}
	for seed := range uint64(4) {
		r := newCacheRig(t, seed, appendOnlySumLayout(t), true)
		for range 9 {
			r.must(r.merge(writes))
			r.must(r.table.Evict(0))
		}
		if seed%2 == 1 { // the first blind writes use none of the range
			r.restore()
			r.must(r.table.Evict(0))
			r.must(r.table.Merge(deltaOf(r.layout, r.now, zeros), 0))
		}
		delta := deltaOf(r.layout, r.now, writes)
		if err := r.table.Merge(delta, 0); !strings.Contains(fmt.Sprint(err), "overflows") {
			t.Errorf("seed %d: got %v", seed, err)
		}
	}
}

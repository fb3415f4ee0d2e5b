package state

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/storetest"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
)

// membersLayout has every kind of aggregate that keeps its members.
func membersLayout(t *testing.T, of tuple.Type, withdraws bool) *Layout {
	layout := &Layout{Key: tuple.Schema{{Name: "k", Type: tuple.Int}}, Counted: withdraws}
	if withdraws {
		layout.Aggregates = []plugins.Aggregate{
			{Result: tuple.Int, New: updating.CountDistinct},
			{Result: of, New: updating.Extreme(true)},
			{Result: of, New: updating.Extreme(false)},
		}
	}
	if withdraws && of == tuple.Int {
		median := updating.Quantile(of, func(count int64) int64 { return count / 2 })
		layout.Aggregates = append(layout.Aggregates, plugins.Aggregate{Result: tuple.Float, New: median})
	}
	for _, plugin := range aggregate.All() {
		if kind := plugin.(plugins.AggregateType); !withdraws && (kind.Name == "count_distinct" || kind.Name == "collect") {
			bound, err := kind.Bind([]plugins.Argument{{Type: of}})
			if err != nil {
				t.Fatal(err)
			}
			layout.Aggregates = append(layout.Aggregates, bound)
		}
	}
	for i, a := range layout.Aggregates {
		layout.Values = append(layout.Values, tuple.Field{Name: fmt.Sprint("v", i), Type: a.Result})
	}
	if withdraws {
		layout.Aggregates = append(layout.Aggregates, plugins.Aggregate{Result: tuple.Int, New: updating.Count})
	}
	return layout
}

// mergeMembers returns the rows that the writes withdraw and add, if they are asked for, and the parts to commit.
func mergeMembers(t *testing.T, table *Keyed, of tuple.Type, writes []write, diffed bool) (changes []string, parts [][]byte) {
	keys, values, weights := tuple.NewVector(tuple.Int), tuple.NewVector(of), tuple.NewVector(tuple.Int)
	for _, w := range writes {
		keys.AppendInt(w.key)
		weights.AppendInt(w.weight)
		if of == tuple.Int {
			values.AppendInt(w.value)
		} else {
			values.AppendText(fmt.Appendf(nil, "%06d", w.value))
		}
	}
	delta := NewDelta(table.layout, false)
	partial := delta.NewPartial()
	partial.Add([]*tuple.Vector{keys}, len(writes), slices.Repeat([][]*tuple.Vector{{values, weights}}, len(table.layout.Aggregates)))
	delta.Begin(Batch{Logged: true})
	for shard := range Shards {
		delta.Combine(shard, []*Partial{partial})
		merge := table.Merge
		if diffed {
			merge = func(d *Delta, shard int) error { return table.MergeChanges(d, shard, false) }
		}
		if err := merge(delta, shard); err != nil {
			t.Fatal(err)
		}
		diff := delta.Diff(shard)
		for _, row := range diff.Withdrawn {
			changes = append(changes, "-"+string(diff.Before.FormatObject(nil, table.layout.Schema(), int(row))))
		}
		for _, row := range diff.Added {
			changes = append(changes, string(diff.After.FormatObject(nil, table.layout.Schema(), int(row))))
		}
		parts = append(parts, delta.Encoded(shard))
	}
	return changes, parts
}

func sortedRowsOf(t *testing.T, table *Keyed) (lines []string) {
	err := table.Scan(func(rows *tuple.Chunk) error {
		for row := range rows.Len {
			lines = append(lines, string(rows.FormatObject(nil, table.layout.Schema(), row)))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

// nextWrites mostly adds to the keys 0 and 1, and withdraws the greatest values or random ones.
func nextWrites(r *rand.Rand, current []write, withdraws bool) (writes, left []write) {
	if withdraws {
		r.Shuffle(len(current), func(i, j int) { current[i], current[j] = current[j], current[i] })
		if r.IntN(2) == 0 {
			slices.SortFunc(current, func(a, b write) int { return int(b.value - a.value) })
		}
		for range len(current) >> r.IntN(16) {
			writes, current = append(writes, write{current[0].key, current[0].value, -1}), current[1:]
		}
	}
	for range 8000 >> (3 * r.IntN(3)) {
		w := write{r.Int64N(2) + r.Int64N(50)/49*r.Int64N(500), r.Int64N(20_000), 1}
		writes, current = append(writes, w), append(current, w)
	}
	return writes, current
}

// foldCountingDisk counts the folds that its table asks for.
type foldCountingDisk struct {
	store.Disk
	folds *int
}

func (d foldCountingDisk) Fold() error {
	*d.folds++
	return d.Disk.Fold()
}

// treeRig has a table that has outgrown its memory, and gives each of some keys new members.
type treeRig struct {
	t      *testing.T
	table  *Keyed
	stored *storetest.Table
	folds  int
	next   int64
}

func newTreeRig(t *testing.T) *treeRig {
	layout := membersLayout(t, tuple.Int, false)
	layout.AllowLargeValues()
	r := &treeRig{t: t, table: NewKeyed(layout)}
	r.stored = storetest.New(t, r.table.Merger())
	r.must(r.table.Restore(foldCountingDisk{r.stored.Disk, &r.folds}))
	r.add(64, 1)
	r.must(r.table.Evict(0))
	return r
}

func (r *treeRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *treeRig) add(keys, members int64) {
	var writes []write
	for i := range keys * members {
		writes, r.next = append(writes, write{i % keys, r.next, 1}), r.next+1
	}
	_, parts := mergeMembers(r.t, r.table, tuple.Int, writes, false)
	r.stored.Commit(parts...)
}

func TestABatchLoadsNoValueOfMiddlingSize(t *testing.T) {
	r := newTreeRig(t)
	r.add(20, 1000)
	whole := r.table.MemoryBytes()
	r.must(r.table.Evict(0))
	r.add(20, 1)
	if got := r.table.MemoryBytes(); got > whole/4 {
		t.Errorf("one more member for each key takes %d bytes, and all took %d", got, whole)
	}
}

func TestALargeChangeToOneKeyIsWrittenWithoutReading(t *testing.T) {
	r := newTreeRig(t)
	r.table.AllowBlindWrites()
	r.add(1, 5000)
	if r.table.Len() > 0 {
		t.Error("the key is in memory")
	}
}

func TestEvictingOldTreesDoesNotKeepItselfGoing(t *testing.T) {
	r := newTreeRig(t)
	for keys := range int64(2 * treeFolds) { // The shards get their first trees at different times.
		r.add(keys+1, 40)
		r.must(r.table.Evict(0))
		r.add(keys+1, 1)
		r.must(r.table.Warm(0))
	}
	r.folds = 0
	for range 20 {
		r.add(2*treeFolds, 1)
		r.must(r.table.Warm(0))
	}
	if r.folds > 1 {
		t.Errorf("20 small batches took %d folds", r.folds)
	}
}

func TestLargeValuesOnDiskGiveTheResultsOfThoseInMemory(t *testing.T) {
	for seed := range uint64(4) {
		r, withdraws, of := rand.New(rand.NewPCG(seed, 2)), seed%2 == 1, []tuple.Type{tuple.Int, tuple.String}[seed/2]
		t.Run(fmt.Sprint(of, " withdraws ", withdraws), func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			model, layout := NewKeyed(membersLayout(t, of, withdraws)), membersLayout(t, of, withdraws)
			layout.AllowLargeValues()
			table := NewKeyed(layout)
			stored := storetest.New(t, table.Merger())
			must(table.Restore(stored.Disk))
			var writes, current []write
			hadTrees := false
			for batch := range 24 {
				writes, current = nextWrites(r, current, withdraws)
				diffed := r.IntN(3) > 0
				want, _ := mergeMembers(t, model, of, writes, diffed)
				got, parts := mergeMembers(t, table, of, writes, diffed)
				stored.Commit(parts...)
				if !slices.Equal(got, want) || r.IntN(4) == 0 && !slices.Equal(sortedRowsOf(t, table), sortedRowsOf(t, model)) {
					t.Fatalf("batch %d differs from the model", batch)
				}
				hadTrees = hadTrees || slices.ContainsFunc(table.shards[:], func(g stateShard) bool { return g.values.hasTrees() })
				switch r.IntN(8) {
				case 0:
					stored.Reopen()
					table = NewKeyed(layout)
					must(table.Restore(stored.Disk))
				case 1, 2:
					stored.Fold() // whose merges replace the files of the trees in the cache
					runtime.GC()
					must(table.Warm(0))
				case 3, 4:
					must(table.Evict(0))
				case 5:
					table.outgrown = false
					must(table.Warm(1 << 40))
				}
			}
			if !hadTrees || !slices.Equal(sortedRowsOf(t, table), sortedRowsOf(t, model)) {
				t.Errorf("the end differs from the model, or there was no tree (%v)", hadTrees)
			}
		})
	}
}

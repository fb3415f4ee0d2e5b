package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
)

// Enough distinct keys make a partial stop looking them up, and a table outgrow the cache.
func TestManyKeysOfEveryLengthKeepTheirLastValue(t *testing.T) {
	layout := &Layout{
		Key: tuple.Schema{{Name: "k", Type: tuple.String}}, Values: tuple.Schema{{Name: "v", Type: tuple.Int}},
		Aggregates: []plugins.Aggregate{aggregate.Latest(tuple.Int)},
	}
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]int64{}
	state, delta := NewKeyed(layout), NewDelta(layout, false)
	partials := []*Partial{delta.NewPartial(), delta.NewPartial()}
	for range 3 {
		for _, p := range partials {
			p.Reset()
			for range 90 {
				rows := tuple.NewChunk(layout.Schema())
				for rows.Len = 0; rows.Len < 1000; rows.Len++ {
					n, value := random.IntN(500_000), random.Int64()
					key := fmt.Sprint(strings.Repeat("x", n%40), n)
					rows.Columns[0].AppendText([]byte(key))
					rows.Columns[1].AppendInt(value)
					want[key] = value
				}
				p.Add(rows.Columns[:1], rows.Len, [][]*tuple.Vector{rows.Columns[1:]})
			}
			if p.loose.used < 2 {
				t.Fatal("too few rows were taken without a lookup")
			}
		}
		for shard := range Shards {
			if err := state.MergePartials(delta, shard, partials); err != nil {
				t.Fatal(err)
			}
		}
	}
	err := state.Scan(func(rows *tuple.Chunk) error {
		for i := range rows.Len {
			key := string(rows.Columns[0].Text(i))
			if value, found := want[key]; !found || value != rows.Columns[1].Ints[i] {
				return fmt.Errorf("key %s has %d, want %d once", key, rows.Columns[1].Ints[i], value)
			}
			delete(want, key)
		}
		return nil
	})
	if err != nil || len(want) > 0 {
		t.Errorf("%v; %d keys are missing", err, len(want))
	}
}

func TestAFewLargeSetsAreMergedByAggregateAndEstimated(t *testing.T) {
	at := slices.IndexFunc(aggregate.All(), func(p plugins.Plugin) bool { return p.(plugins.AggregateType).Name == "count_distinct" })
	distinct, err := aggregate.All()[at].(plugins.AggregateType).Bind([]plugins.Argument{{Type: tuple.Int}})
	if err != nil {
		t.Fatal(err)
	}
	layout := &Layout{Key: tuple.Schema{{Type: tuple.Int}}, Values: tuple.Schema{{Type: tuple.Int}, {Type: tuple.Int}}, Aggregates: []plugins.Aggregate{distinct, distinct}}
	state, delta := NewKeyed(layout), NewDelta(layout, false)
	delta.ByAggregate = func(n int, work func(int)) {
		var running sync.WaitGroup
		for i := range n {
			running.Go(func() { work(i) })
		}
		running.Wait()
	}
	const keys = 30
	for key := range int64(keys) {
		rows, p := tuple.NewChunk(layout.Schema()), delta.NewPartial()
		for ; rows.Len < 1000*int(key+1); rows.Len++ {
			rows.Columns[0].AppendInt(key)
			rows.Columns[1].AppendInt(int64(rows.Len))
			rows.Columns[2].AppendInt(int64(rows.Len % 7))
		}
		p.Add(rows.Columns[:1], rows.Len, [][]*tuple.Vector{rows.Columns[1:2], rows.Columns[2:]})
		if err := state.MergePartials(delta, p.table.Keys().Shard(0), []*Partial{p, p}); err != nil {
			t.Fatal(err)
		}
	}
	err = state.Scan(func(rows *tuple.Chunk) error {
		for i, key := range rows.Columns[0].Ints {
			if rows.Columns[1].Ints[i] != 1000*(key+1) || rows.Columns[2].Ints[i] != 7 {
				t.Errorf("got the row %s", rows.FormatArray(nil, i))
			}
		}
		return nil
	})
	if err != nil || state.Len() != keys {
		t.Fatalf("%d keys, %v", state.Len(), err)
	}
	if got, want := state.EstimateBytes(), int64(len(slices.Concat(state.Snapshot()...))); got < want/2 || got > 2*want {
		t.Errorf("%d bytes are estimated as %d", want, got)
	}
}

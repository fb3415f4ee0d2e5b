package upsert

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/storetest"
	"tridentctl/plugins"
)

// snapshotOf returns a Truncate and then distinct keys.
func snapshotOf(r *rand.Rand, keys int) []change {
	list := []change{{kind: plugins.Truncate}}
	for key := range keys {
		if r.IntN(4) > 0 {
			list = append(list, change{key: fmt.Sprint(key), n: r.Int64N(2), text: "a", kind: []plugins.ChangeKind{plugins.Upsert, plugins.Hide}[r.IntN(10)/9]})
		}
	}
	return list
}

// fillLogs adds a batch to the logs and to the model.
func fillLogs(t *testing.T, r *rand.Rand, logs []*Log, m *model, keys int, isSnapshot bool) {
	list := make([]change, r.IntN(1<<r.IntN(8)))
	for i := range list {
		list[i] = randomChange(r, keys)
	}
	if isSnapshot {
		list = snapshotOf(r, keys)
	}
	for _, log := range logs {
		log.Reset()
	}
	for start := 0; start < len(list); {
		end := min(len(list), start+1+r.IntN(40))
		changes := changesOf(list[start:end], start)
		changes.Distinct = isSnapshot
		must(t, logs[start*len(logs)/len(list)].Add(changes))
		for ; start < end; start++ {
			m.apply(list[start], start)
		}
	}
}

func TestEvictionSpoolingAndCrashesChangeNothing(t *testing.T) {
	stages := map[stage]int{}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		keys, m, seen := 1+r.IntN(1<<r.IntN(10)), &model{rows: map[string]change{}}, map[string]int{}
		stored := storetest.New(t, merger)
		var table *Table
		restore := func() {
			table = NewTable(schema)
			must(t, table.Restore(stored.Disk))
			stages[table.stage]++
		}
		restore()
		for batch := range 15 {
			spool := NewSpool(1 << r.IntN(26))
			logs := []*Log{NewLog(schema, spool), NewLog(schema, spool)}
			next := &model{rows: maps.Clone(m.rows), deleted: m.deleted, link: m.link}
			fillLogs(t, r, logs, next, keys, batch < 2 && seed%2 == 0 || r.IntN(8) == 0)
			b := state.Batch{Logged: true, Spare: r.Int64N(2) << 30, Recomputes: r.IntN(4) == 0}
			unresolved, err := table.Apply(logs, spool, b, inTurn)
			must(t, err)
			if r.IntN(4) == 0 { // the batch is never committed
				spool.Reset()
				stored.Reopen()
				restore()
				continue
			}
			m = next
			current := map[string]int{}
			for shard := range state.Shards {
				must(t, table.EachChange(shard, countInto(seen)))
				if b.Recomputes {
					must(t, table.EachCurrent(shard, countInto(current)))
				}
			}
			var places []string
			for _, u := range unresolved {
				places = append(places, u.Where)
			}
			if want := m.visible(); !maps.Equal(seen, want) || b.Recomputes && !maps.Equal(current, want) || !slices.Equal(places, m.unresolved) {
				t.Fatalf("seed %d, batch %d:\nchanges add up to %v\ncurrent %v\nwant %v\nunresolved %v, want %v", seed, batch, seen, current, want, places, m.unresolved)
			}
			var log state.Changelog
			table.Flush(&log)
			spool.Reset()
			stored.Commit(log.Parts()...)
			switch r.IntN(6) {
			case 0:
				restore()
			case 1:
				stored.Fold()
			case 2, 3:
				must(t, table.Evict(0))
			}
		}
	}
	if len(stages) != int(confirmed)+1 {
		t.Errorf("restarts met only the stages %v", stages)
	}
}

// unreadLog is a disk whose log must not be read.
type unreadLog struct {
	store.Disk
	isForbidden bool
}

func (d *unreadLog) Snapshot() (*store.TableSnapshot, error) {
	if d.isForbidden {
		return nil, errors.New("the log was read")
	}
	return d.Disk.Snapshot()
}

func TestChangesAfterAFirstLoadDoNotReadItBack(t *testing.T) {
	const keys = 2000
	r, m, seen := rand.New(rand.NewPCG(1, 2)), &model{rows: map[string]change{}}, map[string]int{}
	stored, table := storetest.New(t, merger), NewTable(schema)
	disk := &unreadLog{Disk: stored.Disk}
	must(t, table.Restore(disk))
	for batch := range 10 {
		spool := NewSpool(1 << 20)
		logs := []*Log{NewLog(schema, spool)}
		fillLogs(t, r, logs, m, keys, batch == 0)
		_, err := table.Apply(logs, spool, state.Batch{Logged: true}, inTurn)
		must(t, err)
		for shard := range state.Shards {
			must(t, table.EachChange(shard, countInto(seen)))
		}
		var log state.Changelog
		table.Flush(&log)
		stored.Commit(log.Parts()...)
		disk.isForbidden = true
	}
	if table.Resident() || !maps.Equal(seen, m.visible()) {
		t.Errorf("resident: %t\nchanges add up to %v\nwant %v", table.Resident(), seen, m.visible())
	}
}

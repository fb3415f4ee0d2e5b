package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tridentctl/executor/internal/store/vfs/simfs"
	"tridentctl/topology"
)

// Two batch groups share the log. Each kind of memory writes to the sink "remembered".
const crashTopology = `
on_error: rejects
batch: {interval: 0s}
spouts:
  main: {type: rows, parallelism: 2}
  side: {type: rows, watermark: {field: at, delay: 1s}}
states: {totals: {}, marked: {}}
sinks:
  ledger: {type: table}
  rejects: {type: table}
  remembered: {type: table}
  report: {type: report, key: [key]}
streams:
  total:
    from: main
    operations:
      - filter: 1 / (id % 10 - 6) != 0
      - sink: ledger
      - group_by: [key]
      - persistent_aggregate: {state: totals, aggregate: {n: count(), ids: sum(id)}}
      - sink: report
  mark:
    from: side
    operations:
      - map: {key: id % 6, id: id}
      - partition_persist: {state: marked, key: [key], delete: id % 4 == 1}
  panes:
    from: side
    operations:
      - group_by: [key]
      - window: {sliding: {size: 6s, every: 3s}, time: at, aggregate: {pane: sum(id)}}
      - sink: remembered
  firsts:
    from: side
    operations:
      - map: {first: id % 17}
      - dedupe: {key: [first], ttl: 24h}
      - sink: remembered
  recent:
    from: side
    operations:
      - group_by: [key]
      - over: {time: at, within: 3s, aggregate: {recent: sum(id)}}
      - sink: remembered
  left: {from: side, operations: [filter: id % 3 == 0, map: {key: key, at: at, left: id}]}
  right: {from: side, operations: [filter: id % 3 == 1, map: {key: key, then: at, right: id}]}
  pairs:
    join: {streams: [left, right], key: [key], type: outer, within: 2s}
    operations: [sink: remembered]
`

// The first run cuts other batches than later ones, so a replay differs from a new cut.
const (
	crashFirstStep = 2
	crashLaterStep = 7
)

// crashRun is a run of crashTopology that compacts as often as it can.
type crashRun struct {
	*Engine
	world *crashWorld
}

func openCrashRun(source string, fs *simfs.FS, world *crashWorld, step int) (*crashRun, error) {
	r := &crashRun{world: world}
	// Without this wait, so short a run could end before any compaction does.
	spout := &crashSource{step: step, beforeEmit: func() { _ = r.log.Store().AwaitCompaction() }}
	plan, diagnostics := topology.Load("crash.yaml", []byte(source), topology.Options{Registry: world.registry(spout), ToRun: true})
	if plan == nil {
		return nil, fmt.Errorf("%v", diagnostics)
	}
	var err error
	r.Engine, err = Open(context.Background(), plan, Options{
		StateDir: "state", Workers: 1 + step%3, fs: fs, segmentBytes: max(world.segmentBytes, 1), Memory: world.memory,
		Committed: func(group string, _ time.Duration) {
			world.mu.Lock()
			defer world.mu.Unlock()
			world.acknowledged[group]++
		},
	})
	return r, err
}

func runCrashTopology(fs *simfs.FS, world *crashWorld, step int) error {
	r, err := openCrashRun(crashTopology, fs, world, step)
	if err != nil {
		return err
	}
	return errors.Join(r.Run(context.Background()), r.Close())
}

// crashIDs returns the ids in the first rows of every partition whose last digit is, or is not, one of digits.
func crashIDs(rows int, is bool, digits ...int) (ids []int) {
	for id := range rows * crashPartitions {
		if slices.Contains(digits, id%10) == is {
			ids = append(ids, id)
		}
	}
	return ids
}

func crashTotals(rows int) (lines []string) {
	var n, sum [crashKeys]int
	for _, id := range crashIDs(rows, false, crashUnreadable, crashDivides) {
		n[id%crashKeys]++
		sum[id%crashKeys] += id
	}
	for key := range crashKeys {
		if n[key] > 0 {
			lines = append(lines, fmt.Sprintf(`{"key":%d,"n":%d,"ids":%d}`, key, n[key], sum[key]))
		}
	}
	return lines
}

func crashMarked(rows int) (lines []string) {
	last := map[int]int{}
	for _, id := range crashIDs(rows, false, crashUnreadable) {
		last[id%6] = id
	}
	for key := range 6 {
		if id, found := last[key]; found && id%4 != 1 {
			lines = append(lines, fmt.Sprintf(`{"key":%d,"id":%d}`, key, id))
		}
	}
	return lines
}

func crashDiffers[T comparable](what string, got, want []T) error {
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("%s has %v, want %v", what, got, want)
}

func (r *crashRun) stateDiffers(name string, want []string) error {
	schema, rows, err := r.Rows(name)
	if err != nil {
		return err
	}
	var got []string
	for row := range rows.Len {
		got = append(got, string(rows.FormatObject(nil, schema, row)))
	}
	return crashDiffers("state "+name, got, want)
}

// rowsRead returns how far a spout has been committed, which must be the same in each partition.
func (r *crashRun) rowsRead(spout string) (int, error) {
	positions := r.log.Spout(spout).Positions
	rows := crashRowsRead(positions["0"])
	for p := range crashPartitions {
		if crashRowsRead(positions[strconv.Itoa(p)]) != rows {
			return 0, fmt.Errorf("spout %s has a part of a batch: %v", spout, positions)
		}
	}
	return rows, nil
}

// checkRecovered checks that the store has whole batches and every acknowledged one, and
// that nothing outside shows more than it has.
func (r *crashRun) checkRecovered(afterFirstRun bool) error {
	read := map[string]int{}
	for _, g := range r.groups {
		spout := g.Plan.Spouts[0].Name
		rows, err := r.rowsRead(spout)
		if err != nil {
			return err
		}
		txid, acknowledged := r.log.Txid(spout), r.world.acknowledged[g.Plan.ID]
		if txid < acknowledged || afterFirstRun && rows != min(crashRows, int(txid)*crashFirstStep) {
			return fmt.Errorf("spout %s is at batch %d and row %d, and %d batches were acknowledged", spout, txid, rows, acknowledged)
		}
		read[spout], r.world.acknowledged[g.Plan.ID] = rows, txid
	}
	if ids := r.world.ids("ledger"); len(ids) > 0 && slices.Max(ids) >= read["main"]*crashPartitions {
		return fmt.Errorf("the sink has %v, but only %d rows of each partition were committed", ids, read["main"])
	}
	reportWasCommitted := false
	for rows := range read["main"] + 1 {
		reportWasCommitted = reportWasCommitted || slices.Equal(r.world.destinations["report"].rows, crashTotals(rows))
	}
	if !reportWasCommitted {
		return fmt.Errorf("the report has %v, which no committed batch had", r.world.destinations["report"].rows)
	}
	return errors.Join(r.stateDiffers("totals", crashTotals(read["main"])), r.stateDiffers("marked", crashMarked(read["side"])))
}

func (w *crashWorld) ids(sink string) (ids []int) {
	for _, row := range w.destinations[sink].rows {
		ids = append(ids, crashIDOf(row))
	}
	slices.Sort(ids)
	return ids
}

// crashRemembered is what the stateful operators give when all input is one batch, so nothing is ever loaded.
var crashRemembered = sync.OnceValues(func() ([]string, error) {
	world := newCrashWorld()
	err := runCrashTopology(simfs.New(), world, crashRows)
	rows := slices.Sorted(slices.Values(world.destinations["remembered"].rows))
	for _, field := range []string{"pane", "first", "recent", "left"} {
		if err == nil && !strings.Contains(fmt.Sprint(rows), `"`+field+`":`) {
			err = fmt.Errorf("no row has the field %s", field)
		}
	}
	return rows, err
})

func (r *crashRun) checkFinished() error {
	remembered, err := crashRemembered()
	if err != nil {
		return err
	}
	letters := slices.Concat(crashIDs(crashRows, true, crashUnreadable, crashDivides, crashRefused), crashIDs(crashRows, true, crashUnreadable))
	slices.Sort(letters)
	return errors.Join(
		r.stateDiffers("totals", crashTotals(crashRows)),
		r.stateDiffers("marked", crashMarked(crashRows)),
		crashDiffers("the report", r.world.destinations["report"].rows, crashTotals(crashRows)),
		crashDiffers("the sink", r.world.ids("ledger"), crashIDs(crashRows, false, crashUnreadable, crashDivides, crashRefused)),
		crashDiffers("the sink of dead letters", r.world.ids("rejects"), letters),
		crashDiffers("the operators' sink", slices.Sorted(slices.Values(r.world.destinations["remembered"].rows)), remembered),
	)
}

// crashRecovers starts a run on what an earlier one left, and checks it at its start and its end.
func crashRecovers(fs *simfs.FS, world *crashWorld, afterFirstRun bool) error {
	r, err := openCrashRun(crashTopology, fs, world, crashLaterStep)
	if err != nil {
		return err
	}
	if err = r.checkRecovered(afterFirstRun); err == nil {
		err = r.Run(context.Background())
	}
	if err == nil {
		err = r.checkFinished()
	}
	return errors.Join(err, r.Close())
}

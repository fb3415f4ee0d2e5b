package executor

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"tridentctl/plugins/tuple"
)

const countedKeys = 20_000

const counting = `
batch: {interval: 0s}
spouts: {in: {type: shelf}}
states: {counts: {}}
sinks: {report: {type: file, path: report.csv, key: [n]}}
streams:
  count:
    from: in
    operations:
      - group_by: [n]
      - persistent_aggregate: {state: counts, aggregate: {count: count()}}
      - sink: report
  every: {drpc: every, operations: [state_query: {state: counts, scan: true}]}
  sum:
    drpc: sum
    operations:
      - function: {type: gate}
      - state_query: {state: counts, scan: true}
      - aggregate: {keys: count(), total: sum(count)}
  some:
    drpc: some
    operations: [explode: {w: words(args)}, state_query: {state: counts, key: [int(w)]}, aggregate: {total: sum(count)}]
`

// startCounting returns a run whose state has each of countedKeys once.
func startCounting(t *testing.T, memory int64, ephemeral bool) *lockRig {
	r := &lockRig{rig: newRig(t), a: endlessShelf(map[string][]int64{"p": {}})}
	r.addGate()
	r.options.Memory = memory
	if ephemeral {
		r.options.StateDir = ""
	}
	r.spout("shelf", r.a)
	r.engine, r.stop = r.start(counting)
	t.Cleanup(func() { close(r.gate.outcome) })
	// It takes a second batch to move an ephemeral run's tables to disk.
	for _, last := range []int64{countedKeys / 2, countedKeys} {
		r.a.add("p", upTo(last-countedKeys/2+1, last)...)
		r.eventually("the first rows", func() bool { return r.engine.Summary().Rows == last })
	}
	return r
}

func TestAScanSeesOneMomentWhileBatchesCommit(t *testing.T) {
	for name, c := range map[string]struct {
		memory    int64
		ephemeral bool
		added     int // of the batch that commits meanwhile, if the query has to run again
	}{
		"a copy":                      {UnboundedMemory, false, 0},
		"in memory, then the store":   {8 << 20, false, 0},
		"the store":                   {256 << 10, false, 0},
		"the temporary store":         {256 << 10, true, 0},
		"in memory, then a late copy": {8 << 20, true, countedKeys + 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := startCounting(t, c.memory, c.ephemeral)
			replies := make(chan string)
			go func() {
				reply, err := r.engine.Query(t.Context(), "sum", "")
				replies <- fmt.Sprint(string(reply), err)
			}()
			select {
			case <-r.gate.entered:
			case reply := <-replies:
				t.Fatalf("the scan ended early with %s", reply)
			}
			r.a.add("p", upTo(0, countedKeys)...)
			r.eventually("a commit", func() bool { return r.engine.Summary().Rows == 2*countedKeys+1 })
			if reply, err := r.engine.Query(t.Context(), "some", strings.Repeat("7 ", 100)); string(reply) != "[[200]]" {
				t.Errorf("a lookup beside the scan gave %s, %v", reply, err)
			}
			want := fmt.Sprintf("[[%d,%d]]<nil>", max(countedKeys, c.added), countedKeys+c.added)
			for {
				r.gate.outcome <- nil
				select {
				case <-r.gate.entered:
				case reply := <-replies:
					if reply != want {
						t.Errorf("the reply is %s, want %s", reply, want)
					}
					return
				}
			}
		})
	}
}

func TestAStateOnDiskIsSortedCountedAndReported(t *testing.T) {
	r := startCounting(t, 256<<10, false)
	r.a.add("p", 500, 9, 500, 8)
	r.eventually("a commit", func() bool { return r.engine.Summary().Rows == countedKeys+4 })
	for selection, want := range map[Selection]string{
		{Limit: 2}:                   "[1,1][2,1]",
		{Descending: true, Limit: 2}: "[20000,1][19999,1]",
		{SortBy: "count", Descending: true, Limit: 4}: "[500,3][8,2][9,2][1,1]",
	} {
		rows, err := r.engine.Select(t.Context(), "counts", selection)
		r.must(err)
		var got []byte
		r.must(rows.Each(t.Context(), func(chunk *tuple.Chunk) error {
			for row := range chunk.Len {
				got = chunk.FormatArray(got, row)
			}
			return nil
		}))
		rows.Close()
		if string(got) != want || rows.Total != countedKeys {
			t.Errorf("%+v gave %s of %d, want %s", selection, got, rows.Total, want)
		}
	}
	if _, row, err := r.engine.Get(t.Context(), "counts", []string{"500"}); err != nil || string(row.FormatArray(nil, 0)) != "[500,3]" {
		t.Errorf("key 500 has %v, %v", row, err)
	}
	if states, err := r.engine.ListStates(t.Context()); err != nil || states[0].Keys != countedKeys {
		t.Errorf("the states are %+v, %v", states, err)
	}
	r.must(r.stop())
	want := []byte("n,count\n")
	for n := 1; n <= countedKeys; n++ {
		want = fmt.Appendf(want, "%d,%d\n", n, 1+map[int]int{8: 1, 9: 1, 500: 2}[n])
	}
	if got, err := os.ReadFile(r.dir + "/report.csv"); string(got) != string(want) {
		t.Errorf("the report has %d bytes, want %d: %v", len(got), len(want), err)
	}
}

func TestAReplyPastTheBudgetIsRefused(t *testing.T) {
	r := startCounting(t, 8<<20, false)
	if _, err := r.engine.Query(t.Context(), "every", strings.Repeat("x", 100)); !errors.Is(err, ErrQueryTooLarge) {
		t.Errorf("a large reply gave %v", err)
	}
	if _, err := r.engine.Query(t.Context(), "every", ""); err != nil {
		t.Errorf("a small reply after it gave %v", err)
	}
}

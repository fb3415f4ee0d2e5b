package executor

import (
	"errors"
	"fmt"
	"testing"

	"tridentctl/plugins"
)

// The stream works on a second cache of the state, whose results feed another state.
func TestAStreamThatCallsOutAfterAWriteIsRightOnDisk(t *testing.T) {
	const keys, rounds = 500, 6
	const source = `
batch: {interval: 0s}
spouts: {in: {type: shelf}}
states: {far: {type: far}, counts: {}, seen: {}}
streams:
  count:
    from: in
    operations:
      - group_by: [n]
      - persistent_aggregate: {state: counts, aggregate: {count: count()}}
      - state_query: {state: far, key: [1]}
      - persistent_aggregate: {state: seen, aggregate: {seen: sum(count)}}
  sums:
    drpc: sums
    operations:
      - state_query: {state: counts, scan: true}
      - aggregate: {total: sum(count)}
      - state_query: seen
      - project: [total, seen]
`
	for _, ephemeral := range []bool{false, true} {
		r := &lockRig{rig: newRig(t), a: endlessShelf(map[string][]int64{"p": {}})}
		r.addGate()
		r.options.Memory = 1
		if ephemeral {
			r.options.StateDir = ""
		}
		r.spout("shelf", r.a)
		r.engine, r.stop = r.start(source)
		for round := 1; round <= rounds; round++ {
			r.a.add("p", upTo(1, keys)...)
			if round%3 == 0 {
				r.answerCall(plugins.Temporary(errors.New("try again")))
			}
			r.answerCall(nil)
			want := fmt.Sprintf("[[%d,%d]]", keys*round, keys*round*(round+1)/2)
			r.eventually("the reply "+want, func() bool {
				reply, err := r.engine.Query(t.Context(), "sums", "")
				r.must(err)
				return string(reply) == want
			})
		}
		r.must(r.stop())
	}
}

// A window on disk gives out what has closed over several batches, which all come after the input has.
func TestAGroupThatQueriesAStateWaitsForAllTheOutputOfAWindow(t *testing.T) {
	const keys = 90
	r := newRig(t)
	r.options.Memory = 8 << 10 // in which a batch gives out a few windows
	source := endlessShelf(map[string][]int64{"p": append(upTo(1, keys), 1000)})
	r.spout("numbers", source)
	r.spout("once", newShelf(map[string][]int64{"p": {0}}))
	out := r.tray("tray")
	r.start(`
batch: {interval: 0s}
spouts: {in: {type: numbers, batch_size: 30}, ask: {type: once}}
states: {closed: {}}
sinks: {out: {type: tray}}
streams:
  count:
    from: in
    operations:
      - each: {at: 'parse_time(n == 1000 ? 3600 : 0, "unix")'}
      - watermark: {field: at, delay: 0s}
      - group_by: [n]
      - window: {tumbling: 1m, time: at, aggregate: {rows: count()}}
      - project: [rows]
      - persistent_aggregate: {state: closed, aggregate: {windows: count()}}
  read: {from: ask, operations: [state_query: closed, project: [windows], sink: out]}
`)
	r.eventually("the answer", func() bool { return len(out.rows()) > 0 })
	r.wantRows(out.rows(), rowsOf(keys))
}

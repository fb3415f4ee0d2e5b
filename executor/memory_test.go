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

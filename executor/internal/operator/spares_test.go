package operator

import (
	"bytes"
	"fmt"
	"testing"
)

func storedChanges(run *Run) (all []byte) {
	for _, change := range run.MemoryChanges() {
		all = append(all, bytes.Join(change.Parts, nil)...)
	}
	return all
}

func TestRunsShareBuffersButNotWhatTheyStore(t *testing.T) {
	r := newWindowRig(t, rigTopology("delay: 0s",
		"dedupe: {key: [k]}",
		"group_by: [k]", "over: {aggregate: {before: last(v)}}",
		"group_by: [k]", "over: {time: at, aggregate: {earlier: count()}}",
		"group_by: [k]", "window: {session: 1s, time: at, aggregate: {n: count()}}"), 1)
	stored := map[*Run][]byte{}
	for i := range int64(4) {
		r.run = r.program.NewRun(r.run.options)
		r.feed(caughtUp(""), timedEvent{key: fmt.Sprint(i), at: 5 * i * sec, value: i})
		stored[r.run] = storedChanges(r.run)
	}
	for run, want := range stored {
		if !bytes.Equal(storedChanges(run), want) {
			t.Error("a later batch changed what an earlier one has yet to log")
		}
	}
	for _, n := range r.program.nodes {
		s := &n.spares
		if most := max(len(s.traces.free), len(s.traced.free), len(s.windowRows.free)); n.holding != nil && len(n.inputs) > 0 && most != 1 {
			t.Errorf("%s has %d sets of buffers", n.Where, most)
		}
	}
}

package operator

import (
	"bytes"
	"fmt"
	"testing"

	"tridentctl/executor/internal/pipeline"
)

func storedChanges(run *pipeline.Run) (all []byte) {
	for _, change := range run.OperatorChanges() {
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
	stored := map[*pipeline.Run][]byte{}
	for i := range int64(4) {
		r.run = r.newRun()
		r.feed(caughtUp(""), timedEvent{key: fmt.Sprint(i), at: 5 * i * sec, value: i})
		stored[r.run] = storedChanges(r.run)
	}
	for run, want := range stored {
		if !bytes.Equal(storedChanges(run), want) {
			t.Error("a later batch changed what an earlier one has yet to log")
		}
	}
	for _, n := range r.program.Nodes() {
		if most := n.Pooled(); n.Descriptor != nil && len(n.Inputs) > 0 && most != 1 {
			t.Errorf("%s has %d sets of buffers", n.Where, most)
		}
	}
}

package executor

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"testing"
	"time"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// takeOver replaces the active run, which looks silent to a run in a folder at the same path.
func (r *rig) takeOver(yaml string) {
	r.t.Helper()
	r.must(os.Rename(r.options.StateDir, r.dir+"/old"))
	r.must(os.CopyFS(r.options.StateDir, os.DirFS(r.dir+"/old")))
	r.open(yaml)
}

func newReplicaRig(t *testing.T) *rig {
	r := newRig(t)
	r.options.Replica, r.options.Lease = r.dir+"/replica", 100*time.Millisecond
	return r
}

// watchedReport calls a function in place of writing.
type watchedReport struct {
	crashLines
	replace func(context.Context, iter.Seq[[]byte]) error
}

func (w watchedReport) Replace(ctx context.Context, parts iter.Seq[[]byte]) error {
	return w.replace(ctx, parts)
}

func TestARunThatIsReplacedWhileItSortsAReportGivesNoRows(t *testing.T) {
	const source = `
spouts: {in: {type: shelf}}
sinks: {out: {type: report, key: [n]}}
streams:
  copy: {from: in, operations: [sink: out]}
`
	r := newReplicaRig(t)
	r.spout("shelf", newShelf(map[string][]int64{"p": {1}}))
	sorted, replaced := make(chan struct{}), make(chan struct{})
	r.plugins = append(r.plugins, plugins.SinkType{
		Declaration: plugins.Declaration{Name: "report", Options: []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}},
		Configure: func(config.Value) plugins.Sink {
			return watchedReport{replace: func(ctx context.Context, parts iter.Seq[[]byte]) error {
				close(sorted)
				<-replaced
				if given := slices.Collect(parts); len(given) > 0 || ctx.Err() == nil {
					t.Errorf("the report was given %q, and its context has the error %v", given, ctx.Err())
				}
				return ctx.Err()
			}}
		},
	})
	e, stop := r.start(source)
	<-sorted
	r.takeOver(source)
	if err := e.AwaitTakeover(t.Context()); !errors.Is(err, ErrReplaced) {
		t.Errorf("the wait for a takeover gave %v", err)
	}
	close(replaced)
	r.wantError(stop(), "another run has taken over")
}

func TestAQueryEndsWithItsCallerWhileTheReplicaIsOutOfReach(t *testing.T) {
	r := newReplicaRig(t)
	source := endlessShelf(map[string][]int64{"p": {}})
	r.spout("shelf", source)
	e, stop := r.start(`
spouts: {in: {type: shelf}}
states: {sa: {}}
streams:
  add: {from: in, operations: [` + sumOfA + `]}
  sum: {drpc: sum, operations: [state_query: sa]}
`)
	r.must(os.Rename(r.options.Replica, r.dir+"/away"))
	source.add("p", 1)
	r.eventually("a batch that waits for the replica", func() (applied bool) {
		e.catalog.State(e.plan.States[0]).TryRead(func(rows *state.Keyed) { applied = rows.Len() > 0 })
		return applied
	})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := e.Query(ctx, "sum", "")
		ended <- err
	}()
	r.eventually("the end of the query", func() bool { return len(ended) > 0 })
	if err := <-ended; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the query gave %v", err)
	}
	r.must(errors.Join(os.Rename(r.dir+"/away", r.options.Replica), stop()))
}

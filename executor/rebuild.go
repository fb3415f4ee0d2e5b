package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"tridentctl/executor/internal/batch"
	"tridentctl/executor/internal/rebuild"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// ErrInputGone is wrapped by the error of a rebuild that would lack some input.
var ErrInputGone = rebuild.ErrInputGone

// Each of these divides the memory budget of a rebuild.
const (
	storedShare    = 8  // to read the tables that it starts from
	temporaryShare = 32 // for temporary files that are small enough to need no disk
)

// RebuildOptions says what Rebuild works out again.
type RebuildOptions struct {
	States []string
	// Partial makes it go on without input that is gone.
	Partial bool
	// Watch, if set, is given the engine that reads the input again, whose Status it may ask for until stop is called.
	Watch func(*Engine) (stop func())
}

// Rebuilt is what a rebuild has done.
type Rebuilt struct {
	Summary               // of the input that it read again
	States  []StateStatus // those that it replaced
	Sinks   []string      // those that it brought in line
	// Operators names the windows, joins and the like that it worked out again.
	Operators []string
}

// Rebuild works some states, and all that they feed, out again under a plan, from the start of the
// input up to the committed positions. The store changes in one step, after which keyed sinks are
// brought in line; if that is cut short, the next run finishes it.
func Rebuild(ctx context.Context, plan *topology.Plan, options Options, what RebuildOptions) (done Rebuilt, err error) {
	var states []*topology.State
	for _, name := range what.States {
		state, err := (&View{plan: plan}).state(name)
		if err != nil {
			return done, err
		} else if state.Writer == nil {
			return done, fmt.Errorf("state %q is read-only, so there is nothing to rebuild", name)
		}
		states = append(states, state)
	}
	options = options.withDefaults()
	forReplay := options.Memory - options.Memory/storedShare
	options.Memory /= storedShare
	err = changeStore(ctx, plan, options, func(e *Engine, stored rebuild.Stored) error {
		r, err := rebuild.New(stored, states, what.Partial)
		if err != nil {
			return err
		}
		defer r.Close()
		replay := e.newReplay(ctx, r, forReplay)
		done, err = e.rebuild(ctx, r, replay, what)
		replay.supervisor.Fail(err) // so that Close does not repeat a failure of the store
		return errors.Join(err, replay.Close())
	})
	return done, err
}

// newReplay returns an engine for a rebuild's plan. Its temporary files are nameless, so a kill leaves
// none behind, and they are in the state folder, whose disk is known to hold a state of that size.
func (e *Engine) newReplay(ctx context.Context, r *rebuild.Rebuild, budget int64) *Engine {
	files := vfs.NewTemp(budget / temporaryShare)
	if _, isOnDisk := e.options.fs.(vfs.OS); isOnDisk {
		files.Folder = e.options.StateDir
	}
	replay := newEngine(ctx, r.Plan, Options{
		StateDir: e.options.StateDir, Workers: e.options.Workers, Memory: budget - budget/temporaryShare, Drain: true, Log: e.options.Log,
		fs: files, segmentBytes: e.options.segmentBytes, backoff: e.options.backoff,
	})
	replay.replay = &batch.Replay{Input: r, Times: &r.Times, Log: e.log}
	return replay
}

func (e *Engine) rebuild(ctx context.Context, r *rebuild.Rebuild, replay *Engine, what RebuildOptions) (done Rebuilt, err error) {
	if err := replay.open(ctx); err != nil {
		return done, err
	}
	for _, g := range replay.groups {
		if err := g.OpenSpouts(ctx); err != nil {
			return done, err
		}
	}
	if err := r.Check(); err != nil {
		return done, err
	}
	for _, warning := range r.Warnings {
		e.options.Log.Warn(warning)
	}
	stop := func() {}
	if what.Watch != nil {
		stop = what.Watch(replay)
	}
	err = replay.Run(ctx)
	stop()
	if err := cmp.Or(r.Check(), err, ctx.Err()); err != nil {
		return done, err
	}
	for _, missing := range r.Missing() {
		e.options.Log.Warn("rebuilding without some input: " + missing)
	}
	done = describeRebuild(r, replay)
	if err := r.Commit(ctx, rebuild.Outcome{Catalog: replay.catalog, Log: replay.log, BufferBytes: replay.budget.BufferBytes()}); err != nil {
		return Rebuilt{}, err
	}
	if err := e.bringInLine(ctx, r.Sinks(), replay); err != nil {
		return done, fmt.Errorf("the states are rebuilt, but their sinks are not in line until the next run: %w", err)
	}
	return done, nil
}

func describeRebuild(r *rebuild.Rebuild, replay *Engine) Rebuilt {
	done := Rebuilt{Summary: replay.Summary()}
	for _, t := range r.Tables() {
		switch id := t.Node.Stored.ID; {
		case id.Kind == "state":
			size := replay.catalog.Size(replay.catalog.Named(t.Name), true)
			done.States = append(done.States, StateStatus{Name: id.Name, Keys: size.Keys, Bytes: size.Bytes, Estimated: size.Estimated})
		case id.Operation != "":
			done.Operators = append(done.Operators, t.Name)
		}
	}
	for _, s := range r.Sinks() {
		done.Sinks = append(done.Sinks, s.Name)
	}
	return done
}

// bringInLine rewrites reports and delivers backlogs, as the next run would. It opens no other sink
// but that of dead letters.
func (e *Engine) bringInLine(ctx context.Context, sinks []*topology.Sink, replay *Engine) error {
	s, config := e.supervisor, e.sinkConfig()
	running, finish := s.Start(ctx)
	defer finish()
	for _, report := range sinks {
		if table := replay.catalog.Report(report); table != nil {
			s.Fail(sink.NewReport(config, replay.catalog, table).Finish(running, true))
		}
	}
	config.Plan = &topology.Plan{OnError: e.plan.OnError}
	config.Plan.Sinks = slices.DeleteFunc(slices.Clone(sinks), func(s *topology.Sink) bool { return !e.log.Sink(s.Name).Backlog.Exists })
	if len(config.Plan.Sinks) > 0 {
		if letters := e.plan.OnError.DeadLetters; letters != nil && !slices.Contains(config.Plan.Sinks, letters.Sink) {
			config.Plan.Sinks = append(config.Plan.Sinks, letters.Sink)
		}
		outbox := sink.NewOutbox(config)
		s.Fail(supervise.UnlessStopped(running, outbox.Start(running)))
		outbox.Close()
	}
	return cmp.Or(s.Err(), ctx.Err())
}

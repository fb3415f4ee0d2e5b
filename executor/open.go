package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"tridentctl/executor/internal/batch"
	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/sink"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Open takes the state folder and recovers what it holds. It reads no input yet.
func Open(ctx context.Context, plan *topology.Plan, options Options) (*Engine, error) {
	if plan.Partial {
		return nil, errPartial
	}
	e := newEngine(ctx, plan, options.withDefaults())
	if err := supervise.Guard(func() error { return e.open(ctx) }); err != nil {
		e.supervisor.Fail(err) // so that Close does not repeat a failure of the store
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func newEngine(ctx context.Context, plan *topology.Plan, options Options) *Engine {
	budget := memory.NewBudget(options.Memory)
	e := &Engine{
		View: newView(plan, options.Workers, budget, options.Log), options: options, budget: budget,
		metrics: newMetrics(plan, options), ingests: map[string]http.Handler{},
	}
	e.stateDir = options.StateDir
	e.supervisor = supervise.New(ctx, options.Log, options.backoff, e.metrics.retried)
	return e
}

func (e *Engine) open(ctx context.Context) (err error) {
	groups, err := e.openPrograms()
	if err != nil {
		return err
	}
	if err := e.recoverLog(ctx); err != nil {
		return err
	}
	e.addSinks()
	settings := e.budget.FitBatches(e.plan)
	if e.replay == nil {
		if err := edit.Check(ctx, e.plan, settings, groups, e.catalog, e.log, e.options.Log); err != nil {
			return err
		}
	}
	if err := e.catalog.Restore(); err != nil {
		return err
	}
	for _, s := range e.plan.States {
		load := func() error { return e.catalog.LoadStatic(ctx, s) }
		if err := e.supervisor.Retry(ctx, fmt.Sprintf("state %q", s.Name), load); err != nil {
			return err
		}
	}
	if err := e.addGroups(groups, settings); err != nil {
		return err
	}
	return e.catalog.ResumeCompaction()
}

// openPrograms compiles and opens every batch group, and adds its tables to the catalog.
func (e *Engine) openPrograms() (groups []*edit.Group, err error) {
	groups = compileGroups(e.plan, e.catalog)
	for _, g := range groups {
		e.programs = append(e.programs, g.Program)
		if err := g.Program.Open(e.supervisor.Grace, e.options.Log); err != nil {
			return nil, err
		}
	}
	return groups, e.openFunctions(e.supervisor.Grace)
}

func (e *Engine) recoverLog(ctx context.Context) (err error) {
	e.catalog.SetSegmentBytes(e.options.segmentBytes)
	if e.options.StateDir == "" {
		e.log, err = e.catalog.OpenEphemeral(slices.ContainsFunc(e.programs, (*pipeline.Program).MayFailLate))
		return err
	}
	copied, err := e.joinReplica(ctx)
	if err != nil {
		return err
	}
	defer e.stopRetryingWith(ctx)()
	if e.options.needsStore {
		if err := store.CheckExists(e.options.fs, e.options.StateDir); err != nil {
			return err
		}
	}
	e.log, err = e.catalog.Open(ctx, e.options.fs, e.options.StateDir, copied)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (e *Engine) sinkConfig() sink.Config {
	return sink.Config{
		Plan: e.plan, Log: e.log, Supervisor: e.supervisor, Stdout: e.options.Stdout, Ephemeral: e.options.StateDir == "",
		Confirm: e.confirmer(), BufferBytes: e.budget.BufferBytes(), Rejected: e.metrics.rejectedBySink, Compact: e.catalog.CompactIfDue,
		Calling: e.metrics.calling,
	}
}

// addSinks comes before this run's signatures are stored, since it asks what earlier runs had.
func (e *Engine) addSinks() {
	config := e.sinkConfig()
	e.outbox = sink.NewOutbox(config)
	signatures := e.log.Signatures()
	for _, s := range e.plan.Sinks {
		table := e.catalog.Report(s)
		if table == nil {
			continue
		}
		e.reports = append(e.reports, sink.NewReport(config, e.catalog, table))
		if table.Recovered || signatures[table.Name].InUse && e.hasCommitted() {
			table.Changed.Raise() // a crash may have come before the last rewrite
		}
	}
}

func (e *Engine) hasCommitted() bool {
	return slices.ContainsFunc(e.plan.Spouts, func(s *topology.Spout) bool { return s.Plugin != nil && e.log.Txid(s.Name) > 0 })
}

func (e *Engine) addGroups(groups []*edit.Group, settings topology.BatchSettings) error {
	workers, byStep := pipeline.NewWorkers(e.options.Workers), map[topology.Step]*batch.Group{}
	env := plugins.SpoutEnv{SkipsBadRecords: e.plan.OnError.Skip, Drain: e.options.Drain, Stdin: e.options.Stdin, Log: e.options.Log}
	env.BufferBytes, env.Confirm = e.budget.BufferBytes(), e.confirmer()
	if settings != e.plan.Batch {
		e.options.Log.Debug("batches are smaller to fit the memory budget", "max_bytes", settings.MaxBytes, "pending", settings.Pending)
	}
	for _, checked := range groups {
		g, err := batch.NewGroup(batch.Config{
			Settings: settings, Plan: checked.Plan, Program: checked.Program, SpoutEnv: env,
			Signatures: checked.Signatures, Recompute: checked.Recompute, Replay: e.replay,
			Sharing: spout.Sharing{All: e.plan.Spouts, Ephemeral: e.options.StateDir == ""},
			Catalog: e.catalog, Tables: checked.Tables, Log: e.log, Outbox: e.outbox,
			Workers: workers, Memory: e.budget, Supervisor: e.supervisor, Metrics: groupMetrics{e.metrics, checked.Plan},
			Timed: e.options.Timed,
		})
		e.groups = append(e.groups, g)
		if err != nil {
			return err
		}
		maps.Copy(e.ingests, g.Handlers())
		for _, node := range g.Plan.Nodes {
			byStep[node.Step] = g // The plan of a rebuild has copies of the nodes, with the same steps.
		}
	}
	for _, g := range e.groups {
		for _, s := range g.Program.Queried() {
			if s.Writer != nil && byStep[s.Writer.Step] != g {
				g.StartAfter(byStep[s.Writer.Step])
			}
		}
	}
	return nil
}

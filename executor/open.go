package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Open takes the state folder and recovers what it holds. It reads no input yet.
func Open(ctx context.Context, plan *topology.Plan, options Options) (*Engine, error) {
	if plan.Partial {
		return nil, errors.New("the topology has unset variables")
	}
	options = options.withDefaults()
	e := &Engine{
		View: newView(plan, options.Workers, options.Log), options: options, workers: pipeline.NewWorkers(options.Workers),
		couriers: map[*topology.Sink]*courier{}, reporters: map[*topology.Sink]*reporter{}, tally: newTally(plan),
	}
	e.grace, e.endGrace = context.WithCancel(context.WithoutCancel(ctx))
	if err := guard(func() error { return e.open(ctx) }); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) open(ctx context.Context) error {
	e.addGroups()
	for _, w := range reportWriters(e.plan) {
		h := e.contents.add(reportHolder(w))
		e.contents.reports[w.step.Sink] = h
		e.reporters[w.step.Sink] = &reporter{engine: e, reportWriter: w, holder: h, changed: newSignal()}
	}
	for _, open := range []func(context.Context) error{e.openPrograms, e.recoverLog, e.checkSinks, e.checkEdits, e.openInputs} {
		if err := open(ctx); err != nil {
			return err
		}
	}
	return e.resumeCompaction()
}

func (e *Engine) addGroups() {
	writers := map[*topology.Node]*group{}
	for _, plan := range e.plan.Groups {
		if plan.Kind != topology.BatchKind {
			continue
		}
		g := newGroup(e, plan)
		e.groups = append(e.groups, g)
		for _, node := range plan.Nodes {
			writers[node] = g
		}
		for _, holding := range g.program.Descriptors() {
			e.contents.memories[holding] = e.contents.add(memoryHolder(holding))
		}
	}
	for _, g := range e.groups {
		for _, state := range g.program.Queried() {
			if writer := writers[state.Writer]; writer != nil && writer != g {
				g.awaited = append(g.awaited, writer)
			}
		}
	}
}

func (e *Engine) openPrograms(context.Context) error {
	for _, g := range e.groups {
		if err := g.program.Open(e.grace, e.options.Log); err != nil {
			return err
		}
	}
	return e.openFunctions(e.grace)
}

func (e *Engine) recoverLog(ctx context.Context) error {
	if e.options.StateDir == "" {
		e.stored = slices.ContainsFunc(e.groups, func(g *group) bool { return g.program.MayFailLate() })
		e.log = &journal{records: newVolatileLog(e.stored), ledger: newLedger()}
		return nil
	}
	r := newRecovery(e.contents, e.options.Workers, true)
	records, err := store.Open(e.options.fs, e.options.StateDir, func(record store.Record) error { return r.replay(ctx, record) })
	if err == nil {
		e.stored, e.log = true, &journal{records: records, ledger: r.ledger}
	}
	return withoutPlace(err)
}

// checkSinks refuses to go on without a sink that is owed output, and readies the others.
func (e *Engine) checkSinks(context.Context) error {
	served := map[string]bool{}
	for _, sink := range e.plan.Sinks {
		if _, streams := sink.Plugin.(plugins.StreamSink); streams {
			e.couriers[sink], served[sink.Name] = newCourier(e, sink), true
		} else if r := e.reporters[sink]; r != nil && e.hasRunWith(r.holder) {
			r.changed.raise() // a crash may have come before the last rewrite
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.log.ledger.sinks)) {
		if len(e.log.sink(name).owed) > 0 && !served[name] {
			return fmt.Errorf("sink %q is owed committed output, but the topology no longer delivers to it\n"+
				"put it back under that name for one run; or drop that output and %s", name, resetAdvice)
		}
	}
	return nil
}

// hasRunWith reports whether an earlier run had a holder and committed, even if that left it empty.
func (e *Engine) hasRunWith(h *holder) bool {
	_, signed := e.log.ledger.signatures[h.name]
	return h.rows.Len() > 0 || signed && slices.ContainsFunc(e.groups, func(g *group) bool { return g.storedTxid() > 0 })
}

func (e *Engine) openInputs(ctx context.Context) error {
	for _, state := range e.plan.States {
		if t := e.tables[state]; t != nil {
			if _, err := t.current(ctx); err != nil {
				return err
			}
		}
	}
	for _, g := range e.groups {
		if err := g.attach(e.grace); err != nil {
			return err
		}
		for i, spout := range g.plan.Spouts {
			if rich, isRich := g.spouts[i].(*richExecutor); isRich {
				e.addIngest(spout.Name, rich.source)
			}
		}
	}
	return nil
}

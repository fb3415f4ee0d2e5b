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
	for _, open := range []func(context.Context) error{e.openPrograms, e.recoverLog, e.checkSinks, e.signHolders, e.openInputs} {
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
				"put it back for one run; or drop that output, with all else that is stored, by `tridentctl state reset`", name)
		}
	}
	return nil
}

// hasRunWith reports whether an earlier run had a holder and committed, even if that left it empty.
func (e *Engine) hasRunWith(h *holder) bool {
	_, signed := e.log.ledger.signatures[h.name]
	return h.rows.Len() > 0 || signed && slices.ContainsFunc(e.groups, func(g *group) bool { return g.storedTxid() > 0 })
}

// signHolders stores what each holder's contents will mean, ahead of any contents.
func (e *Engine) signHolders(context.Context) error {
	stored := maps.Clone(e.log.ledger.signatures)
	e.warnOfMissedInput(stored)
	e.warnOfRenamedSpouts()
	var record store.Record
	for _, h := range e.contents.all {
		if current := (signature{h.signature, true}); stored[h.name] != current {
			record = append(record, signatureSection(h.name, current))
		}
		delete(stored, h.name)
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if stored[name].inUse {
			record = append(record, signatureSection(name, signature{stored[name].text, false}))
		}
	}
	if len(record) > 0 {
		e.lastCommit = e.log.Append(record)
	}
	return nil
}

func (e *Engine) warnOfMissedInput(stored map[string]signature) {
	for _, g := range e.groups {
		if g.storedTxid() == 0 {
			continue
		}
		for _, state := range e.plan.States {
			if !slices.Contains(g.plan.Nodes, state.Writer) {
				continue
			}
			name := e.contents.states[state].name
			const wayOut = "; to read all input again, use `tridentctl state reset`"
			if s, known := stored[name]; !known {
				e.options.Log.Warn(name + " is new, and starts behind the input that earlier runs have read" + wayOut)
			} else if !s.inUse {
				e.options.Log.Warn(name + " has missed the input that was read while the topology did not have it" + wayOut)
			}
		}
	}
}

// warnOfRenamedSpouts speaks up if a spout has come while another has gone, since
// states and sinks would then get the same rows twice.
func (e *Engine) warnOfRenamedSpouts() {
	gone := maps.Clone(e.log.ledger.spouts)
	maps.DeleteFunc(gone, func(_ string, a *spoutAccount) bool { return len(a.positions) == 0 })
	var added []string
	for _, g := range e.groups {
		for _, spout := range g.plan.Spouts {
			if delete(gone, spout.Name); spout.Kind != topology.RichSpout && e.log.spout(spout.Name).txid == 0 {
				added = append(added, spout.Name)
			}
		}
	}
	if len(added) > 0 && len(gone) > 0 {
		e.options.Log.Warn(fmt.Sprintf("spout %q is new and reads from the start; if it is %q renamed, rows are repeated, "+
			"so give it its old name, or start afresh with `tridentctl state reset`", added[0], slices.Min(slices.Collect(maps.Keys(gone)))))
	}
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

package unittest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"runtime"
	"strings"

	"tridentctl/executor"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// Failure is one way in which a case went wrong.
type Failure struct {
	At      config.Position
	Message string
	Lines   []string // the difference
}

// Run runs the case, and returns its failures. The cases of a file share a plan, so they run in turn.
func (c *Case) Run(ctx context.Context, log *slog.Logger) []Failure {
	defer c.prepare()()
	failures, err := c.execute(ctx, log)
	want := c.failure.Text()
	switch {
	case !c.failure.IsSet() && err != nil:
		return []Failure{{At: c.At, Message: "the run failed", Lines: strings.Split(err.Error(), "\n")}}
	case !c.failure.IsSet():
		return failures
	case err == nil:
		return []Failure{{At: c.failure.Pos(), Message: fmt.Sprintf("expected an error with %q, but the run succeeded", want)}}
	case !strings.Contains(err.Error(), want):
		return []Failure{{At: c.failure.Pos(), Message: fmt.Sprintf("expected an error with %q, but got", want), Lines: strings.Split(err.Error(), "\n")}}
	}
	return nil
}

// prepare points the plan at this case's rows, and returns what undoes that.
func (c *Case) prepare() (restore func()) {
	c.plan.Batch.Interval, c.plan.Batch.MaxBytes = 0, math.MaxInt32
	script := newScript(c.batches)
	for _, spout := range c.spoutsByName(false) {
		spout.Plugin.(*spoutStandIn).source = &source{script: script, spout: spout, ends: map[uint64]int{}}
	}
	for _, sink := range recordersOf(c.plan) {
		sink.encoded = nil
	}
	originals := map[*topology.State]topology.State{}
	for state, rows := range c.tables {
		originals[state], state.Plugin = *state, tableStandIn{state.Plugin, rows}
	}
	return func() {
		for state, original := range originals {
			*state = original
		}
	}
}

func (c *Case) execute(ctx context.Context, log *slog.Logger) ([]Failure, error) {
	engine, err := executor.Open(ctx, c.plan, executor.Options{Workers: runtime.GOMAXPROCS(0), Memory: executor.UnboundedMemory, Stdout: io.Discard, Log: log})
	if err != nil {
		return nil, err
	}
	var v verdict
	if err = cmp.Or(engine.Run(ctx), context.Cause(ctx)); err == nil {
		err = c.inspect(ctx, engine.View, &v)
	}
	if err := errors.Join(err, engine.Close()); err != nil {
		return nil, err
	}
	recorders := recordersOf(c.plan)
	for _, e := range c.sinks {
		rows, err := recorders[e.name].rows()
		if err != nil {
			return nil, err
		}
		v.check("sink "+e.name, e, rows)
	}
	return v, nil
}

func (c *Case) inspect(ctx context.Context, view *executor.View, v *verdict) error {
	for _, e := range c.states {
		schema, rows, err := view.Rows(e.name)
		if err != nil {
			return err
		}
		v.check("state "+e.name, e, rowsOf(schema, rows))
	}
	for _, call := range c.calls {
		rows, err := call.ask(ctx, view)
		if err != nil {
			*v = append(*v, Failure{At: call.at, Message: fmt.Sprintf("the call of %s %q failed", call.name, call.args), Lines: []string{err.Error()}})
			continue
		}
		v.check(fmt.Sprintf("the reply to %s %q", call.name, call.args), call.expectation, rows)
	}
	return nil
}

func (c call) ask(ctx context.Context, view *executor.View) ([]row, error) {
	reply, err := view.Query(ctx, c.name, c.args)
	if err != nil {
		return nil, err
	}
	var tuples [][]json.RawMessage
	if err := json.Unmarshal(reply, &tuples); err != nil {
		return nil, err
	}
	rows := make([]row, len(tuples))
	for i, values := range tuples {
		for j, value := range values {
			rows[i] = append(rows[i], newCell(c.schema[j], value))
		}
	}
	return rows, nil
}

type verdict []Failure

func (v *verdict) check(what string, e expectation, actual []row) {
	if lines := compare(e.rows, actual); len(lines) > 0 {
		*v = append(*v, Failure{At: e.at, Message: fmt.Sprintf("%s differs; expected %d row(s), got %d", what, len(e.rows), len(actual)), Lines: lines})
	}
}

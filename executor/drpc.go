package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/operator"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// ErrUnknownFunction is wrapped by the error of a query for a function that no stream serves.
var ErrUnknownFunction = errors.New("unknown DRPC function")

// ErrQueryTooLarge is wrapped by the error of a query that would hold more tuples than the memory budget allows.
var ErrQueryTooLarge = pipeline.ErrRequestTooLarge

// function runs a DRPC batch group: one batch a request, with no txid and no commit.
type function struct {
	spout   *topology.Spout
	program *pipeline.Program
	querier *catalog.Querier
	log     *slog.Logger
	runs    sync.Pool
}

func (v *View) newFunction(group *topology.BatchGroup, workers int, share *memory.Share, log *slog.Logger) *function {
	f := &function{spout: group.Spouts[0], program: operator.NewProgram(group, v.plan.OnError), log: log}
	f.querier = v.catalog.NewQuerier(f.program)
	// Each run has its own workers, so that a query never queues behind a batch or another query.
	f.runs.New = func() any {
		return f.program.NewRun(pipeline.Options{Workers: pipeline.NewWorkers(workers), Requests: share, Log: log})
	}
	return f
}

func (v *View) openFunctions(ctx context.Context) error {
	for _, f := range v.functions {
		if err := supervise.Guard(func() error { return f.program.Open(ctx, f.log) }); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the processes and connections that queries use. None may be under way. Rows, States
// and Query still work afterwards, unless a run with no state folder had moved the state to disk.
func (v *View) Close() error {
	v.isClosed.Store(true)
	var err error
	for _, f := range v.functions {
		err = errors.Join(err, supervise.Guard(f.program.Close))
	}
	if v.ownsCatalog {
		err = errors.Join(err, v.catalog.Close(false))
	}
	return err
}

// Query answers a DRPC call with a JSON array of tuples, each an array.
func (v *View) Query(ctx context.Context, name, args string) ([]byte, error) {
	reply, err := v.Call(ctx, name, args)
	return reply.Tuples, err
}

// Reply is the answer to a DRPC call.
type Reply struct {
	Tuples []byte // as Query returns them
	// Skipped counts the tuples that on_error left out, and BadRows has the first few.
	Skipped int64
	BadRows []BadRow
}

// Call is Query, and also tells of the tuples that were skipped.
func (v *View) Call(ctx context.Context, name, args string) (reply Reply, err error) {
	err = v.readEvenIfClosed(ctx, func(v *View) (err error) {
		reply, err = v.call(ctx, name, args)
		return err
	})
	return reply, err
}

func (v *View) call(ctx context.Context, name, args string) (Reply, error) {
	f := v.functions[name]
	if f == nil {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(v.functions)), ", "), "none")
		return Reply{}, fmt.Errorf("%w %q; the topology has: %s", ErrUnknownFunction, name, known)
	}
	request := tuple.NewChunk(f.spout.Node.Schema)
	request.Len = 1
	request.Columns[0].AppendText([]byte(args))
	run := f.runs.Get().(*pipeline.Run)
	err := f.querier.Run(run, pipeline.Batch{
		Context: ctx, Now: time.Now().UnixNano(),
		Input: map[*topology.Spout][]pipeline.Piece{f.spout: {{Piece: plugins.Tuples(request)}}},
	})
	if err != nil {
		return Reply{}, err
	}
	if !run.HasGrown() {
		defer f.runs.Put(run)
	}
	reply := Reply{Tuples: run.Reply(), Skipped: run.Counts().Rejected}
	for _, row := range run.BadRows() {
		reply.BadRows = append(reply.BadRows, badRowOf(row))
	}
	return reply, nil
}

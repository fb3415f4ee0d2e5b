package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// A report is rewritten whole, so there is a pause between writes: at least reportPause,
// and several times as long as the last write took.
const (
	reportPause     = 200 * time.Millisecond
	reportRestRatio = 5
)

// Report keeps a report sink's destination equal to its committed rows.
type Report struct {
	config  Config
	table   *catalog.Table
	step    *topology.Write
	written bool
}

// NewReport returns the writer of a report's table.
func NewReport(c Config, table *catalog.Table) *Report {
	return &Report{config: c, table: table, step: table.Node.Step.(*topology.Write)}
}

// Run rewrites the report after changes, until finished is closed.
func (r *Report) Run(ctx context.Context, finished <-chan struct{}) error {
	for pause := reportPause; ; {
		select {
		case <-time.After(pause):
		case <-finished:
			return nil
		}
		select {
		case <-r.table.Changed:
		case <-finished:
			return nil
		}
		began := time.Now()
		if err := r.write(ctx); err != nil {
			return err
		}
		pause = max(reportPause, reportRestRatio*time.Since(began))
	}
}

// Finish writes what is still to be shown. A run that failed before it had any
// rows leaves the destination alone.
func (r *Report) Finish(ctx context.Context, succeeded bool) error {
	if len(r.table.Changed) > 0 || succeeded && !r.written {
		return r.write(ctx)
	}
	return nil
}

func (r *Report) write(ctx context.Context) error {
	if r.table.IsStale() {
		return nil // the batch that works it out again asks for another write
	}
	err := r.config.Supervisor.Retry(ctx, label(r.step.Sink), func() error {
		rows, err := r.table.SortedRows()
		if err != nil {
			return err
		}
		parts, err := r.encode(rows)
		if err != nil {
			return err
		}
		return r.step.Sink.Plugin.(plugins.ReportSink).Replace(context.WithoutCancel(ctx), slices.Values(parts))
	})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = r.config.leavePending(r.step.Sink)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", label(r.step.Sink), err)
	}
	r.written = true
	return nil
}

// encode takes rows that have their key first, and puts the fields back in the stream's order.
func (r *Report) encode(rows *tuple.Chunk) (parts [][]byte, err error) {
	_, values := pipeline.ReportLayout(r.table.Node.Schema, r.step.Key)
	tuples := &tuple.Chunk{Len: rows.Len, Columns: make([]*tuple.Vector, len(r.table.Node.Schema))}
	for i, field := range slices.Concat(r.step.Key, values) {
		tuples.Columns[field] = rows.Columns[i]
	}
	for start := 0; start < tuples.Len && err == nil; start += tuple.ChunkRows {
		var part []byte
		part, err = r.step.Encode(nil, tuples.Window(start, min(start+tuple.ChunkRows, tuples.Len)), func(_ int, cause error) error { return cause })
		parts = append(parts, part)
	}
	return parts, err
}

package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/extsort"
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
	catalog *catalog.Catalog
	table   *catalog.Table
	step    *topology.Write
	written bool
}

// NewReport returns the writer of a report's table.
func NewReport(c Config, tables *catalog.Catalog, table *catalog.Table) *Report {
	return &Report{config: c, catalog: tables, table: table, step: table.Node.Step.(*topology.Write)}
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
	err := r.config.retry(ctx, r.step.Sink, func() error { return r.replace(context.WithoutCancel(ctx)) })
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = r.config.leavePending(r.step.Sink)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", label(r.step.Sink), err)
	}
	r.written = true
	return nil
}

// errNoMoreParts ends the reading of rows that the sink has stopped taking.
var errNoMoreParts = errors.New("the sink wants no more rows")

// replace encodes the rows as the sink asks for them. If that fails midway, it ends the
// sink's context, so that the destination stays as it was.
func (r *Report) replace(ctx context.Context) error {
	rows, err := r.catalog.SortTable(ctx, r.table, extsort.ByKey(len(r.step.Key)), extsort.NoLimit)
	if err != nil {
		return err
	}
	defer rows.Close()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	err = r.step.Sink.Plugin.(plugins.ReportSink).Replace(ctx, func(yield func([]byte) bool) {
		// The lease is checked again, since the sort may have taken long, and so may the writing.
		err := r.config.confirm()
		if err == nil {
			err = rows.Each(ctx, r.encoder(yield))
		}
		if err == nil {
			err = r.config.confirm()
		}
		if err != nil && !errors.Is(err, errNoMoreParts) {
			abandon(err)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}

// encoder returns a function that takes rows that have their key first, and yields them with
// the fields back in the stream's order.
func (r *Report) encoder(yield func([]byte) bool) func(*tuple.Chunk) error {
	_, values := pipeline.ReportLayout(r.table.Node.Schema, r.step.Key)
	fields := slices.Concat(r.step.Key, values)
	tuples := &tuple.Chunk{Columns: make([]*tuple.Vector, len(fields))}
	var part []byte
	return func(rows *tuple.Chunk) (err error) {
		tuples.Len = rows.Len
		for i, field := range fields {
			tuples.Columns[field] = rows.Columns[i]
		}
		part, err = r.step.Encode(part[:0], tuples, func(_ int, cause error) error { return cause })
		if err == nil && !yield(part) {
			return errNoMoreParts
		}
		return err
	}
}

package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// A report is rewritten whole, so it rests in between: for reportPause, and for
// several times as long as the writing took.
const (
	reportPause     = 200 * time.Millisecond
	reportRestRatio = 5
)

// reporter keeps a report's destination equal to its committed rows.
type reporter struct {
	engine *Engine
	reportWriter
	holder  *holder
	changed signal
	written bool
}

// run rewrites the report after changes, until finished is closed.
func (r *reporter) run(ctx context.Context, finished <-chan struct{}) error {
	for pause := reportPause; ; {
		select {
		case <-time.After(pause):
		case <-finished:
			return nil
		}
		select {
		case <-r.changed:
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

// finish writes what is still to be shown. A run that failed before it had any
// rows leaves the destination alone.
func (r *reporter) finish(ctx context.Context, succeeded bool) error {
	if len(r.changed) > 0 || succeeded && !r.written {
		return r.write(ctx)
	}
	return nil
}

func (r *reporter) write(ctx context.Context) error {
	label := fmt.Sprintf("sink %q", r.step.Sink.Name)
	err := r.engine.persist(ctx, label, func() error {
		rows, err := r.engine.sortedRows(r.holder)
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
		err = r.engine.leaveOwed(label)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	r.written = true
	return nil
}

// encode takes rows that have their key first, and puts the fields back in the stream's order.
func (r *reporter) encode(rows *tuple.Chunk) (parts [][]byte, err error) {
	_, values := pipeline.ReportLayout(r.fields, r.step.Key)
	tuples := &tuple.Chunk{Len: rows.Len, Columns: make([]*tuple.Vector, len(r.fields))}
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

package executor

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// table holds a read-only state's rows, and loads them again when they change.
// A batch keeps the rows that it started with.
type table struct {
	state  *topology.State
	source plugins.Table
	skips  bool
	log    *slog.Logger

	mu      sync.Mutex
	rows    *state.Static
	version string
}

func (v *View) tablesFor(ctx context.Context, program *pipeline.Program) (map[*topology.State]*state.Static, error) {
	tables := map[*topology.State]*state.Static{}
	for _, state := range program.Queried() {
		if t := v.tables[state]; t != nil {
			rows, err := t.current(ctx)
			if err != nil {
				return nil, err
			}
			tables[state] = rows
		}
	}
	return tables, nil
}

// current returns the latest rows that could be loaded. A file that is being
// replaced may be absent or half written for a moment, which must not stop a run.
func (t *table) current(ctx context.Context) (*state.Static, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	version, err := t.source.Version()
	if err != nil {
		version = "unreadable: " + err.Error()
	}
	if t.rows != nil && version == t.version {
		return t.rows, nil
	}
	var rows *state.Static
	if err == nil {
		rows, err = t.load(ctx)
	}
	switch {
	case err == nil:
		t.rows = rows
	case t.rows == nil, ctx.Err() != nil:
		return nil, fmt.Errorf("state %q: %w", t.state.Name, err)
	default:
		cause := strings.ReplaceAll(err.Error(), "\n", "; ")
		t.log.Warn(fmt.Sprintf("state %q keeps its earlier rows, since the new ones cannot be loaded: %s", t.state.Name, cause))
	}
	t.version = version
	return t.rows, nil
}

func (t *table) load(ctx context.Context) (*state.Static, error) {
	schema, key := t.source.Schema(), t.source.Key()
	c := &tableCollector{skips: t.skips, order: slices.Clone(key)}
	for i := range schema {
		if !slices.Contains(key, i) {
			c.order = append(c.order, i)
		}
	}
	c.rows = tuple.NewChunk(schema.Pick(c.order))
	if err := guard(func() error { return t.source.Load(ctx, c) }); err != nil {
		return nil, err
	}
	if c.skipped > 0 {
		t.log.Warn(fmt.Sprintf("state %q has bad records, which were skipped", t.state.Name), "count", c.skipped, "first", c.firstSkipped)
	}
	return state.NewStatic(c.rows, len(key)), nil
}

// tableCollector gathers a table's rows with their key first.
type tableCollector struct {
	order        []int
	rows         *tuple.Chunk
	skips        bool
	skipped      int
	firstSkipped string
}

func (c *tableCollector) Emit(chunk *tuple.Chunk) error {
	for i, field := range c.order {
		c.rows.Columns[i].AppendRows(chunk.Columns[field], tuple.Sequence(chunk.Len))
	}
	c.rows.Len += chunk.Len
	return nil
}

func (c *tableCollector) Reject(bad *plugins.BadRecord) error {
	if !c.skips {
		return fmt.Errorf("%w\nto go on without it, set on_error to skip", bad)
	}
	if c.skipped++; c.skipped == 1 {
		c.firstSkipped = bad.Error()
	}
	return nil
}

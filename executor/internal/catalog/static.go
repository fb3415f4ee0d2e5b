package catalog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state/static"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// reloadPatience is how long others wait for a static table that is being checked or
// loaded, before they go on with its earlier rows.
const reloadPatience = time.Second

// staticTable holds a read-only state's rows, and loads them again when they change.
type staticTable struct {
	state  *topology.State
	source plugins.Table
	skips  bool
	log    *slog.Logger

	share, sorts *memory.Share

	rows      atomic.Pointer[static.Table]
	turn      chan struct{} // full while one goroutine calls the source
	turnBegan atomic.Int64  // in Unix nanoseconds, or 0 between turns

	// These belong to the goroutine whose turn it is.
	version  string // the last that was loaded, or that never can be
	failures int    // in a row, of a kind that may pass
	retryAt  time.Time
}

func (c *Catalog) newStaticTable(s *topology.State, source plugins.Table, skips bool) *staticTable {
	return &staticTable{state: s, source: source, skips: skips, log: c.logger, share: c.staticShare, sorts: c.sortShare, turn: make(chan struct{}, 1)}
}

// latest returns the rows that were loaded last, or nil.
func (t *staticTable) latest() static.Table {
	if rows := t.rows.Load(); rows != nil {
		return *rows
	}
	return nil
}

// StaticReader gives the batches of one program the read-only states that it queries.
type StaticReader struct{ tables []*staticTable }

// NewStaticReader returns a reader for a program.
func (c *Catalog) NewStaticReader(program *pipeline.Program) *StaticReader {
	r := new(StaticReader)
	for _, s := range program.Queried() {
		if t := c.static[s]; t != nil {
			r.tables = append(r.tables, t)
		}
	}
	return r
}

// Current returns the latest rows of each state, which a batch keeps to its end.
func (r *StaticReader) Current(ctx context.Context) (map[*topology.State]static.Table, error) {
	tables := map[*topology.State]static.Table{}
	for _, t := range r.tables {
		rows, err := t.current(ctx)
		if err != nil {
			return nil, err
		}
		tables[t.state] = rows
	}
	return tables, nil
}

// LoadStatic loads a state if it is a read-only table, so that a fault in it shows at the start.
func (c *Catalog) LoadStatic(ctx context.Context, s *topology.State) (err error) {
	if t := c.static[s]; t != nil {
		_, err = t.current(ctx)
	}
	return err
}

func (t *staticTable) current(ctx context.Context) (static.Table, error) {
	if !t.takeTurn() {
		return t.latest(), nil
	}
	t.turnBegan.Store(time.Now().UnixNano())
	defer func() {
		t.turnBegan.Store(0)
		<-t.turn
	}()
	return t.reload(ctx)
}

// takeTurn waits until the source is free. It gives up if that takes long and there are earlier rows.
func (t *staticTable) takeTurn() bool {
	var overdue <-chan time.Time
	if t.latest() != nil {
		began := cmp.Or(t.turnBegan.Load(), time.Now().UnixNano())
		overdue = time.After(time.Until(time.Unix(0, began).Add(reloadPatience)))
	}
	select {
	case t.turn <- struct{}{}:
		return true
	case <-overdue:
		return false
	}
}

// reload returns the latest rows that could be loaded. A file that is being
// replaced may be absent or half written for a moment, which must not stop a run.
func (t *staticTable) reload(ctx context.Context) (static.Table, error) {
	earlier := t.latest()
	version, err := t.source.Version()
	if err != nil {
		version = "unreadable: " + err.Error()
	}
	if earlier != nil && version == t.version {
		t.failures = 0
		return earlier, nil
	}
	if time.Now().Before(t.retryAt) {
		return earlier, nil
	}
	var rows static.Table
	if err == nil {
		rows, err = t.load(ctx)
	}
	switch {
	case err == nil:
		t.rows.Store(&rows)
	case earlier == nil, ctx.Err() != nil:
		return nil, fmt.Errorf("state %q: %w", t.state.Name, err)
	default:
		cause := strings.ReplaceAll(err.Error(), "\n", "; ")
		t.log.Warn(fmt.Sprintf("state %q keeps its earlier rows, since the new ones cannot be loaded: %s", t.state.Name, cause))
	}
	if plugins.IsTemporary(err) {
		t.retryAt = time.Now().Add(supervise.DefaultBackoff.After(t.failures))
		t.failures++
	} else {
		t.version, t.failures = version, 0
	}
	return t.latest(), nil
}

func (t *staticTable) load(ctx context.Context) (static.Table, error) {
	schema, key := t.source.Schema(), t.source.Key()
	c := &tableCollector{skips: t.skips, order: slices.Clone(key)}
	for i := range schema {
		if !slices.Contains(key, i) {
			c.order = append(c.order, i)
		}
	}
	c.rows = static.NewBuilder(schema.Pick(c.order), len(key), t.share, t.sorts)
	defer c.rows.Close()
	if err := supervise.Guard(func() error { return t.source.Load(ctx, c) }); err != nil {
		return nil, err
	}
	if c.skipped > 0 {
		t.log.Warn(fmt.Sprintf("state %q has bad records, which were skipped", t.state.Name), "count", c.skipped, "first", c.firstSkipped)
	}
	return c.rows.Finish(ctx)
}

// tableCollector gathers a table's rows with their key first.
type tableCollector struct {
	order        []int
	rows         *static.Builder
	skips        bool
	skipped      int
	firstSkipped string
}

func (c *tableCollector) Emit(chunk *tuple.Chunk) error {
	return c.rows.Add(&tuple.Chunk{Len: chunk.Len, Columns: pipeline.Pick(nil, chunk, c.order)})
}

func (c *tableCollector) Reject(bad *plugins.BadRecord) error {
	if !c.skips {
		return fmt.Errorf("%w\nto go on without it, set on_error to skip", bad)
	}
	c.skipped++
	if c.skipped == 1 {
		c.firstSkipped = bad.Error()
	}
	return nil
}

package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tridentctl/executor/internal/extsort"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/static"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// readTable is read for one table, outside a DRPC request.
func (c *Catalog) readTable(ctx context.Context, t *Table, isShort bool, attempt func(r *reading, now int64) error) error {
	if t.IsStale() {
		return t.staleError()
	}
	now := time.Now().UnixNano()
	return supervise.Guard(func() error {
		return c.read(ctx, []*Table{t}, isShort, func(r *reading) error { return attempt(r, now) })
	})
}

// SortTable returns the first rows of a state or a report in some order, with their key
// first. They are durable. The caller closes the sorter.
func (c *Catalog) SortTable(ctx context.Context, t *Table, order extsort.Order, limit int) (*extsort.Sorter, error) {
	sorter := extsort.New(t.layout.Schema(), order, limit, c.sortShare)
	err := c.readTable(ctx, t, false, func(r *reading, now int64) error {
		sorter.Reset()
		return r.scan(ctx, t, now, sorter.Add)
	})
	return finishSort(ctx, sorter, err)
}

// SortState is SortTable for any state that can be listed.
func (c *Catalog) SortState(ctx context.Context, s *topology.State, order extsort.Order, limit int) (*extsort.Sorter, error) {
	if c.isInSource(s) {
		sorter := extsort.New(slices.Concat(s.Key, s.Values), order, limit, c.sortShare)
		return finishSort(ctx, sorter, c.source(ctx, s, nil, sorter.Add))
	}
	if t := c.states[s]; t != nil {
		return c.SortTable(ctx, t, order, limit)
	}
	rows, err := c.staticRows(ctx, s)
	if err != nil {
		return nil, err
	}
	sorter := extsort.New(slices.Concat(s.Key, s.Values), order, limit, c.sortShare)
	return finishSort(ctx, sorter, rows.Scan(func(chunk *tuple.Chunk) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return sorter.Add(chunk)
	}))
}

func finishSort(ctx context.Context, sorter *extsort.Sorter, err error) (*extsort.Sorter, error) {
	if err == nil {
		err = sorter.Finish(ctx)
	}
	if err != nil {
		sorter.Close()
		return nil, err
	}
	return sorter, nil
}

func (c *Catalog) staticRows(ctx context.Context, s *topology.State) (static.Table, error) {
	if c.static[s] == nil {
		return nil, fmt.Errorf("state %q is kept elsewhere, and can be read only by a state_query", s.Name)
	}
	return c.static[s].current(ctx)
}

// Get returns the rows that a state has for the one key in a chunk, with their key first.
// Only a read-only state can have several.
func (c *Catalog) Get(ctx context.Context, s *topology.State, key *tuple.Chunk) (*tuple.Chunk, error) {
	found := tuple.NewChunk(slices.Concat(s.Key, s.Values))
	if c.isInSource(s) {
		rows, err := c.fetch(ctx, s, key)
		if err != nil {
			return nil, err
		}
		return found, static.AppendRowsOf(found, rows, key)
	}
	t := c.states[s]
	if t == nil {
		rows, err := c.staticRows(ctx, s)
		if err != nil {
			return nil, err
		}
		return found, static.AppendRowsOf(found, rows, key)
	}
	var finder state.Finder
	var places []uint32
	values := tuple.NewChunk(t.layout.Schema())
	clear(values.Columns[:len(s.Key)])
	err := c.readTable(ctx, t, true, func(r *reading, now int64) error {
		return r.lookUp(t, now, 1, func(rows *state.Keyed) (err error) {
			places, err = finder.Find(rows, key.Columns, 1, values)
			return err
		})
	})
	if err != nil || places[0] == state.NilRow {
		return found, err
	}
	copy(found.Columns, key.Columns)
	for i := len(s.Key); i < len(found.Columns); i++ {
		found.Columns[i].AppendRows(values.Columns[i], places)
	}
	found.Len = 1
	return found, nil
}

// Count returns the exact number of keys in a state, which takes a pass over what is on disk.
func (c *Catalog) Count(ctx context.Context, t *Table) (keys int, err error) {
	err = c.readTable(ctx, t, true, func(r *reading, now int64) error {
		keys = 0
		for shard := 0; shard < state.Shards && ctx.Err() == nil; shard++ {
			count := func(rows *state.Keyed) error {
				n, err := rows.At(now).CountShard(shard)
				keys += n
				return err
			}
			if err := r.access(t, false, count, count); err != nil {
				return err
			}
		}
		return nil
	})
	return keys, err
}

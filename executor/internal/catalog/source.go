package catalog

import (
	"context"
	"slices"

	"tridentctl/executor/internal/state/static"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Source is executor.StateSource's Read.
type Source func(ctx context.Context, s *topology.State, keys *tuple.Chunk, visit func(*tuple.Chunk) error) error

// ReadFrom makes queries read a source in place of the store.
func (c *Catalog) ReadFrom(source Source) { c.source = source }

func (c *Catalog) isInSource(s *topology.State) bool { return c.source != nil && s.Plugin == nil }

// fetch copies the rows before they are used, so that a query never waits for one of the
// source's connections while it holds another.
func (c *Catalog) fetch(ctx context.Context, s *topology.State, keys *tuple.Chunk) (static.Table, error) {
	rows := static.NewBuilder(slices.Concat(s.Key, s.Values), len(s.Key), c.staticShare, c.sortShare)
	defer rows.Close()
	if err := c.source(ctx, s, keys, rows.Add); err != nil {
		return nil, err
	}
	return rows.Finish(ctx)
}

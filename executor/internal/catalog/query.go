package catalog

import (
	"context"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/static"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Querier runs the requests of one DRPC function. Each sees all states as of one moment
// between batches.
type Querier struct {
	catalog *Catalog
	tables  []*Table // in lock order
	scans   bool
	static  *StaticReader
}

// NewQuerier returns a querier for the program of a DRPC group.
func (c *Catalog) NewQuerier(program *pipeline.Program) *Querier {
	scans := slices.ContainsFunc(program.Nodes(), func(n *pipeline.Node) bool {
		scan, isScan := n.Step.(*topology.Scan)
		return isScan && scan.State.Writer != nil
	})
	return &Querier{catalog: c, tables: c.queriedBy(program), scans: scans, static: c.NewStaticReader(program)}
}

// Run takes a request through a run, and returns once what it saw is durable.
func (q *Querier) Run(run *pipeline.Run, request pipeline.Batch) (err error) {
	request.Tables, err = q.static.Current(request.Context)
	if err != nil {
		return err
	}
	if q.catalog.source != nil {
		request.Fetch = func(s *topology.State, keys *tuple.Chunk) (static.Table, error) {
			return q.catalog.fetch(request.Context, s, keys)
		}
		return run.Answer(request, nil)
	}
	for _, t := range q.tables {
		if err := t.awaitRebuild(request.Context); err != nil {
			return err
		}
	}
	return q.catalog.read(request.Context, q.tables, !q.scans, func(r *reading) error {
		return run.Answer(request, requestReader{r, request.Now})
	})
}

// requestReader is the pipeline.Reader of one attempt at a request. No key expires during it.
type requestReader struct {
	*reading
	now int64
}

func (r requestReader) LookUp(s *topology.State, keys int, find func(*state.Keyed) error) error {
	return r.lookUp(r.catalog.states[s], r.now, keys, find)
}

func (r requestReader) Scan(ctx context.Context, s *topology.State, visit func(*tuple.Chunk) error) error {
	return r.scan(ctx, r.catalog.states[s], r.now, visit)
}

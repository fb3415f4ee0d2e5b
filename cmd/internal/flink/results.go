package flink

import (
	"context"
	"fmt"

	"tridentctl/cmd/internal/results"
	"tridentctl/topology/flink"
)

// Results is the tables that a job fills. They are labelled with an owner.
type Results interface {
	Lock(ctx context.Context) (unlock func(), err error)
	Owner(ctx context.Context) (string, error)
	Replace(ctx context.Context, owner string) error
	Label(ctx context.Context, owner string) error
}

// jobTables keeps the rows of one run of a job apart from those of all others. It does nothing
// for a job without tables.
//
// The tables are emptied before a run is submitted, so their owner is first that run, as starting.
// Once the cluster has it, the owner is the script, whose latest run they then belong to.
type jobTables struct {
	Results        // or nil
	owner   string // as it is now
	started string // the owner once a run of this script has started
}

// lockTables keeps other processes from the tables until unlock is called.
func (c *Client) lockTables(ctx context.Context, job *flink.Job) (t *jobTables, unlock func(), err error) {
	t = &jobTables{Results: c.Results, started: jobID(job.Script(), 0)}
	if t.Results == nil {
		return t, func() {}, nil
	}
	if unlock, err = t.Lock(ctx); err != nil {
		return nil, nil, err
	}
	if t.owner, err = t.Owner(ctx); err != nil {
		unlock()
		return nil, nil, err
	}
	return t, unlock, nil
}

// belongTo reports whether the tables hold the rows of a run, which is the script's latest on the cluster.
func (t *jobTables) belongTo(id string) bool {
	return t.Results == nil || t.owner == t.started || t.owner == results.Starting+id
}

func (t *jobTables) replace(ctx context.Context, id string) error {
	if t.Results == nil {
		return nil
	}
	t.owner = results.Starting + id
	return t.Replace(ctx, t.owner)
}

// confirm records that the cluster has the run.
func (t *jobTables) confirm(ctx context.Context, id string) error {
	switch {
	case t.Results == nil, t.owner == t.started:
		return nil
	case !t.belongTo(id):
		return fmt.Errorf("the tables of --results no longer hold the rows of job %s; once it has ended or been stopped, --again fills them anew", id)
	}
	t.owner = t.started
	return t.Label(ctx, t.owner)
}

package executor

import (
	"context"
	"errors"
	"os"

	"tridentctl/executor/internal/replica"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// DefaultLease is how long a run with a replica may be silent before another takes over.
const DefaultLease = replica.DefaultLease

// ErrReplaced is wrapped by the error of a run from which another has taken over.
var ErrReplaced = replica.ErrReplaced

// CheckReplica fails unless url can name a replica. It does no I/O.
func CheckReplica(url string) error { return replica.CheckURL(url) }

// ReplicaOf returns the replica that the last run in a state folder kept up, or "".
func ReplicaOf(stateDir string) (string, error) { return replica.URLOf(vfs.OS{}, stateDir) }

// ReadReplica returns a folder with a replica's last commit, for Inspect, Verify or Backup. That is
// stateDir if it has the commit, and otherwise a temporary copy, which release removes. With no
// stateDir, it is always a copy.
func ReadReplica(ctx context.Context, url, stateDir string) (dir string, release func() error, err error) {
	if stateDir != "" {
		isCurrent, err := replica.IsCurrent(ctx, vfs.OS{}, url, stateDir)
		if isCurrent || err != nil {
			return stateDir, func() error { return nil }, err
		}
	}
	dir, err = os.MkdirTemp("", "tridentctl-replica-")
	if err != nil {
		return "", nil, err
	}
	if err := replica.Fetch(ctx, vfs.OS{}, url, dir); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	return dir, func() error { return os.RemoveAll(dir) }, nil
}

// ResetWithReplica is ResetWithSpouts for the state folder and the replica of some options.
func ResetWithReplica(ctx context.Context, plan *topology.Plan, options Options) error {
	options = options.withDefaults()
	supervisor := supervise.New(ctx, options.Log, options.backoff, func(string, error) {})
	defer supervisor.Close()
	writer, err := replica.Join(ctx, options.replicaConfig(supervisor))
	if err != nil {
		return err
	}
	defer writer.Close()
	defer context.AfterFunc(ctx, writer.StopRetrying)()
	// The replica goes first, since a folder that is empty would only be restored.
	if err := writer.Publish(store.Image{}); err != nil {
		return err
	}
	return ResetWithSpouts(ctx, plan, options.StateDir, options.Log)
}

func (o Options) replicaConfig(supervisor *supervise.Supervisor) replica.Config {
	return replica.Config{FS: o.fs, StateDir: o.StateDir, URL: o.Replica, Lease: o.Lease, Standby: o.Standby, Supervisor: supervisor}
}

// joinReplica comes before the store is opened. It returns nil if the run has no replica.
func (e *Engine) joinReplica(ctx context.Context) (_ store.Replica, err error) {
	if e.options.Replica == "" {
		url, err := replica.Detach(e.options.fs, e.options.StateDir)
		if url != "" && err == nil {
			e.options.Log.Warn("the state folder has a replica at " + url + ", which falls behind and keeps no other run out, since --replica is not given")
		}
		return nil, err
	}
	e.replica, err = replica.Join(ctx, e.options.replicaConfig(e.supervisor))
	if err != nil {
		return nil, err
	}
	e.stopRetryingWith(e.supervisor.Grace)
	return e.replica, nil
}

// confirmer returns the Confirm of spouts and sinks, which is nil if the run has no replica.
func (e *Engine) confirmer() func() error {
	if e.replica == nil {
		return nil
	}
	return func() error {
		err := e.log.Store().Confirm()
		e.supervisor.Fail(err) // it is the store's fault, so it is reported without the caller's name
		return err
	}
}

// AwaitTakeover is for a run that goes on serving after its input has ended. It returns an error
// that wraps ErrReplaced once another run has taken over, or nil if the context ends first.
func (e *Engine) AwaitTakeover(ctx context.Context) error {
	if e.replica == nil {
		<-ctx.Done()
		return nil
	}
	return e.replica.AwaitTakeover(ctx)
}

// stopRetryingWith makes the run give up on a replica that is out of reach once a context ends.
func (e *Engine) stopRetryingWith(ctx context.Context) (cancel func() bool) {
	return context.AfterFunc(ctx, func() {
		if e.replica != nil {
			e.replica.StopRetrying()
		}
	})
}

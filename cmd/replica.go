package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/executor"
)

// shortestLease leaves time for the requests that renew it.
const shortestLease = 100 * time.Millisecond

// replicaURL is a flag for the place of a replica.
type replicaURL struct{ url string }

func (r *replicaURL) String() string { return r.url }
func (r *replicaURL) Type() string   { return "URL" }

func (r *replicaURL) Set(text string) error {
	if text == "" {
		return errors.New("give a folder, or s3://BUCKET/PREFIX")
	}
	r.url = text
	return executor.CheckReplica(text)
}

func (a *app) addReplicaFlag(command *cobra.Command) {
	command.Flags().Var(&a.replica, "replica", "use the replica in this folder or under this s3:// prefix")
}

func (r *run) addReplicaFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&r.replica, "replica", "keep a copy of the state in this folder or under this s3:// prefix, and restore from it")
	flags.BoolVar(&r.standby, "standby", false, "follow the run that is writing to the replica, and take over when it stops")
	flags.DurationVar(&r.lease, "lease", executor.DefaultLease, "take over from a run that has been silent for this `TIME`")
}

func (r *run) checkReplicaFlags(command *cobra.Command) error {
	switch {
	case r.replica.url == "" && r.standby:
		return usagef("--standby applies to --replica URL, which is missing")
	case r.replica.url == "" && command.Flags().Changed("lease"):
		return usagef("--lease applies to --replica URL, which is missing")
	case r.ephemeral && command.Flags().Changed("replica"):
		return usagef("--ephemeral keeps nothing, so it cannot have a --replica")
	case r.lease < shortestLease:
		return usagef("--lease must be at least %v", shortestLease)
	}
	return nil
}

type emptyReplicaError struct{ url string }

func (e emptyReplicaError) Error() string {
	return fmt.Sprintf("nothing is stored in the replica %s; run the topology with this --replica first", e.url)
}

// readStored calls read with a folder that has the last commit, which with --replica is the replica's.
func (a *app) readStored(ctx context.Context, s stored, read func(context.Context, stored) error) error {
	if a.replica.url == "" {
		return read(ctx, s)
	}
	// A first signal leaves time to remove the copy.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	dir, release, err := executor.ReadReplica(ctx, a.replica.url, s.dir)
	if errors.Is(err, executor.ErrNoState) {
		return emptyReplicaError{a.replica.url}
	} else if err != nil {
		return err
	}
	s.dir = dir
	return errors.Join(read(ctx, s), release())
}

package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	client "tridentctl/cmd/internal/flink"
	"tridentctl/topology"
	"tridentctl/topology/flink"
)

const localEngine, flinkEngine = "local", "flink"

func addEngineFlag(command *cobra.Command, engine *choice, usage string) {
	*engine = choice{localEngine, []string{localEngine, flinkEngine}}
	command.Flags().Var(engine, "engine", usage)
	completeFlag(command, "engine", engine.complete)
}

// checkForFlink reports what Flink cannot run, without opening any data.
func checkForFlink(plan *topology.Plan, origins *topology.Origins) {
	flink.Translate(plan, origins, nil)
}

// clusterOptions are the flags with which run uses a Flink cluster.
type clusterOptions struct {
	engine           choice
	cluster, gateway string
	detach, again    bool
}

func (o *clusterOptions) addFlags(command *cobra.Command) {
	addEngineFlag(command, &o.engine, "run in this process, or on a Flink cluster")
	flags := command.Flags()
	flags.StringVar(&o.cluster, "cluster", "", "the `URL` of Flink's job manager, such as http://flink:8081")
	flags.StringVar(&o.gateway, "gateway", "", "the `URL` of Flink's SQL gateway (default port 8083 of the cluster's host)")
	flags.BoolVar(&o.detach, "detach", false, "leave the Flink job running, and do not wait for its end")
	flags.BoolVar(&o.again, "again", false, "start a Flink job that has ended once more, from its last checkpoint if it did not finish")
}

// check refuses the flags of the other engine.
func (o *clusterOptions) check(command *cobra.Command) error {
	others, owner := []string{"cluster", "gateway", "detach", "again"}, flinkEngine
	if o.engine.value == flinkEngine {
		others, owner = []string{"ephemeral", "drain", "workers", "cpu-profile", "memory", "listen", "token", "stuck-after", "dump", "state-dir", "replica", "standby", "lease"}, localEngine
		if o.cluster == "" {
			return usagef("--engine flink needs --cluster URL, such as http://localhost:8081")
		}
	}
	for _, name := range others {
		if command.Flags().Changed(name) {
			return usagef("--%s applies only to --engine %s", name, owner)
		}
	}
	return nil
}

func (a *app) runOnFlink(ctx context.Context, path string, options clusterOptions) error {
	cluster, err := client.NewClient(options.cluster, options.gateway, a.log)
	if err != nil {
		return usageError{err}
	}
	job, err := a.loadForFlink(path)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	id, err := cluster.Submit(ctx, job, options.again)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted, and the job may have started; the same command finds out, without starting it twice")
	} else if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(a.stdout, id); err != nil || options.detach {
		return err
	}
	switch err := cluster.Follow(ctx, id); {
	case err == nil:
		a.log.Info("the job has finished")
	case ctx.Err() != nil:
		a.log.Info("the job goes on; the same command follows it again, and `flink stop " + id + "` stops it")
	default:
		return err
	}
	return nil
}

package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	client "tridentctl/cmd/internal/flink"
	"tridentctl/cmd/internal/results"
	"tridentctl/executor"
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
func (a *app) checkForFlink(plan *topology.Plan, origins *topology.Origins) {
	flink.TranslateWith(plan, origins, flink.Options{Results: a.results})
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

// checkEngineFlags refuses the flags of the other engine.
func (r *run) checkEngineFlags(command *cobra.Command) error {
	refuse := func(owner string, names ...string) error {
		if i := slices.IndexFunc(names, command.Flags().Changed); i >= 0 {
			return usagef("--%s applies only to %s", names[i], owner)
		}
		return nil
	}
	localOnly := []string{"ephemeral", "drain", "workers", "cpu-profile", "stuck-after", "state-dir", "replica", "standby", "lease"}
	switch onFlink := r.onCluster.engine.value == flinkEngine; {
	case onFlink && r.onCluster.cluster == "":
		return usagef("--engine flink needs --cluster URL, such as http://localhost:8081")
	case onFlink && r.results == "":
		r.listen, r.dump = "", "" // a variable or a config file may have them for local runs
		return cmp.Or(refuse("--engine local", localOnly...), refuse("--engine local, or with --results", "memory", "listen", "token", "dump"))
	case onFlink && r.dump != "" && (r.onCluster.detach || r.listen != ""):
		return usagef("--dump waits for the end of the Flink job, so it goes with neither --detach nor --listen")
	case onFlink:
		return refuse("--engine local", localOnly...)
	case r.results != "" && r.listen == "":
		return usagef("--results names the tables of a Flink job; add --engine flink to fill them, or --listen ADDR to serve them")
	case r.results != "":
		if err := refuse("a run that reads input, and this one only serves --results", append(localOnly, "dump")...); err != nil {
			return err
		}
	}
	return refuse("--engine flink", "cluster", "gateway", "detach", "again")
}

// runOnFlink submits a job, or serves its tables of results, or does both.
func (r *run) runOnFlink(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	if r.onCluster.engine.value != flinkEngine {
		return r.serveResults(ctx, func(context.Context) error { return nil })
	}
	cluster, err := client.NewClient(r.onCluster.cluster, r.onCluster.gateway, r.log)
	if err != nil {
		return usageError{err}
	}
	plan, job, err := r.loadForFlink(r.path)
	if err != nil {
		return err
	}
	if r.dump != "" {
		if err := r.dumpOptions.check(results.WithSinks(plan, job.Results), r.dump); err != nil {
			return err
		}
	}
	if r.listen != "" {
		return r.serveResults(ctx, func(ctx context.Context) error { return r.submit(ctx, cluster, job) })
	}
	if err := r.submit(ctx, cluster, job); err != nil || r.dump == "" || ctx.Err() != nil {
		return err
	}
	return r.withResultsView(ctx, func(_ *topology.Plan, view *executor.View) error {
		return r.dumpState(ctx, view, r.dump, r.dumpOptions)
	})
}

// submit starts a job, and follows it unless the run is to detach.
func (r *run) submit(ctx context.Context, cluster *client.Client, job *flink.Job) error {
	if job.Execute.SQL == "" {
		r.log.Info("this topology only answers DRPC calls, so Flink has nothing to run")
		return nil
	}
	if len(job.Results) > 0 {
		database, err := r.openResults(job.Results)
		if err != nil {
			return err
		}
		defer database.Close()
		cluster.Results = database
	}
	id, err := cluster.Submit(ctx, job, r.onCluster.again)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted, and the job may have started; the same command finds out, without starting it twice")
	} else if err != nil {
		return err
	}
	if r.dump != "" { // which has stdout to itself
		r.log.Info("the job is " + id)
	} else if _, err := fmt.Fprintln(r.stdout, id); err != nil || r.onCluster.detach {
		return err
	}
	switch err := cluster.Follow(ctx, id); {
	case err == nil:
		r.log.Info("the job has finished")
	case ctx.Err() != nil:
		r.log.Info("the job goes on; the same command follows it again, and `flink stop " + id + "` stops it")
	default:
		return err
	}
	return nil
}

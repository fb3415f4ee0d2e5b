package cmd

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/monitor"
	"tridentctl/cmd/internal/server"
	"tridentctl/executor"
	"tridentctl/topology"
)

const maxWorkers = 1024

// run is one call of the run command.
type run struct {
	*app
	path             string
	ephemeral, drain bool
	workers          number
	listen, token    string
	stuckAfter       time.Duration
	cpuProfile       string
	dump             string
	dumpOptions      dumpOptions
	onCluster        clusterOptions
	standby          bool
	lease            time.Duration

	address server.Address
	monitor *monitor.Monitor
}

func (a *app) runCommand() *cobra.Command {
	r := &run{app: a, workers: number{least: 1, most: maxWorkers}}
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a topology",
		Long: `Run a topology until its input ends. Running again reads only what is new.

SIGINT or SIGTERM commits what is in flight and exits with success. A second one
exits at once; the next run then resumes from the last commit.`,
		Example: `  tridentctl run topology.yaml --dump counts
  tridentctl run topology.yaml --ephemeral --dump counts --sort count --descending --limit 10
  tridentctl run topology.yaml --set DATA=/var/log/app --drain
  tridentctl run topology.yaml --listen :3774
  tridentctl run topology.yaml --replica s3://jobs/wordcount --standby
  tridentctl run topology.yaml --engine flink --cluster http://localhost:8081
  tridentctl run topology.yaml --results postgres://db/shop --listen :3774`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(nil),
		PreRunE:           func(command *cobra.Command, _ []string) error { return r.checkFlags(command) },
		RunE: func(command *cobra.Command, args []string) error {
			if r.path = args[0]; r.onCluster.engine.value == flinkEngine || r.results != "" {
				return r.runOnFlink(command.Context())
			}
			return withCPUProfile(r.cpuProfile, func() error { return r.execute(command.Context()) })
		},
	}
	flags := command.Flags()
	flags.BoolVar(&r.ephemeral, "ephemeral", false, "start from nothing and keep nothing")
	flags.BoolVar(&r.drain, "drain", false, "stop once every spout has caught up")
	flags.Var(&r.workers, "workers", "use N threads (default all cores)")
	flags.StringVar(&r.listen, "listen", "", "serve DRPC, ingest, metrics and a status page at `ADDR`, also after input ends; :3774 is loopback")
	flags.StringVar(&r.token, "token", "", "require this bearer `TOKEN` of HTTP clients; needed beyond loopback")
	flags.DurationVar(&r.stuckAfter, "stuck-after", time.Minute, "fail /healthz once no batch has got through for this `TIME`")
	flags.StringVar(&r.dump, "dump", "", "print this `STATE` at the end, as state dump does")
	flags.StringVar(&r.cpuProfile, "cpu-profile", "", "write a profile for go tool pprof to this `FILE`")
	a.addMemoryFlag(command)
	r.addReplicaFlags(command)
	r.dumpOptions.addFlags(command)
	r.onCluster.addFlags(command)
	a.addResultsFlag(command, writesResults+"; without --engine flink, only serve them")
	completeFlag(command, "dump", a.completeFromPlan(func(plan *topology.Plan, _ []string) []string { return stateNames(plan) }))
	completeFlag(command, "sort", a.completeFromPlan(func(plan *topology.Plan, _ []string) []string { return fieldNames(plan, r.dump) }))
	return command
}

func (r *run) checkFlags(command *cobra.Command) (err error) {
	if err := r.checkEngineFlags(command); err != nil {
		return err
	}
	for _, name := range []string{"output", "sort", "descending", "limit"} {
		if r.dump == "" && command.Flags().Changed(name) {
			return usagef("--%s applies to --dump STATE, which is missing", name)
		}
	}
	if err := r.checkReplicaFlags(command); err != nil {
		return err
	}
	if r.stuckAfter <= 0 {
		return usagef("--stuck-after must be longer than 0")
	}
	if r.listen != "" {
		if r.address, err = server.ParseAddress(r.listen, r.token); err != nil {
			return usagef("--listen: %w", err)
		}
	}
	return nil
}

func (r *run) execute(ctx context.Context) error {
	start := time.Now()
	ctx, stop := untilSignal(ctx, r.log)
	defer stop()
	plan, err := r.load(r.path, true)
	if err != nil {
		return err
	}
	if r.dump != "" {
		if err := r.dumpOptions.check(plan, r.dump); err != nil {
			return err
		}
	}
	if err := r.limitMemory(executor.LeastMemory(plan)); err != nil {
		return err
	}
	if r.workers.isSet {
		runtime.GOMAXPROCS(r.workers.value)
	}
	r.monitor = monitor.New(plan, r.stuckAfter)
	r.log = r.monitor.Overhear(r.log)
	options := executor.Options{
		Memory: r.memory.bytes, Drain: r.drain, Stdin: r.stderr.Input(os.Stdin), Stdout: r.stdout, Log: r.log, Committed: r.monitor.Committed,
		Timed: r.listen != "", // only the status page shows it
	}
	if !r.ephemeral {
		options.StateDir = r.stateDirFor(r.path, plan)
		options.Replica, options.Standby, options.Lease = r.replica.url, r.standby, r.lease
	}
	engine, err := executor.Open(ctx, plan, options)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // stopped while recovering, with nothing in flight
	} else if err != nil {
		return err
	}
	r.monitor.Watch(engine)
	err = r.drive(ctx, engine)
	elapsed := time.Since(start)
	if err == nil && r.dump != "" {
		// A signal that ended the run still leaves the dump to print.
		err = r.dumpState(context.WithoutCancel(ctx), engine.View, r.dump, r.dumpOptions)
	}
	status := engine.Status()
	if err := errors.Join(err, engine.Close()); err != nil {
		return err
	}
	r.summarise(plan, status, elapsed)
	return nil
}

// drive runs the engine, and the server beside it if there is one.
func (r *run) drive(ctx context.Context, engine *executor.Engine) error {
	if r.listen == "" {
		if engine.NeedsListener() {
			return usagef("the topology has an http spout, which gets no input without --listen; add --listen :3774")
		}
		return r.runWithProgress(ctx, engine)
	}
	front, err := server.Listen(r.address, engine, r.monitor, r.log)
	if err != nil {
		return err
	}
	r.log.Info("listening on " + front.URL())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served := make(chan error, 1)
	go func() {
		served <- front.Serve()
		cancel()
	}()
	err = r.runWithProgress(ctx, engine)
	if err == nil && !r.drain && ctx.Err() == nil {
		r.log.Info("the input has ended; still serving until interrupted")
		err = engine.AwaitTakeover(ctx)
	}
	// The engine has stopped first, so every waiting ingest has its answer to send.
	return errors.Join(err, front.Shutdown(), <-served)
}

func (r *run) runWithProgress(ctx context.Context, engine *executor.Engine) error {
	defer r.showProgress(ctx, r.monitor)()
	return engine.Run(ctx)
}

// showProgress goes on until stop is called, even after a signal.
func (a *app) showProgress(ctx context.Context, m *monitor.Monitor) (stop func()) {
	running, finish := context.WithCancel(context.WithoutCancel(ctx))
	var progress sync.WaitGroup
	if a.stderr.CanRedraw() && a.chats() {
		progress.Go(func() { m.ShowProgress(running, a.stderr) })
	} else {
		progress.Go(func() { m.LogProgress(running, a.log) })
	}
	return func() {
		finish()
		progress.Wait()
	}
}

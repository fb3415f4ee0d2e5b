package cmd

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/server"
	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
)

const maxWorkers = 1024

// run is one call of the run command.
type run struct {
	*app
	path             string
	ephemeral, drain bool
	workers          number
	listen, token    string
	dump             string
	dumpOptions      dumpOptions

	address server.Address
	log     *slog.Logger
}

func (a *app) runCommand() *cobra.Command {
	r := &run{app: a, workers: number{least: 1, most: maxWorkers}, log: terminal.NewLogger(a.stderr)}
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a topology",
		Long: `Run a topology until its input ends. Running again reads only what is new.

SIGINT or SIGTERM commits what is in flight and exits with success. A second one
exits at once; the next run then resumes from the last commit.`,
		Example: `  tridentctl run topology.yaml --dump counts
  tridentctl run topology.yaml --ephemeral --dump counts --sort count --descending --limit 10
  tridentctl run topology.yaml --set DATA=/var/log/app --drain
  tridentctl run topology.yaml --listen :3774`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(nil),
		PreRunE:           func(command *cobra.Command, _ []string) error { return r.checkFlags(command) },
		RunE: func(command *cobra.Command, args []string) error {
			r.path = args[0]
			return r.execute(command.Context())
		},
	}
	flags := command.Flags()
	flags.BoolVar(&r.ephemeral, "ephemeral", false, "start from nothing and keep nothing")
	flags.BoolVar(&r.drain, "drain", false, "stop once every spout has caught up")
	flags.Var(&r.workers, "workers", "use N threads (default all cores)")
	flags.StringVar(&r.listen, "listen", "", "serve DRPC and ingest at `ADDR`, also after input ends; :3774 is loopback")
	flags.StringVar(&r.token, "token", "", "require this bearer `TOKEN` of HTTP clients; needed beyond loopback")
	flags.StringVar(&r.dump, "dump", "", "print this `STATE` at the end, as state dump does")
	r.dumpOptions.addFlags(command)
	return command
}

func (r *run) checkFlags(command *cobra.Command) (err error) {
	for _, name := range []string{"output", "sort", "descending", "limit"} {
		if r.dump == "" && command.Flags().Changed(name) {
			return usagef("--%s applies to --dump STATE, which is missing", name)
		}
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
	ctx, stop := untilSignal(ctx, r.stderr)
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
	if r.workers.isSet {
		runtime.GOMAXPROCS(r.workers.value)
	}
	options := executor.Options{Workers: runtime.GOMAXPROCS(0), Drain: r.drain, Stdin: os.Stdin, Stdout: r.stdout, Log: r.log}
	if !r.ephemeral {
		options.StateDir = r.stateDirFor(r.path, plan)
	}
	engine, err := executor.Open(ctx, plan, options)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // stopped while recovering, with nothing in flight
	} else if err != nil {
		return err
	}
	err = r.drive(ctx, engine)
	elapsed := time.Since(start)
	if err == nil && r.dump != "" {
		err = r.dumpState(engine.View, r.dump, r.dumpOptions)
	}
	summary, states := engine.Summary(), engine.States()
	if err := errors.Join(err, engine.Close()); err != nil {
		return err
	}
	r.summarise(plan, summary, states, elapsed)
	return nil
}

// drive runs the engine, and the server beside it if there is one.
func (r *run) drive(ctx context.Context, engine *executor.Engine) error {
	if r.listen == "" {
		if engine.NeedsListener() {
			return usagef("the topology has an http spout, which gets no input without --listen; add --listen :3774")
		}
		return engine.Run(ctx)
	}
	front, err := server.Listen(r.address, engine, r.log)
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
	err = engine.Run(ctx)
	if err == nil && !r.drain && ctx.Err() == nil {
		r.log.Info("the input has ended; still serving until interrupted")
		<-ctx.Done()
	}
	// The engine has stopped first, so every waiting ingest has its answer to send.
	return errors.Join(err, front.Shutdown(), <-served)
}

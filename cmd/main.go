// Package cmd is tridentctl's command line.
package cmd

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/results"
	"tridentctl/cmd/internal/terminal"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// The exit statuses.
const (
	success   = 0
	failure   = 1
	wrongCall = 2
)

// Main runs the command in os.Args and exits. The extra plugins join the built-in
// ones, and replace any of the same kind and name.
func Main(extra ...plugins.Plugin) {
	// With a handler, a write to a closed pipe gives an error, so a run can still close its store.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{registry: plugins.NewRegistry(slices.Concat(builtIn(), extra)...)}
	a.stdout, a.stderr = terminal.NewStreams(os.Stdout, os.Stderr)
	os.Exit(a.execute())
}

// app is what every command shares.
type app struct {
	registry       *plugins.Registry
	stdout, stderr *terminal.Stream

	configFile  string
	stateDir    string
	memory      size
	replica     replicaURL
	results     string
	assignments assignments
	logging

	// inspect, if set, checks each topology for another engine.
	inspect func(*topology.Plan, *topology.Origins)

	// resultsDatabase is set while states are read from the tables of a Flink job.
	resultsDatabase *results.Database

	// started is set once the call has been understood. Any error before that is the caller's.
	started bool
}

// usageError is a wrong call that only shows after a command has started.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

func (a *app) execute() (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			a.printError(fmt.Errorf("internal error: %v", cause))
			status = failure
		}
	}()
	command, err := a.rootCommand().ExecuteC()
	switch {
	case errors.Is(err, errReported):
		return failure
	case err == nil, a.stdout.PipeClosed() && errors.Is(err, syscall.EPIPE):
		return success
	}
	a.printError(err)
	if a.started && !errors.As(err, new(usageError)) {
		return failure
	}
	if !a.logsRecords() {
		a.stderr.Say("See '%s --help'.", command.CommandPath())
	}
	return wrongCall
}

func (a *app) printError(err error) {
	if a.logsRecords() {
		a.log.Error(strings.TrimSpace(err.Error()))
		return
	}
	a.stderr.Say("%s %s", a.stderr.Paint(terminal.Red, "error:"), terminal.EscapeLines(strings.TrimSpace(err.Error())))
}

func (a *app) rootCommand() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "tridentctl",
		Short: "Run Storm Trident topologies from YAML, exactly once, in one process",
		Long: `Run Storm Trident topologies from YAML, exactly once, in one process.

Every flag can also be a variable (--state-dir is TRIDENTCTL_STATE_DIR) or a key
in the --config file. A flag beats a variable, which beats the file.`,
		Example: `  tridentctl init
  tridentctl validate topology.yaml
  tridentctl run topology.yaml --dump counts
  tridentctl query topology.yaml words "the cow"`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := a.applySettings(command)
			a.started = err == nil
			a.startLog()
			return err
		},
	}, a.initCommand(), a.validateCommand(), a.testCommand(), a.planCommand(), a.diffCommand(), a.runCommand(), a.queryCommand(), a.stateCommand(),
		a.exportCommand(), a.pluginsCommand(), a.schemaCommand(), a.versionCommand())
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read settings from this YAML, JSON or TOML `FILE`")
	root.PersistentFlags().Var(&a.assignments, "set", "fill ${VAR} in the topology; may be repeated")
	root.PersistentFlags().StringVar(&a.stateDir, "state-dir", "", "keep state in `DIR` (default .tridentctl/NAME beside the topology)")
	a.addLogFlags(root)
	addCobrasCommands(root)
	return root
}

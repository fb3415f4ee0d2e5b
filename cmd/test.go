package cmd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/cmd/internal/unittest"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

func (a *app) testCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "test FILE...",
		Short: "Run a topology's unit tests",
		Long: `Run a topology's unit tests: given batches, and the states, sinks and DRPC replies
that they should lead to. Every spout and sink is replaced, and nothing is kept.

FILE is a test file, or a topology NAME.yaml that has NAME_test.yaml beside it.`,
		Example: `  tridentctl test topology_test.yaml
  tridentctl test jobs/*/topology.yaml`,
		Args:              expect,
		ValidArgsFunction: cobra.FixedCompletions(topologyExtensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(command *cobra.Command, paths []string) error { return a.test(command.Context(), paths, timeout) },
	}
	command.Flags().DurationVar(&timeout, "timeout", time.Minute, "fail a case that takes longer than this `TIME`")
	return command
}

func (a *app) test(ctx context.Context, paths []string, timeout time.Duration) error {
	tooSlow := fmt.Errorf("it took longer than --timeout, %v", timeout)
	var passed, failed, unusable int
	for _, path := range testFiles(paths) {
		cases := a.loadCases(path)
		if cases == nil {
			unusable++
		}
		for _, c := range cases {
			limited, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow)
			failures := c.Run(limited, a.log)
			cancel()
			if a.printVerdict(path, c, failures); failures == nil {
				passed++
			} else {
				failed++
			}
		}
	}
	totals := fmt.Sprintf("%d passed, %d failed", passed, failed)
	if unusable > 0 {
		totals += "; " + terminal.Count(unusable, "file", "files") + " could not be run"
	}
	if a.stdout.Say("%s", totals); failed+unusable > 0 {
		return errReported
	}
	return nil
}

// testFiles puts its tests in the place of each topology, so *.yaml runs each test once.
func testFiles(paths []string) (files []string) {
	for _, path := range paths {
		if source, err := readSmallFile(path); err == nil && unittest.IsTopology(source) {
			path = strings.TrimSuffix(path, filepath.Ext(path)) + "_test" + filepath.Ext(path)
		}
		if !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	return files
}

// loadCases prints every mistake in a test file and its topology, and then returns nil.
func (a *app) loadCases(path string) []*unittest.Case {
	source, err := readSmallFile(path)
	if err != nil {
		a.printError(fmt.Errorf("cannot read the tests in %s: %w", path, err))
		return nil
	}
	file := unittest.Parse(path, source, a.lookupVariable)
	defer func() { a.printDiagnostics(file.Diagnostics()) }()
	if file.Topology() == "" {
		return nil
	}
	if source, err = readSmallFile(file.Topology()); err != nil {
		file.RefuseTopology(err)
		return nil
	}
	plan, diagnostics := topology.Load(file.Topology(), source, topology.Options{
		Registry: unittest.StandIns(a.registry),
		Lookup: func(name string) (string, bool) {
			if value, found := file.Variable(name); found {
				return value, true
			}
			return a.lookupVariable(name)
		},
	})
	if plan == nil || plan.Partial {
		a.printDiagnostics(diagnostics)
		if plan != nil {
			a.printError(fmt.Errorf("%s needs values for the topology's variables; add set: {NAME: VALUE}", path))
		}
		return nil
	}
	// What the stand-ins replace needs no passwords.
	a.printDiagnostics(slices.DeleteFunc(diagnostics, func(d config.Diagnostic) bool { return d.Rule == "unset-variable" }))
	return file.Cases(plan)
}

func (a *app) printVerdict(path string, c *unittest.Case, failures []unittest.Failure) {
	verdict := a.stdout.Paint(terminal.Green, "ok  ")
	if failures != nil {
		verdict = a.stdout.Paint(terminal.Red, "FAIL")
	}
	a.stdout.Say("%s  %s: %s", verdict, terminal.Escape(path), terminal.Escape(c.Name))
	for _, f := range failures {
		a.stdout.Say("  %s", terminal.Escape(fmt.Sprintf("%s: %s", f.At, f.Message)))
		for _, line := range f.Lines {
			a.stdout.Say("    %s", terminal.Escape(line))
		}
	}
}

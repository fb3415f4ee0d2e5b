package cmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"tridentctl/executor"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// readSmallFile reads a topology or config file, and stops at the limit. Its errors leave out the path.
func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	source, err := io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
	if len(source) > config.MaxFileBytes {
		err = fmt.Errorf("the file is larger than the limit of %d MiB", config.MaxFileBytes>>20)
	}
	return source, errors.Join(withoutPath(err), file.Close())
}

func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// check reads and plans a topology. The plan is nil after an error.
func (a *app) check(path string, toRun bool) (*topology.Plan, []config.Diagnostic) {
	source, err := readSmallFile(path)
	if err != nil {
		return nil, []config.Diagnostic{{
			Severity: config.Error, Rule: "file", Message: "cannot read the topology: " + err.Error(),
			Position: config.Position{File: path, Line: 1, Column: 1},
		}}
	}
	return topology.Load(path, source, topology.Options{Registry: a.registry, Lookup: a.lookupVariable, ToRun: toRun, Inspect: a.inspect})
}

func (a *app) lookupVariable(name string) (string, bool) {
	if value, found := a.assignments.lookup(name); found {
		return value, true
	}
	return os.LookupEnv(name)
}

// load is check for a command that shows every diagnostic on stderr.
func (a *app) load(path string, toRun bool) (*topology.Plan, error) {
	plan, diagnostics := a.check(path, toRun)
	a.printDiagnostics(diagnostics)
	if plan == nil {
		return nil, errReported
	}
	return plan, nil
}

// withStored calls use for a command that works on stored state, which with --results has no folder.
func (a *app) withStored(path string, use func(plan *topology.Plan, stateDir string) error) error {
	if a.results != "" {
		return a.withResults(path, func(plan *topology.Plan) error { return use(plan, "") })
	}
	return a.withPlan(path, func(plan *topology.Plan) error {
		stateDir := a.stateDirFor(path, plan)
		return explainNoState(use(plan, stateDir), stateDir)
	})
}

// withPlan is for a command that needs few of the topology's variables, so unset ones are mentioned only if it fails.
func (a *app) withPlan(path string, use func(*topology.Plan) error) error {
	plan, diagnostics := a.check(path, false)
	if plan == nil {
		a.printDiagnostics(diagnostics)
		return errReported
	}
	if err := a.limitMemory(executor.LeastViewMemory); err != nil {
		return err
	}
	err := use(plan)
	if err != nil && !a.stdout.PipeClosed() {
		a.printDiagnostics(slices.DeleteFunc(diagnostics, func(d config.Diagnostic) bool { return d.Rule != "unset-variable" }))
	}
	return err
}

func explainNoState(err error, stateDir string) error {
	if errors.Is(err, executor.ErrNoState) {
		return fmt.Errorf("nothing is stored in %s; run the topology first, or pass the --state-dir that the run used", stateDir)
	}
	return err
}

func (a *app) stateDirFor(path string, plan *topology.Plan) string {
	if a.stateDir != "" {
		return a.stateDir
	}
	return filepath.Join(filepath.Dir(path), ".tridentctl", plan.Name)
}

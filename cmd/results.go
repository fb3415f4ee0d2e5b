package cmd

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/monitor"
	"tridentctl/cmd/internal/results"
	"tridentctl/cmd/internal/server"
	"tridentctl/executor"
	"tridentctl/plugins/postgres"
	"tridentctl/topology"
	"tridentctl/topology/flink"
)

const (
	readsResults  = "read the tables that a Flink job fills in the PostgreSQL database at this `URL`"
	writesResults = "on Flink, give each state, report and stdout a table in the PostgreSQL database at this `URL`"
)

// addResultsFlag adds a flag that takes any text, since the error for a bad value would show its password.
func (a *app) addResultsFlag(command *cobra.Command, usage string) {
	command.Flags().StringVar(&a.results, "results", "", usage)
}

// checkResultsForJob refuses a --results that Flink could not write to.
func (a *app) checkResultsForJob() error {
	if a.results == "" {
		return nil
	}
	if err := cmp.Or(postgres.CheckURL(strings.TrimSpace(a.results)), flink.CheckResults(a.results)); err != nil {
		return usagef("--results: %w", err)
	}
	return nil
}

func (a *app) openResults(tables []*flink.ResultTable) (*results.Database, error) {
	database, err := results.Open(a.results, tables)
	if err != nil {
		return nil, usagef("--results: %w", err)
	}
	return database, nil
}

// withResults is withStored for the tables of a Flink job. Meanwhile, openView reads those.
func (a *app) withResults(path string, use func(plan *topology.Plan) error) error {
	if a.replica.url != "" {
		return usagef("--results and --replica are two places to read from; give one")
	}
	var tables []*flink.ResultTable
	a.inspect = func(plan *topology.Plan, origins *topology.Origins) {
		if !plan.Partial {
			tables = flink.ResultTables(plan, origins)
		}
	}
	return a.withPlan(path, func(plan *topology.Plan) (err error) {
		if plan.Partial {
			return errors.New("an unset variable hides part of the topology, so its tables are not known")
		}
		if a.resultsDatabase, err = a.openResults(tables); err != nil {
			return err
		}
		defer a.resultsDatabase.Close()
		return use(results.WithSinks(plan, tables))
	})
}

// withResultsView gives use a view of the tables, for a run that keeps no state itself.
func (r *run) withResultsView(ctx context.Context, use func(*topology.Plan, *executor.View) error) error {
	return r.withResults(r.path, func(plan *topology.Plan) error {
		view, err := r.openView(ctx, plan, "")
		if err != nil {
			return err
		}
		return errors.Join(use(plan, view), view.Close())
	})
}

// serveResults answers HTTP requests from the tables until the context ends, or until beside fails.
func (r *run) serveResults(ctx context.Context, beside func(context.Context) error) error {
	return r.withResultsView(context.WithoutCancel(ctx), func(plan *topology.Plan, view *executor.View) error {
		served := *plan
		served.Groups = slices.DeleteFunc(slices.Clone(plan.Groups), func(g *topology.BatchGroup) bool { return g.Kind == topology.BatchKind })
		engine, watcher := resultsEngine{view, plan, r.resultsDatabase}, monitor.New(&served, r.stuckAfter)
		watcher.Watch(engine)
		front, err := server.Listen(r.address, engine, watcher, r.log)
		if err != nil {
			return err
		}
		r.log.Info("listening on " + front.URL())
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stopped := make(chan error, 1)
		go func() {
			stopped <- front.Serve()
			cancel()
		}()
		err = beside(ctx)
		if err == nil && ctx.Err() == nil {
			r.log.Info("serving the tables of --results until interrupted; no input is read here")
			<-ctx.Done()
		}
		return errors.Join(err, front.Shutdown(), <-stopped)
	})
}

// resultsEngine shows the tables to the server and the status page.
type resultsEngine struct {
	*executor.View
	plan     *topology.Plan
	database *results.Database
}

func (resultsEngine) Ingest(string) (http.Handler, bool) { return nil, false }

// statusTimeout keeps a silent database from holding up /healthz and /metrics.
const statusTimeout = time.Second

func (e resultsEngine) Status() (status executor.Status) {
	ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
	defer cancel()
	for _, s := range e.plan.States {
		if s.Plugin != nil {
			continue
		}
		keys, _ := e.database.Estimate(ctx, s) // a request for its rows gets the error
		status.States = append(status.States, executor.StateStatus{Name: s.Name, Keys: keys, Estimated: true})
	}
	return status
}

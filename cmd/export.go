package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"tridentctl/topology"
	"tridentctl/topology/flink"
)

func (a *app) exportCommand() *cobra.Command {
	to := choice{"flink-sql", []string{"flink-sql"}}
	command := &cobra.Command{
		Use:   "export FILE",
		Short: "Print a topology as a Flink SQL script",
		Long: `Print a topology as a script for Flink's SQL client, without its passwords.

Whatever Flink would do differently is refused at its line. Flink must be told the
columns of its input, so CSV files are read through, and the schemas of Parquet and Avro are fetched.`,
		Example: `  tridentctl export topology.yaml --to flink-sql > job.sql
  tridentctl export topology.yaml --to flink-sql --set BROKERS=kafka:9092`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(nil),
		RunE: func(_ *cobra.Command, args []string) error {
			_, job, err := a.loadForFlink(args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(a.stdout, job.Script())
			return err
		},
	}
	command.Flags().Var(&to, "to", "the language to write")
	a.addResultsFlag(command, writesResults)
	completeFlag(command, "to", to.complete)
	return command
}

// loadForFlink is load for a topology that is to run on Flink.
func (a *app) loadForFlink(path string) (plan *topology.Plan, job *flink.Job, err error) {
	if err := a.checkResultsForJob(); err != nil {
		return nil, nil, err
	}
	a.inspect = func(plan *topology.Plan, origins *topology.Origins) {
		job = flink.TranslateWith(plan, origins, flink.Options{Files: listFiles, Schemas: listSchemas, Results: a.results})
	}
	plan, err = a.load(path, true)
	return plan, job, err
}

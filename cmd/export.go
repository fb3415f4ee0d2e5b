package cmd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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

Whatever Flink would do differently is refused at its line. Of the data, only the
headers of CSV files are read.`,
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
		job = flink.TranslateWith(plan, origins, flink.Options{Headers: readHeaders, Results: a.results})
	}
	plan, err = a.load(path, true)
	return plan, job, err
}

// readHeaders is a flink.Headers.
func readHeaders(path, glob string) (map[string]string, error) {
	headers := map[string]string{}
	read := func(name string, _ fs.DirEntry) (err error) {
		file := filepath.Join(path, name)
		if headers[file], err = readFirstLine(file); err != nil {
			return fmt.Errorf("cannot read the header of %s: %w", file, withoutPath(err))
		}
		return nil
	}
	if glob == "" {
		return headers, read("", nil)
	}
	return headers, doublestar.GlobWalk(os.DirFS(path), glob, read, doublestar.WithFilesOnly())
}

func readFirstLine(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	lines.Scan()
	return strings.TrimPrefix(lines.Text(), "\ufeff"), errors.Join(lines.Err(), file.Close())
}

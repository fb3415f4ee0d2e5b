package cmd

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/infer"
	"tridentctl/cmd/internal/reference"
	"tridentctl/cmd/internal/starter"
	"tridentctl/cmd/internal/terminal"
	"tridentctl/topology"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter topology with its unit test",
		Long: `Write a starter topology, its unit test and the schema for editors, in DIR or the
working folder. It never replaces a file.

Alone, it writes a word count with some data. With --from, it reads a sample of your
file and declares the fields that it finds.`,
		Example: `  tridentctl init my-job
  tridentctl init --from orders.csv`,
		Args:              expect,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("from") && from == "" {
				return usagef("--from is empty")
			}
			return a.initialise(cmp.Or(strings.Join(args, ""), "."), from)
		},
	}
	command.Flags().StringVar(&from, "from", "", "start from this CSV, JSON, Parquet, Avro or log `FILE`, or a glob in quotes")
	return command
}

func (a *app) initialise(dir, from string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		if from != "" {
			return usagef("%s is not a folder; to start from several files, put a glob in quotes, as in --from 'exports/*.csv'", dir)
		}
		return usagef("%s is not a folder; to start from a file, write --from %s", dir, terminal.ShellWord(dir))
	}
	project, notes, err := newProject(dir, from)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, starter.SchemaFile)); err != nil { // one that is there will serve
		var schema bytes.Buffer
		if err := reference.WriteSchema(&schema, topology.Describe(a.registry)); err != nil {
			return err
		}
		project.Files = append(project.Files, starter.File{Name: starter.SchemaFile, Content: schema.Bytes()})
	}
	if err := starter.Write(dir, project.Files); err != nil {
		return err
	}
	for _, file := range project.Files {
		a.stderr.Say("wrote %s", terminal.Escape(filepath.Join(dir, file.Name)))
	}
	for _, note := range notes {
		a.stderr.Say("%s %s", a.stderr.Paint(terminal.Yellow, "note:"), terminal.Escape(note))
	}
	a.stderr.Say("\nNext:\n  tridentctl run %s --dump %s\n  tridentctl test %s",
		terminal.ShellWord(filepath.Join(dir, starter.TopologyFile)), project.State, terminal.ShellWord(filepath.Join(dir, starter.TestFile)))
	return nil
}

func newProject(dir, from string) (project starter.Project, notes []string, err error) {
	if from == "" {
		project, err = starter.WordCount()
		return project, nil, err
	}
	sample := sampleOf(from)
	layout, err := infer.File(sample)
	if err != nil {
		return project, nil, fmt.Errorf("cannot start from %s: %w", sample, err)
	}
	if sample != from {
		notes = append(notes, "the fields are those of "+sample)
	}
	for _, f := range layout.Fields {
		if f.Note != "" {
			notes = append(notes, fmt.Sprintf("%s has type %s: %s", f.Name, f.Type, f.Note))
		}
	}
	path, err := seenFrom(dir, from)
	if err == nil {
		project, err = starter.Totals(path, sample != from, layout)
	}
	return project, append(notes, layout.Notes...), err
}

// sampleOf returns the first file that a glob matches. Any other path is its own sample.
func sampleOf(path string) string {
	if _, err := os.Lstat(path); err == nil {
		return path
	}
	matches, err := doublestar.FilepathGlob(path, doublestar.WithFilesOnly())
	if err != nil || len(matches) == 0 {
		return path
	}
	return slices.Min(matches)
}

// seenFrom returns a path as a topology in dir must write it.
func seenFrom(dir, path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.Rel(dir, path)
}

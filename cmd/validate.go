package cmd

import (
	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/plugins/config"
)

func (a *app) validateCommand() *cobra.Command {
	output := choice{"text", []string{"text", "json", "github"}}
	var strict bool
	var engine choice
	command := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Report every error and warning in topologies",
		Long:  "Report every error and warning in topologies. It opens no data, state or connection.",
		Example: `  tridentctl validate topology.yaml
  tridentctl validate --strict -o github topologies/*.yaml
  tridentctl validate --engine flink topology.yaml`,
		Args: expect,
		RunE: func(command *cobra.Command, paths []string) error {
			if engine.value == flinkEngine || command.Flags().Changed("results") {
				if err := a.checkResultsForJob(); err != nil {
					return err
				}
				a.inspect = a.checkForFlink
			}
			return a.validate(paths, output.value, strict)
		},
		ValidArgsFunction: cobra.FixedCompletions(topologyExtensions, cobra.ShellCompDirectiveFilterFileExt),
	}
	addOutputFlag(command, &output, "text goes to stderr; json and github go to stdout")
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	addEngineFlag(command, &engine, "also report what this engine cannot run")
	a.addResultsFlag(command, "check for Flink, with tables of results at this `URL`, to which it does not connect")
	return command
}

func (a *app) validate(paths []string, output string, strict bool) (err error) {
	var all []config.Diagnostic
	for _, path := range paths {
		_, diagnostics := a.check(path, false)
		all = append(all, diagnostics...)
	}
	counts := map[config.Severity]int{}
	for _, d := range all {
		counts[d.Severity]++
	}
	switch output {
	case "json":
		err = writeJSON(a.stdout, all)
	case "github":
		err = writeAnnotations(a.stdout, all)
	default:
		a.printDiagnostics(all)
		verdict := "valid"
		if len(all) > counts[config.Note] {
			verdict = terminal.Count(counts[config.Error], "error", "errors") + ", " + terminal.Count(counts[config.Warning], "warning", "warnings")
		}
		if counts[config.Note] > 0 {
			verdict += ", " + terminal.Count(counts[config.Note], "note", "notes")
		}
		a.stderr.Say("%s: %s", terminal.Count(len(paths), "file", "files"), verdict)
	}
	if counts[config.Error] > 0 || strict && counts[config.Warning] > 0 {
		return errReported
	}
	return err
}

package cmd

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/reference"
	"tridentctl/topology"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a topology file, for editors",
		Long: `Print the JSON Schema of a topology file. An editor with the YAML language server
completes and checks keys if the topology starts with the line

  # yaml-language-server: $schema=topology.schema.json`,
		Example:           "  tridentctl schema > topology.schema.json",
		Args:              expect,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			return reference.WriteSchema(a.stdout, topology.Describe(a.registry))
		},
	}
}

func (a *app) pluginsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "plugins [NAME]",
		Short: "List the spouts, states, sinks, formats, operations and aggregates, or describe one",
		Example: `  tridentctl plugins
  tridentctl plugins file`,
		Args: expect,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				names = reference.Names(topology.Describe(a.registry))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			language := topology.Describe(a.registry)
			text := reference.Index(language)
			if len(args) > 0 {
				if names := reference.Names(language); !slices.Contains(names, args[0]) {
					return unknownName("plugin", args[0], names)
				}
				text = reference.Entries(language, args[0])
			}
			_, err := io.WriteString(a.stdout, text)
			return err
		},
	}
}

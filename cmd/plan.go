package cmd

import (
	"github.com/spf13/cobra"

	"tridentctl/topology"
)

func (a *app) planCommand() *cobra.Command {
	output := choice{topology.Formats[0], topology.Formats}
	command := &cobra.Command{
		Use:   "plan FILE",
		Short: "Print the batch groups, spouts and bolts of a topology",
		Long:  "Print the batch groups, spouts and bolts of a topology. It opens no data, state or connection.",
		Example: `  tridentctl plan topology.yaml
  tridentctl plan topology.yaml -o dot | dot -Tsvg > plan.svg`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(nil),
		RunE: func(_ *cobra.Command, args []string) error {
			plan, err := a.load(args[0], false)
			if err != nil {
				return err
			}
			return plan.Render(a.stdout, output.value)
		},
	}
	addOutputFlag(command, &output, "the form of the plan")
	return command
}

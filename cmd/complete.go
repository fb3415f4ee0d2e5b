package cmd

import (
	"github.com/spf13/cobra"

	"tridentctl/topology"
)

var topologyExtensions = []string{"yaml", "yml"}

// completeFile completes a topology file, and then the names, if any, that it offers for the next argument.
func (a *app) completeFile(names func(*topology.Plan) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return topologyExtensions, cobra.ShellCompDirectiveFilterFileExt
		}
		if len(args) == 1 && names != nil {
			if plan, _ := a.check(args[0], false); plan != nil {
				return names(plan), cobra.ShellCompDirectiveNoFileComp
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

func stateNames(plan *topology.Plan) (names []string) {
	for _, state := range plan.States {
		names = append(names, state.Name)
	}
	return names
}

func functionNames(plan *topology.Plan) (names []string) {
	for _, spout := range plan.Spouts {
		if spout.Kind == topology.DRPCSpout {
			names = append(names, spout.Name)
		}
	}
	return names
}

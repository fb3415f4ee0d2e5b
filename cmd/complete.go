package cmd

import (
	"slices"
	"strings"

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

// addCobrasCommands adds help and completion now, to give them examples like the rest.
func addCobrasCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "tridentctl help state dump",
		"completion":            "source <(tridentctl completion bash)",
		"completion bash":       "source <(tridentctl completion bash)",
		"completion zsh":        "source <(tridentctl completion zsh)",
		"completion fish":       "tridentctl completion fish | source",
		"completion powershell": "tridentctl completion powershell | Out-String | Invoke-Expression",
	} {
		if command, _, err := root.Find(strings.Fields(path)); err == nil {
			command.Example = "  " + example
		}
	}
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// This fails only for a flag that is missing or already has completions.
	_ = command.RegisterFlagCompletionFunc(flag, complete)
}

// completeFromPlan completes the value of a flag with names from the topology, once that has been given.
func (a *app) completeFromPlan(names func(plan *topology.Plan, args []string) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			if plan, _ := a.check(args[0], false); plan != nil {
				return names(plan, args), cobra.ShellCompDirectiveNoFileComp
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

func fieldNames(plan *topology.Plan, state string) []string {
	if i := slices.Index(stateNames(plan), state); i >= 0 {
		return slices.Concat(plan.States[i].Key, plan.States[i].Values).Names()
	}
	return nil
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

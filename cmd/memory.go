package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"tridentctl/executor"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

const mebibyte = 1 << 20

// size is a flag for a number of bytes.
type size struct {
	bytes int64
	text  string // as it was given, if it was
}

func (s *size) String() string { return s.text }
func (s *size) Type() string   { return "SIZE" }

func (s *size) Set(text string) error {
	bytes, ok := config.ParseSize(text)
	if !ok {
		return errors.New("give a size such as 256MiB or 2GB")
	}
	s.bytes, s.text = bytes, text
	return nil
}

func (a *app) addMemoryFlag(command *cobra.Command) {
	command.Flags().Var(&a.memory, "memory", "keep the process to about this much memory, and the rest on disk (default half of what there is)")
}

// limitMemory settles the budget, given the least that the command can work in.
func (a *app) limitMemory(least int64) error {
	if a.memory.text == "" {
		// The default is only half of what there is, so a little more is worth trying.
		a.memory.bytes = max(executor.DefaultMemory(), least)
	}
	if a.memory.bytes < least {
		return usagef("--memory %s is too small; the least that would do is --memory %dMiB", a.memory.text, least/mebibyte)
	}
	executor.LimitProcessMemory(a.memory.bytes)
	return nil
}

func (a *app) openView(ctx context.Context, plan *topology.Plan, stateDir string) (*executor.View, error) {
	if a.resultsDatabase != nil {
		return executor.InspectSource(ctx, plan, a.resultsDatabase, a.memory.bytes, a.log)
	}
	return executor.InspectWithin(ctx, plan, stateDir, a.memory.bytes)
}

package cmd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tridentctl/plugins/config"
)

// group makes a command that only holds others. Left alone, cobra would answer a
// missing or misspelt subcommand with help and success.
func group(parent *cobra.Command, children ...*cobra.Command) *cobra.Command {
	parent.AddCommand(children...)
	var names []string
	for _, child := range children {
		names = append(names, child.Name())
	}
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef("give a command: %s", strings.Join(names, ", "))
		}
		return usageError{unknownName("command", args[0], names)}
	}
	return parent
}

// expect checks arguments against the command's Use line, in which [ARG] is optional
// and ARG... may repeat.
func expect(command *cobra.Command, args []string) error {
	names := strings.Fields(command.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing; usage: %s", strings.TrimSuffix(names[len(args)], "..."), command.UseLine())
	}
	if len(args) > len(names) && !strings.HasSuffix(command.Use, "...") {
		return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], command.UseLine())
	}
	return nil
}

func unknownName(kind, name string, known []string) error {
	hint := config.Suggest(name, known)
	if len(known) == 0 {
		hint = "; the topology has none"
	} else if hint == "" {
		hint = "; choose from " + strings.Join(known, ", ")
	}
	return fmt.Errorf("unknown %s %q%s", kind, name, hint)
}

// choice is a flag with a few possible values.
type choice struct {
	value   string
	options []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.options, "|") }

func (c *choice) Set(text string) error {
	if !slices.Contains(c.options, text) {
		return fmt.Errorf("choose from %s", strings.Join(c.options, ", "))
	}
	c.value = text
	return nil
}

func (c *choice) complete(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return c.options, cobra.ShellCompDirectiveNoFileComp
}

func addOutputFlag(command *cobra.Command, output *choice, usage string) {
	command.Flags().VarP(output, "output", "o", usage)
	completeFlag(command, "output", output.complete)
}

// number is a flag for a decimal whole number in a range.
type number struct {
	value, least, most int
	isSet              bool
}

func (n *number) Type() string { return "N" }

func (n *number) String() string {
	if !n.isSet {
		return ""
	}
	return strconv.Itoa(n.value)
}

func (n *number) Set(text string) error {
	value, err := strconv.Atoi(text)
	switch {
	case err == nil && value >= n.least && value <= n.most:
		n.value, n.isSet = value, true
		return nil
	case n.most == math.MaxInt:
		return fmt.Errorf("give a whole number, %d or more", n.least)
	default:
		return fmt.Errorf("give a whole number from %d to %d", n.least, n.most)
	}
}

// assignments is the --set flag. Its words are checked by check, not Set, because the
// flag library would repeat a refused word, and that may be a password.
type assignments []string

func (a *assignments) String() string { return "" }
func (a *assignments) Type() string   { return "VAR=VALUE" }

func (a *assignments) Set(text string) error {
	*a = append(*a, text)
	return nil
}

func (a *assignments) check() error {
	if slices.ContainsFunc(*a, func(text string) bool { return strings.Index(text, "=") < 1 }) {
		return errors.New("--set takes VAR=VALUE")
	}
	return nil
}

// lookup returns the last value given to a variable.
func (a *assignments) lookup(name string) (string, bool) {
	for _, text := range slices.Backward(*a) {
		if value, found := strings.CutPrefix(text, name+"="); found {
			return value, true
		}
	}
	return "", false
}

package cmd

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version and how it was built",
		Example:           "  tridentctl version",
		Args:              expect,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, version())
			return err
		},
	}
}

// version uses what the Go tool stamps into a binary: a tag, or a commit and its date.
func version() string {
	stamp := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		stamp = build.Main.Version
	}
	return fmt.Sprintf("tridentctl %s %s %s/%s", stamp, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

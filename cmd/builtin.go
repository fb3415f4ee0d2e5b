package cmd

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/exec"
	"tridentctl/plugins/file"
	"tridentctl/plugins/fixed"
	"tridentctl/plugins/format"
	"tridentctl/plugins/http"
	"tridentctl/plugins/kafka"
	"tridentctl/plugins/postgres"
	"tridentctl/plugins/redis"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/stdio"
)

// builtIn returns the plugins that every tridentctl has.
func builtIn() []plugins.Plugin {
	return slices.Concat(
		[]plugins.Plugin{file.Spout, file.Table, file.Sink, fixed.Spout, sequence.Spout, stdio.Spout, stdio.Sink},
		aggregate.All(), exec.All(), format.All(), http.All(), kafka.All(), postgres.All(), redis.All(),
	)
}

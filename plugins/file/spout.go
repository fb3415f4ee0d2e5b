// Package file reads and writes local files: the `file` spout, the `table` state
// and the `file` sink.
//
// The spout keeps two things apart. A file is an inode as the disk shows it now.
// A track is a partition: a position in some content, whichever file holds that
// content today. Each scan lists the files (scan.go), gives each track its file
// (match.go), and starts tracks for the files that are left (admit.go).
package file

import (
	"context"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// Spout reads files, and goes on where it stopped however they were rotated.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "file", PathKey: "path",
		Doc: "Reads files, each as a partition. Running again reads only what is new.",
		Options: slices.Concat([]config.Field{
			{Name: "path", Shape: config.ListOf(config.Path), Required: true,
				Doc: "A file, a glob or a list of them. ** matches any depth of folders. .gz, .zst, .bz2 and .xz files are decompressed."},
			{Name: "follow", Shape: config.Bool, Default: "false",
				Doc: "Whether to keep running, and read new lines and new files as they come."},
			startOption,
			{Name: "settle", Shape: config.Duration, Default: "0s",
				Doc: "Files modified this recently are left for later."},
			{Name: "on_change", Shape: config.Enum("fail", "continue"), Default: "fail",
				Doc: "What to do if changed options would give other rows from what has been read. continue applies them to new input only."},
		}, format.InputOptions),
	},
	Configure: configureSpout,
}

var metaFields = tuple.Schema{{Name: "path", Type: tuple.String}, {Name: "offset", Type: tuple.Int}}

type spout struct {
	patterns []pattern
	*settings
	follow bool
	settle time.Duration
	// acceptsChanges is `on_change: continue`.
	acceptsChanges bool
}

func configureSpout(def config.Value) plugins.Spout {
	patterns := readPatterns(def.Get("path"))
	for _, path := range def.Get("path").Items() {
		checkInputPath(def, path)
	}
	example := ""
	if len(patterns) > 0 {
		example = patterns[0].text
	}
	settings := readSettings(def, example)
	if settings == nil {
		return nil
	}
	return &spout{
		patterns:       patterns,
		settings:       settings,
		follow:         def.Get("follow").Bool(),
		acceptsChanges: def.Get("on_change").Text() == "continue",
		settle:         def.Get("settle").Duration(),
	}
}

func (s *spout) Schema() tuple.Schema { return s.input.Schema() }

func (s *spout) OpenPartitions(_ context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	source := newSource(s, env, systemClock{})
	if s.follow {
		source.watcher = newWatcher(env.Wake, source.log)
	}
	return source, nil
}

// Package tail is the file spout. It reads files as they grow, and follows their
// content through renames, copies and compression.
//
// It keeps two things apart. A file is an inode as the disk shows it now. A partition
// is a position in some content, whichever file holds that content today. Each scan
// (scan.go) lists the files (walk.go), gives each partition its file (match.go), checks
// positions against changed options (convert.go), and starts partitions for the files
// that are left (admit.go). Batches are then read by emit.go, and read again by replay.go.
package tail

import (
	"context"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/notify"
	"tridentctl/plugins/file/internal/settings"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

type spout struct {
	patterns []glob.Pattern
	*settings.Settings
	follow bool
	settle time.Duration
	// acceptsChanges is `on_change: continue`.
	acceptsChanges bool
}

// Configure returns the spout of a definition, or nil if its fields are not known.
func Configure(def config.Value) plugins.Spout {
	patterns := glob.Read(def.Get("path"))
	example := ""
	if len(patterns) > 0 {
		example = patterns[0].Text
	}
	given := settings.Read(def, example)
	if given == nil {
		return nil
	}
	return &spout{
		patterns:       patterns,
		Settings:       given,
		follow:         def.Get("follow").Bool(),
		acceptsChanges: def.Get("on_change").Text() == "continue",
		settle:         def.Get("settle").Duration(),
	}
}

func (s *spout) Schema() tuple.Schema { return s.Input.Schema() }

func (s *spout) EmitsChanges() bool { return s.Input.EmitsChanges() }

func (s *spout) OpenPartitions(_ context.Context, env plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	source := newSource(s, env, systemClock{})
	if s.follow {
		source.watcher = notify.New(env.Wake, source.log)
	}
	return source, nil
}

// Options are the keys of the spout.
var Options = slices.Concat([]config.Field{
	{Name: "path", Shape: config.ListOf(config.Path), Required: true,
		Doc: "A file, a glob or a list of them, local or under s3://. ** matches any depth of folders. .gz, .zst, .bz2 and .xz files are decompressed."},
	{Name: "follow", Shape: config.Bool, Default: "false",
		Doc: "Whether to keep running, and read new lines and new files as they come."},
	settings.StartOption,
	{Name: "settle", Shape: config.Duration, Default: "0s",
		Doc: "Files modified this recently are left for later."},
	{Name: "on_change", Shape: config.Enum("fail", "continue"), Default: "fail",
		Doc: "What to do if changed options would give other rows from what has been read. continue applies them to new input only."},
}, format.InputOptions, format.EnvelopeOptions)

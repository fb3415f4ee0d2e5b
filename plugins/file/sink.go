package file

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/folder"
	"tridentctl/plugins/file/internal/sink"
	"tridentctl/plugins/format"
)

// Sink writes each tuple to a file or a folder of parts exactly once, or keeps a report of one row a key.
var Sink = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "file", PathKey: "path",
		Doc: "Appends to a file, exactly once. With key, keeps a report of one row a key, replaced atomically. A path that ends in / is a folder of immutable parts.",
		Options: slices.Concat([]config.Field{
			{Name: "path", Shape: config.Path, Required: true, Doc: "The file, or with / at the end a folder. Missing folders are created."},
			{Name: "key", Shape: config.ListOf(config.String), Doc: "The fields that identify a row of the report."},
		}, folder.Options, format.OutputOptions),
	},
	Configure: func(def config.Value) plugins.Sink {
		checkSinkPath(def)
		return sink.Configure(def)
	},
}

// Package file declares the plugins that read and write files, local or in object storage: the
// `file` spout, the `table` state and the `file` sink. The spout's work is done in internal/tail
// and internal/objects, and the sink's in internal/sink.
package file

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/objects"
	"tridentctl/plugins/file/internal/tail"
	"tridentctl/plugins/objectstore"
)

// Spout reads files, and goes on where it stopped however they were rotated.
var Spout = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "file", PathKey: "path",
		Doc:     "Reads files, each as a partition. Running again reads only what is new.",
		Options: tail.Options,
	},
	Configure: func(def config.Value) plugins.Spout {
		for _, path := range def.Get("path").Items() {
			checkInputPath(def, path)
		}
		if slices.ContainsFunc(def.Get("path").Texts(), objectstore.IsURL) {
			return objects.Configure(def)
		}
		return tail.Configure(def)
	},
}

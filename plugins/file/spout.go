// Package file declares the plugins that read and write local files: the `file` spout,
// the `table` state and the `file` sink. The spout's work is done in internal/tail,
// and the sink's in internal/sink.
package file

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file/internal/tail"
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
		return tail.Configure(def)
	},
}

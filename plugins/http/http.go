package http

import "tridentctl/plugins"

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{Spout, sinkType} }

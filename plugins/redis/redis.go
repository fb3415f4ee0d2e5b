// Package redis writes hashes to Redis and looks them up.
package redis

import "tridentctl/plugins"

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{} }

// Package exec runs spouts and functions that speak Storm's multilang protocol.
package exec

import "tridentctl/plugins"

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{} }

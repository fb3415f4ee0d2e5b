// Package postgres writes to PostgreSQL and looks rows up in it.
package postgres

import "tridentctl/plugins"

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{} }

package format

import (
	"slices"

	"tridentctl/plugins/config"
)

// What follows lets another engine read and write as this package would.

// InputName returns the format that InputOptions and a path choose, such as "csv".
func InputName(def config.Value, path string) string { return inputFormat(def, path) }

// OutputName returns the format that OutputOptions and a path choose.
func OutputName(def config.Value, path string) string { return NewOutput(def, path).format }

// FindHeading returns the column that a field's heading names.
func FindHeading(headings []string, heading string) (int, error) {
	return (&table{headings: slices.Clip(headings), keys: headingKeys(headings)}).find(heading)
}

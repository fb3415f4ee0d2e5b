package infer

import (
	"fmt"
	"strconv"
	"strings"
)

var plainScalar = lazily(`^[./]*[\pL_][\pL\p{Nd}_./-]*$`)

// Quote returns text as a YAML value that the loader reads back unchanged.
func Quote(text string) string {
	if plainScalar().MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) // YAML knows all of Go's escapes
}

// YAML returns the layout as keys of a spout, each line after indent.
func (l *Layout) YAML(indent string) string {
	var text strings.Builder
	for _, option := range l.Options {
		fmt.Fprintf(&text, "%s%s: %s\n", indent, option.Key, Quote(option.Value))
	}
	text.WriteString(indent + "fields:\n")
	for _, f := range l.Fields {
		fmt.Fprintf(&text, "%s  %s: %s", indent, Quote(f.Name), f.definition())
		if f.Note != "" {
			text.WriteString("  # " + f.Note)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (f Field) definition() string {
	var more string
	if f.Renamed {
		more += ", from: " + Quote(f.From)
	}
	if f.Format != "" {
		more += ", format: " + Quote(f.Format)
	}
	if more == "" {
		return f.Type
	}
	return "{type: " + f.Type + more + "}"
}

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
	text = strings.ReplaceAll(text, "${", "$${")
	if strings.Contains(text, `\`) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'" // which keeps a pattern readable
	}
	return strconv.Quote(text) // YAML knows all of Go's escapes
}

func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// YAML returns the layout as keys of a spout, each line after indent.
func (l *Layout) YAML(indent string) string {
	var text strings.Builder
	for _, option := range l.Options {
		fmt.Fprintf(&text, "%s%s: %s\n", indent, option.Key, Quote(option.Value))
	}
	if len(l.NilValues) > 0 {
		fmt.Fprintf(&text, "%snil_values: %s\n", indent, quoteList(l.NilValues))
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
	if f.IsMeta {
		return "{meta: " + f.From + "}"
	}
	var more string
	if f.Type == "decimal" {
		more += ", scale: " + strconv.Itoa(f.Scale)
	}
	if f.Renamed {
		more += ", from: " + Quote(f.From)
	}
	if f.Format != "" {
		more += ", format: " + Quote(f.Format)
	}
	if len(f.NilValues) > 0 {
		more += ", nil_values: " + quoteList(f.NilValues)
	}
	if more == "" {
		return f.Type
	}
	return "{type: " + f.Type + more + "}"
}

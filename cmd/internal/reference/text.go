package reference

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

const lineWidth = 80

// Index lists every term with the first sentence of its doc.
func Index(language topology.Language) string {
	width := 0
	for _, term := range language.Terms {
		width = max(width, len(term.Name))
	}
	var text strings.Builder
	for _, section := range sections(language) {
		text.WriteString(title(section) + "\n")
		for _, term := range language.In(section) {
			sentence, _, _ := strings.Cut(term.Doc, ". ")
			text.WriteString(wrap(fmt.Sprintf("  %-*s  ", width, term.Name), strings.TrimSuffix(sentence, ".")))
		}
		text.WriteString("\n")
	}
	return text.String() + "See the keys of one with: tridentctl plugins NAME\n"
}

// Names returns each name that Entries knows, once.
func Names(language topology.Language) (names []string) {
	for _, term := range language.Terms {
		names = append(names, term.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Entries describes every term of a name, as there are a spout and a sink called file.
func Entries(language topology.Language, name string) string {
	var entries []string
	for _, term := range language.Terms {
		if term.Name == name {
			entries = append(entries, entry(term, language.Shared[term.Section]))
		}
	}
	return strings.Join(entries, "\n")
}

func entry(term topology.Term, shared []config.Field) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s\n%s", term.Name, term.Section, wrap("  ", summary(term)))
	if term.Usage != "" {
		fmt.Fprintf(&text, "\n    %s\n", term.Usage)
	}
	keys := slices.Concat(keysOf("", term.Shape), keysOf("", config.Object(shared...)))
	if len(keys) > 0 {
		text.WriteString("\n")
	}
	for _, k := range keys {
		switch k.usual {
		case "":
		case "required":
			k.value += " (required)"
		default:
			k.value += " (default " + k.usual + ")"
		}
		fmt.Fprintf(&text, "  %s: %s\n%s", k.path, k.value, wrap("      ", k.doc))
	}
	return text.String()
}

// wrap returns lines of text that hang from lead.
func wrap(lead, text string) string {
	var lines strings.Builder
	line, empty := lead, true
	for word := range strings.FieldsSeq(text) {
		if !empty && len(line)+1+len(word) > lineWidth {
			lines.WriteString(line + "\n")
			line, empty = strings.Repeat(" ", len(lead)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	return lines.String() + line + "\n"
}

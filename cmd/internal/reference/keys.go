package reference

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// key is one row in a table of keys.
type key struct {
	path  string // such as watermark.delay, or fields.NAME.type
	value string
	usual string // "required", a default, or ""
	doc   string
}

// keysOf lists the keys of a shape, each followed by those inside it.
func keysOf(prefix string, shape config.Shape) (keys []key) {
	switch shape.Kind {
	case config.ObjectKind:
		for _, f := range shape.Fields {
			k := key{path: prefix + f.Name, value: describe(f.Shape), usual: f.Default, doc: f.Doc}
			if f.Required {
				k.usual = "required"
			}
			keys = append(append(keys, k), keysOf(k.path+".", f.Shape)...)
		}
	case config.MapKind:
		return keysOf(prefix+"NAME.", *shape.Elem)
	case config.ListKind:
		return keysOf(prefix, *shape.Elem)
	case config.OneOfKind:
		for _, choice := range shape.Choices {
			keys = append(keys, keysOf(prefix, choice)...)
		}
	}
	return keys
}

func describe(shape config.Shape) string {
	switch shape.Kind {
	case config.RawKind:
		return "any"
	case config.IntKind:
		switch {
		case shape.Range == nil:
			return "int"
		case shape.Range.Max >= math.MaxInt32:
			return fmt.Sprintf("int, %d or more", shape.Range.Min)
		}
		return fmt.Sprintf("int, %d to %d", shape.Range.Min, shape.Range.Max)
	case config.EnumKind:
		return strings.Join(shape.Values, " | ")
	case config.ListKind, config.MapKind:
		if kind := shape.Elem.Kind; kind == config.RawKind || kind == config.OneOfKind {
			return string(shape.Kind)
		}
		return string(shape.Kind) + " of " + describe(*shape.Elem)
	case config.ObjectKind:
		return "map"
	case config.OneOfKind:
		var choices []string
		for _, choice := range shape.Choices {
			choices = append(choices, describe(choice))
		}
		return strings.Join(choices, " or ")
	default:
		return string(shape.Kind)
	}
}

// sections lists those that have terms, in order.
func sections(language topology.Language) (all []topology.Section) {
	for _, term := range language.Terms {
		all = append(all, term.Section)
	}
	return slices.Compact(all)
}

func summary(term topology.Term) string {
	switch {
	case term.Groupable:
		return term.Doc + " May follow group_by."
	case term.Default:
		return term.Doc + " This is the default type."
	}
	return term.Doc
}

func title(section topology.Section) string {
	return strings.ToUpper(string(section[:1])) + string(section[1:]) + "s"
}

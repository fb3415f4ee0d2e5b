package config

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// As checks a Raw value against a shape, reports what does not fit, and returns
// the value in that shape. An unset value stays unset, but gains an object's defaults.
func (v Value) As(shape Shape) Value {
	if shape.Kind == RawKind {
		return v
	}
	raw := v.parts()
	n := &node{
		doc: raw.doc, yaml: raw.yaml, key: raw.key, name: raw.name,
		kind: raw.kind, text: raw.text, fills: raw.fills, broken: raw.broken, walked: true,
	}
	switch {
	case shape.Kind == OneOfKind:
		return v.As(choose(shape.Choices, raw.kind, raw.text))
	case shape.Kind == ObjectKind:
		n.checkObject(v, shape.Fields)
	case raw.yaml == nil && raw.text == "":
	case shape.Kind == ListKind:
		n.checkList(v, *shape.Elem)
	case shape.Kind == MapKind:
		n.checkMap(v, *shape.Elem)
	default:
		n.checkScalar(shape)
	}
	return Value{n}
}

// choose returns the enum that has the text, or else the first choice of the YAML kind.
func choose(choices []Shape, kind yaml.Kind, text string) Shape {
	if i := slices.IndexFunc(choices, func(s Shape) bool { return slices.Contains(s.Values, text) }); i >= 0 {
		return choices[i]
	}
	for _, wanted := range []yaml.Kind{kind, yaml.SequenceNode} {
		if i := slices.IndexFunc(choices, func(s Shape) bool { return s.yamlKind() == wanted }); i >= 0 {
			return choices[i]
		}
	}
	return choices[0]
}

func (s Shape) yamlKind() yaml.Kind {
	switch s.Kind {
	case ListKind:
		return yaml.SequenceNode
	case MapKind, ObjectKind:
		return yaml.MappingNode
	}
	return yaml.ScalarNode
}

func (n *node) checkList(raw Value, elem Shape) {
	items := raw.Items()
	switch {
	case raw.IsNull():
	case n.kind == yaml.ScalarNode && (elem.yamlKind() == yaml.ScalarNode || n.broken):
		items = []Value{raw}
	case n.kind != yaml.SequenceNode:
		n.mismatch("a list", `start each item with "- ", or write [a, b]`)
	}
	n.kind = yaml.SequenceNode
	for _, item := range items {
		n.items = append(n.items, item.As(elem))
	}
}

func (n *node) checkMap(raw Value, elem Shape) {
	n.wantMap(raw, "write name: value on a line for each entry, or {name: value}")
	for _, e := range raw.Entries() {
		n.entries = append(n.entries, Entry{e.Key, e.Value.As(elem)})
	}
}

func (n *node) wantMap(raw Value, hint string) {
	if n.yaml == nil {
		return
	}
	if n.kind != yaml.MappingNode && !raw.IsNull() {
		if before, after, found := strings.Cut(n.text, ":"); found && isName(before) && !strings.HasPrefix(after, " ") {
			hint = fmt.Sprintf("put a space after the colon of %q", before+":")
		}
		n.mismatch("a map", hint)
		return
	}
	n.kind = yaml.MappingNode
}

func (n *node) mismatch(want, hint string) { n.reject("type", n.mismatchMessage(want), hint) }

func (n *node) mismatchMessage(want string) string {
	got := fmt.Sprintf("%.60q", n.text)
	switch n.kind {
	case yaml.SequenceNode:
		got = "a list"
	case yaml.MappingNode:
		got = "a map"
	}
	return fmt.Sprintf("%s must be %s, not %s", n.name, want, got)
}

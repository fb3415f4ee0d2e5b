package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// Value is a part of a document that has been checked against its shape, with
// defaults applied. The zero Value is unset, and safe to use.
type Value struct{ n *node }

// Entry is a key of a map, with its value.
type Entry struct{ Key, Value Value }

type node struct {
	doc  *Document
	yaml *yaml.Node // nil if the user did not write the value
	key  *yaml.Node // what it is the value of; for an absent value, where its map is
	name string     // what messages call it

	kind    yaml.Kind
	text    string
	fills   []fill
	integer int64
	float   float64
	items   []Value
	entries []Entry
	fields  []Field // that an object was checked against

	walked   bool // items and entries are filled in
	broken   bool // it was not understood, and that has been reported
	reported bool // it was understood, but found wrong
}

// wrap returns a parsed node as a Raw value. Its parts are wrapped when they are
// asked for, so that what nothing reads costs nothing and draws no warning.
func (d *Document) wrap(y, key *yaml.Node, name string) Value {
	n := &node{doc: d, yaml: y, key: key, name: name, kind: y.Kind, text: y.Value}
	if t, trapped := d.traps[placeOf(y)]; trapped {
		n.text = d.source.slice(t.start, t.end)
		n.rejectTrap(t)
	} else if y.Kind == yaml.ScalarNode {
		n.fillVariables()
		d.secrets.notice(n)
	}
	return Value{n}
}

func (v Value) node() *node {
	if v.n == nil {
		return &node{}
	}
	return v.n
}

func (v Value) parts() *node {
	n := v.node()
	if n.walked || n.yaml == nil {
		return n
	}
	n.walked = true
	content := n.yaml.Content
	switch n.kind {
	case yaml.SequenceNode:
		name := "an item of " + strings.TrimPrefix(n.name, "an item of ")
		n.items = make([]Value, len(content))
		for i, item := range content {
			n.items[i] = n.doc.wrap(item, nil, name)
		}
	case yaml.MappingNode:
		for i := 0; i < len(content); i += 2 {
			key := content[i]
			name := fmt.Sprintf("%.60q", key.Value)
			n.entries = append(n.entries, Entry{
				Key:   Value{&node{doc: n.doc, yaml: key, name: name, kind: yaml.ScalarNode, text: key.Value}},
				Value: n.doc.wrap(content[i+1], key, name),
			})
		}
	}
	return n
}

// Get returns the value of a key. If there is none, the result is unset, and what
// is reported on it is placed at the map.
func (v Value) Get(key string) Value {
	for _, e := range v.parts().entries {
		if e.Key.n.text == key {
			return e.Value
		}
	}
	return Value{v.node().absent(key)}
}

func (n *node) absent(key string) *node {
	at := n.key
	if at == nil {
		at = n.yaml
	}
	return &node{doc: n.doc, key: at, name: fmt.Sprintf("%q", key), broken: n.broken}
}

// WithoutPrefix returns a Raw map without the keys that start with prefix.
func (v Value) WithoutPrefix(prefix string) Value {
	if !v.IsMap() {
		return v
	}
	y := *v.n.yaml
	y.Content = nil
	for pair := range slices.Chunk(v.n.yaml.Content, 2) {
		if !strings.HasPrefix(pair[0].Value, prefix) {
			y.Content = append(y.Content, pair...)
		}
	}
	return v.n.doc.wrap(&y, v.n.key, v.n.name)
}

// IsSet reports whether the user wrote the value.
func (v Value) IsSet() bool { return v.node().yaml != nil }

// IsValid is false after a mistake was reported on the value, or if it holds an
// unset variable. Report nothing that follows from such a value.
func (v Value) IsValid() bool { return !v.node().broken && !v.node().reported }

// IsGiven reports whether the user wrote a value that can be used.
func (v Value) IsGiven() bool { return v.IsSet() && v.IsValid() }

// IsNull reports whether the value is written as null, ~ or nothing at all.
func (v Value) IsNull() bool {
	y := v.node().yaml
	return y != nil && y.Kind == yaml.ScalarNode && y.Tag == "!!null"
}

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.node().kind == yaml.SequenceNode }

// IsMap reports whether the value is a map.
func (v Value) IsMap() bool { return v.node().kind == yaml.MappingNode }

// IsQuoted reports whether a scalar is written in quotes or as a block, which
// tells "1" from 1 in a Raw value.
func (v Value) IsQuoted() bool {
	y := v.node().yaml
	return y != nil && (isQuoted(y) || isBlockScalar(y))
}

// Text returns a scalar of any shape as text, with its variables filled.
func (v Value) Text() string { return v.node().text }

// Written returns a scalar before its variables were filled, which may hold secrets.
func (v Value) Written() string {
	if y := v.node().yaml; y != nil {
		return y.Value
	}
	return v.Text()
}

// Int returns a value of shape Int.
func (v Value) Int() int64 { return v.node().integer }

// Float returns a value of shape Float.
func (v Value) Float() float64 { return v.node().float }

// Bool returns a value of shape Bool.
func (v Value) Bool() bool { return v.node().integer != 0 }

// Duration returns a value of shape Duration.
func (v Value) Duration() time.Duration { return time.Duration(v.node().integer) }

// Size returns a value of shape Size, in bytes.
func (v Value) Size() int { return int(v.node().integer) }

// Path returns the text as a path, joined to Dir unless it is absolute or empty.
func (v Value) Path() string {
	if text := v.Text(); text == "" || filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(v.Dir(), v.Text())
}

// Dir returns the folder of the value's file. A glob needs it apart from Text,
// since a folder's name may hold characters such as [ and *.
func (v Value) Dir() string {
	if v.node().doc == nil {
		return "."
	}
	return filepath.Dir(v.n.doc.file)
}

// Items returns the items of a list.
func (v Value) Items() []Value { return v.parts().items }

// Texts returns the text of each item of a list.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Entries returns the entries that the user wrote in a map, in order.
func (v Value) Entries() []Entry {
	entries := v.parts().entries
	for len(entries) > 0 && !entries[len(entries)-1].Value.IsSet() {
		entries = entries[:len(entries)-1]
	}
	return entries[:len(entries):len(entries)]
}

package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

func (n *node) checkObject(raw Value, fields []Field) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	hint := "the keys here are: " + Listing(names)
	if len(names) == 0 {
		hint = "nothing can be set here"
	}
	n.wantMap(raw, hint)

	misspelt := make([]bool, len(fields))
	for _, e := range raw.Entries() {
		if i := slices.Index(names, e.Key.Text()); i >= 0 {
			n.entries = append(n.entries, Entry{e.Key, checkField(e.Value, fields[i])})
		} else if i := slices.Index(names, unknownKey(e, names, hint)); i >= 0 {
			misspelt[i] = true
			if fields[i].Secret {
				n.doc.hide(e.Value)
			}
		}
	}
	for i, f := range fields {
		if !raw.Get(f.Name).IsSet() {
			key := Value{&node{text: f.Name}}
			n.entries = append(n.entries, Entry{key, n.omitted(f, misspelt[i])})
		}
	}
}

func checkField(raw Value, f Field) Value {
	if f.Secret {
		raw.n.doc.hide(raw)
	}
	v := raw.As(f.Shape)
	if f.Required && f.Shape.Kind != ObjectKind && v.n.isEmpty() {
		v.n.reject("required", v.n.name+" needs a value", f.Doc)
	}
	return v
}

// unknownKey reports a key, and returns the one that was probably meant.
func unknownKey(e Entry, names []string, hint string) string {
	key := e.Key.Text()
	if !e.Key.IsValid() {
		return ""
	}
	if e.Key.n.doc.Saturated() {
		names = nil
	}
	if before, _, found := strings.Cut(key, ":"); found && slices.Contains(names, before) {
		e.Key.n.reject("syntax", fmt.Sprintf("%q needs a space after its colon", before+":"), "")
		return before
	}
	e.Key.n.reject("unknown-key", fmt.Sprintf("unknown key %.60q%s", key, Suggest(key, names)), hint)
	return closest(key, names)
}

// omitted returns the value of a key that the user left out.
func (n *node) omitted(f Field, misspelt bool) Value {
	v := n.absent(f.Name)
	if f.Default != "" {
		v.kind, v.text, v.broken = yaml.ScalarNode, f.Default, false
	}
	result := Value{v}.As(f.Shape)
	result.n.broken = result.n.broken || n.broken || misspelt
	if f.Required && n.yaml != nil {
		result.n.reject("required", fmt.Sprintf("%s needs the key %q", n.name, f.Name), f.Name+": "+f.Doc)
	}
	return result
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

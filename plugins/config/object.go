package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

func (n *node) checkObject(raw Value, fields []Field) {
	n.fields = fields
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

// Declared returns the declaration of an object's key, or the zero Field.
func (v Value) Declared(key string) Field {
	fields := v.node().fields
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == key }); i >= 0 {
		return fields[i]
	}
	return Field{}
}

// Narrow returns a checked object with some of its keys checked again, against stricter
// declarations or ones with other defaults.
func (v Value) Narrow(fields []Field) Value {
	n := *v.parts()
	n.entries = slices.Clone(n.entries)
	for _, f := range fields {
		i := slices.IndexFunc(n.entries, func(e Entry) bool { return e.Key.Text() == f.Name })
		loose := v.Declared(f.Name)
		switch {
		case i < 0:
		case !n.entries[i].Value.IsSet():
			n.entries[i].Value = n.omitted(f, !n.entries[i].Value.IsValid())
		case loose.Shape.Kind == RawKind:
			n.entries[i].Value = checkField(n.entries[i].Value, f)
		}
	}
	return Value{&n}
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

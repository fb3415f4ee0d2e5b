// Package yaml has what reading a topology file takes, whatever the operation: names and
// the definitions that they refer to, fields, expressions, the order of streams, and limits.
//
// Reading goes on after a mistake, so that one run reports all of them. A mistake's
// consequences are not reported.
package yaml

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
)

// File is a topology file that is being read.
type File struct {
	Doc *config.Document
	// Uncertain is set once the graph may differ from what the user meant. Checks of
	// the whole graph are then skipped, since they would only report consequences.
	Uncertain bool
	// Partial is set once a type, an expression or a plugin is unknown.
	Partial bool

	programBytes int
}

// Namespace holds the definitions of one section.
type Namespace[T any] struct {
	Names  []string
	All    []*T // in file order
	ByName map[string]*T
	Unread bool // the section itself was a mistake, so any name may be in it
	kind   string
}

// Read reads each definition of a section.
func (n *Namespace[T]) Read(kind string, section config.Value, read func(config.Entry) *T) {
	n.kind, n.ByName, n.Unread = kind, map[string]*T{}, !section.IsValid()
	for _, e := range section.Entries() {
		if e.Key.Text() == "" {
			e.Key.Errorf("a %s needs a name", kind)
		}
		n.Add(e.Key.Text(), read(e))
	}
}

// Add adds a definition.
func (n *Namespace[T]) Add(name string, definition *T) {
	n.Names, n.All, n.ByName[name] = append(n.Names, name), append(n.All, definition), definition
}

// Find returns the definition that v names, or reports that there is none.
func (n *Namespace[T]) Find(f *File, v config.Value) *T {
	if found := n.ByName[v.Text()]; found != nil {
		return found
	}
	f.Uncertain, f.Partial = true, true
	if !n.Unread {
		f.ReportUnknown(v, n.kind, n.Names, fmt.Sprintf("declare it under `%ss`", n.kind))
	}
	return nil
}

// ReportUnknown reports a name that is not among the known ones.
func (f *File) ReportUnknown(v config.Value, kind string, known []string, hintIfNone string) {
	if f.Doc.Saturated() {
		known = nil
	}
	hint := hintIfNone
	if len(known) > 0 {
		hint = "choose from: " + config.Listing(known)
	}
	diag.Errorf(v, "unknown-name", hint, "unknown %s %.60q%s", kind, v.Text(), config.Suggest(v.Text(), known))
}

// PluginType reads a definition's `type`. A definition's other keys depend on it.
func (f *File) PluginType(def config.Value, kind, fallback string, known []string) (string, bool) {
	def = def.As(config.MapOf(config.Raw))
	v := def.Get("type").As(config.String)
	switch {
	case !def.IsValid() || !v.IsValid():
	case !v.IsSet() && fallback != "":
		return fallback, true
	case !v.IsSet():
		diag.Errorf(def, "required", "choose from: "+config.Listing(known), "this %s needs the key \"type\"", kind)
	case !slices.Contains(known, v.Text()):
		f.ReportUnknown(v, kind+" type", known, "")
	default:
		return v.Text(), true
	}
	f.Partial = true
	return "", false
}

package topology

import (
	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
)

var wasKey = config.Field{Name: "was", Shape: config.String, Doc: "The name that it had before. It takes over what is stored under that name."}

// Declaration is a spout, a state, a stream or a sink.
type Declaration struct {
	ID  ID     // has only a kind and a name
	Was string // its earlier name, or empty
}

// declared is a definition of any section.
type declared struct {
	id       ID
	key, was config.Value
	used     bool
}

// allDeclared returns the definitions of all sections, each in file order.
func (l *loader) allDeclared() (all []declared) {
	for _, s := range l.spouts.All {
		all = append(all, declared{ID{Kind: "spout", Name: s.spout.Name}, s.Key, s.Value.Get(wasKey.Name), s.node != nil})
	}
	for _, s := range l.states.All {
		all = append(all, declared{ID{Kind: "state", Name: s.state.Name}, s.Key, s.Value.Get(wasKey.Name), s.used})
	}
	for _, s := range l.streams.All {
		all = append(all, declared{ID{Kind: "stream", Name: s.key.Text()}, s.key, s.was, true})
	}
	for _, s := range l.sinks.All {
		if s.Key.IsSet() || s.used {
			all = append(all, declared{ID{Kind: "sink", Name: s.sink.Name}, s.Key, s.Value.Get(wasKey.Name), s.used})
		}
	}
	return all
}

// checkRenames refuses a `was` whose name is still in use. Otherwise a file could not say
// whether two names have been swapped, or swapped back.
func (l *loader) checkRenames() {
	all := l.allDeclared()
	inUse, takenBy := map[ID]bool{}, map[ID]declared{}
	for _, d := range all {
		inUse[d.id] = true
	}
	for _, d := range all {
		old := ID{Kind: d.id.Kind, Name: d.was.Text()}
		first, isTaken := takenBy[old]
		switch {
		case !d.was.IsSet() || !d.was.IsValid():
		case old.Name == "":
			diag.Errorf(d.was, "was", "write the name that the "+old.Kind+" had, or remove the key", "was needs a name")
		case old == d.id:
			diag.Errorf(d.was, "was", "write the name that the "+old.Kind+" had, or remove the key", "%s already has this name", d.id)
		case inUse[old]:
			diag.Errorf(d.was, "was", "to use a name again, or to swap two, first run with a name that is free; then remove `was` and go on",
				"%s cannot take over from %s, which is still in the topology", d.id, old)
		case isTaken:
			diag.Errorf(d.was, "was", "keep one; the other starts empty",
				"%s is already taken over by %s, on line %d", old, first.id, first.was.Pos().Line)
		default:
			takenBy[old] = d
		}
	}
}

func (l *loader) declarations() (all []Declaration) {
	for _, d := range l.allDeclared() {
		if d.used {
			all = append(all, Declaration{d.id, d.was.Text()})
		}
	}
	return all
}

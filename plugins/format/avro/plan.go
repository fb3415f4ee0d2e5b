package avro

import (
	"slices"
	"strconv"

	"tridentctl/plugins/format/internal/record"
)

// plan is how the records of one schema fill a layout's columns.
type plan struct {
	root     step
	absences []record.Absence
}

// step is how one value is read. With no columns and no steps it is skipped.
type step struct {
	*node
	shortcut shortcut
	columns  []int            // that take the whole value
	steps    []step           // for each branch of a union, or each field of a record that is looked into
	byName   map[string]*step // for the elements or map values that are wanted
}

func newPlan(schema *node, layout *record.Layout) *plan {
	b := planner{layout: layout, steps: map[placedNode]step{}, found: map[*record.Path]bool{}}
	p := &plan{root: b.step(schema, layout.Root)}
	// A member is absent only if no branch of a union has it.
	p.absences = slices.DeleteFunc(b.absences, func(a record.Absence) bool { return b.found[a.Path] })
	return p
}

type placedNode struct {
	*node
	*record.Path
}

type planner struct {
	layout   *record.Layout
	steps    map[placedNode]step // so that unions of recursive types are planned once
	found    map[*record.Path]bool
	absences []record.Absence
}

func (b *planner) step(n *node, path *record.Path) step {
	if path == nil {
		s := step{node: n}
		s.shortcut = shortcutOf(&s, b.layout)
		return s
	}
	if s, isPlanned := b.steps[placedNode{n, path}]; isPlanned {
		return s
	}
	b.found[path] = true
	s := step{node: n, columns: path.Columns}
	var names []string
	switch {
	case n.encoding == unionEncoding:
		for _, branch := range n.children {
			s.steps = append(s.steps, b.step(branch, path))
		}
	case len(path.Members) == 0:
	case n.encoding == recordEncoding:
		for _, f := range n.fields {
			names = append(names, f.Name)
		}
		for i, f := range n.fields {
			s.steps = append(s.steps, b.step(n.children[i], b.memberPath(path, f.Name, f.Aliases, names)))
		}
	case n.encoding == arrayEncoding || n.encoding == mapEncoding:
		s.byName = map[string]*step{}
		for name, member := range path.Members {
			if _, err := strconv.Atoi(name); err == nil || n.encoding == mapEncoding {
				s.byName[name] = new(b.step(n.children[0], member))
			}
		}
	}
	if n.encoding != unionEncoding && n.encoding != nullEncoding {
		for _, name := range path.Names() {
			b.absences = append(b.absences, record.Absence{Path: path.Members[name], Name: name, Beside: names})
		}
	}
	s.shortcut = shortcutOf(&s, b.layout)
	b.steps[placedNode{n, path}] = s
	return s
}

// memberPath returns what is wanted of a record's field. A field that was renamed is still
// found by its old name, which the schema keeps as an alias.
func (b *planner) memberPath(path *record.Path, name string, aliases, taken []string) *record.Path {
	wanted := path.Members[name]
	for _, alias := range aliases {
		if !slices.Contains(taken, alias) {
			b.found[path.Members[name]], b.found[path.Members[alias]] = true, true
			wanted = wanted.Join(path.Members[alias])
		}
	}
	return wanted
}

// read takes a value, and sets the columns that it has.
func (r *reader) read(s *step, rows *record.Rows) {
	if s.encoding == unionEncoding && s.steps != nil {
		i := r.choice(len(s.steps))
		if i < 0 {
			return
		}
		s = &s.steps[i]
	}
	switch looksInside := s.steps != nil || s.byName != nil; {
	case s.columns == nil && !looksInside:
		r.skip(s.node)
	case s.encoding < unionEncoding:
		rows.Set(s.columns, r.scalar(s.node))
	case s.columns == nil:
		r.readInside(s, rows)
	default:
		start := r.at
		text, flaw := r.toJSON(s.node)
		if r.err != nil {
			return
		}
		rows.SetNested(s.columns, text, flaw)
		if looksInside {
			r.at = start
			r.readInside(s, rows)
		}
	}
}

func (r *reader) readInside(s *step, rows *record.Rows) {
	if !r.enter() {
		return
	}
	r.budget -= len(s.steps)
	r.readFields(s.steps, rows)
	if s.byName != nil {
		r.readElements(s, rows)
	}
	r.depth--
}

func (r *reader) readElements(s *step, rows *record.Rows) {
	r.elements(s.node, func(index int, key []byte) {
		if s.encoding == arrayEncoding {
			key = strconv.AppendInt(make([]byte, 0, 20), int64(index), 10)
		}
		if wanted := s.byName[string(key)]; wanted != nil {
			r.read(wanted, rows)
		} else {
			r.skip(s.children[0])
		}
	})
}

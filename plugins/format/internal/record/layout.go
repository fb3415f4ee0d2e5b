package record

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/tuple"
)

// Layout is the columns that a spout wants from each record. It may be used from many goroutines.
type Layout struct {
	Root        *Path
	RecordBytes int // max_record_bytes

	fields field.List
	// columns is the fields and then, for change events, the event's other parts.
	columns field.List
	key     []int // among the fields; nil unless records are change events
	rows    sync.Pool
	warned  sync.Map // the fields whose absence has been reported
}

// Path is a place in a record that columns are read from, or from inside of.
type Path struct {
	Columns []int
	Members map[string]*Path // by a member's name, a map's key or an element's index
}

func (p *Path) add(steps []string, column int) {
	for _, step := range steps {
		if p.Members == nil {
			p.Members = map[string]*Path{}
		}
		if p.Members[step] == nil {
			p.Members[step] = &Path{}
		}
		p = p.Members[step]
	}
	p.Columns = append(p.Columns, column)
}

// Join returns a path that wants all that either does. Either may be nil.
func (p *Path) Join(other *Path) *Path {
	if p == nil || other == nil {
		return cmp.Or(p, other)
	}
	both := &Path{Columns: slices.Concat(p.Columns, other.Columns), Members: map[string]*Path{}}
	for _, name := range slices.Concat(p.Names(), other.Names()) {
		both.Members[name] = p.Members[name].Join(other.Members[name])
	}
	return both
}

// Names returns the names of the path's members, in order.
func (p *Path) Names() []string { return slices.Sorted(maps.Keys(p.Members)) }

// NewLayout reads `fields` from def, and reports mistakes on it. It returns nil if the fields are not known.
func NewLayout(def config.Value, env plugins.FormatEnv) *Layout {
	fields := field.Require(def, env)
	if fields == nil {
		return nil
	}
	l := &Layout{Root: &Path{}, RecordBytes: env.MaxRecordBytes, fields: fields, columns: slices.Clip(fields)}
	var inside []string
	if env.Envelope != "" {
		l.key, inside = debezium.ReadKey(def, fields), []string{"after"}
		l.addEventColumns()
	}
	for i, f := range fields {
		if f.InRecord() {
			l.Root.add(slices.Concat(inside, jsontext.SplitPath(f.From)), i)
		}
	}
	return l
}

// Schema returns the fields' names and types.
func (l *Layout) Schema() tuple.Schema { return l.fields.Schema() }

// FieldList lets the folders of a file's path give values to the fields.
func (l *Layout) FieldList() field.List { return l.fields }

// IsOneColumnOf reports whether columns is one column of type t, which takes such values as they are.
// A change event's does not, since a value may stand for one that is unchanged.
func (l *Layout) IsOneColumnOf(columns []int, t tuple.Type) bool {
	return l.key == nil && len(columns) == 1 && l.columns[columns[0]].Type == t
}

// Absence is a member that fields are read from, and that a schema lacks.
type Absence struct {
	Path   *Path
	Name   string
	Beside []string // the members that there are
}

// fieldsOf returns the fields that an absence leaves nil.
func (l *Layout) fieldsOf(a Absence) (fields field.List) {
	for _, column := range a.Path.Columns {
		if column < len(l.fields) {
			fields = append(fields, l.fields[column])
		}
	}
	for _, name := range a.Path.Names() {
		fields = append(fields, l.fieldsOf(Absence{Path: a.Path.Members[name]})...)
	}
	return fields
}

// Warn tells, once for each field, why it is nil in the records of some source.
func (l *Layout) Warn(log *slog.Logger, source string, absences []Absence) {
	if log == nil {
		return
	}
	for _, a := range absences {
		for _, f := range l.fieldsOf(a) {
			if l.key == nil && f.HasFolder(source) {
				continue
			}
			if _, wasWarned := l.warned.LoadOrStore(f, true); !wasWarned {
				log.Warn(fmt.Sprintf("%s: field %q is nil, as the schema has no member %q%s", source, f.Name, a.Name, config.Suggest(a.Name, a.Beside)))
			}
		}
	}
}

// Refuse reports a mistake on each field that a schema which cannot change would leave nil.
func (l *Layout) Refuse(schema string, absences []Absence) {
	for _, a := range absences {
		for _, f := range l.fieldsOf(a) {
			f.Def.Errorf("%s has no member %q for field %q%s", schema, a.Name, f.Name, config.Suggest(a.Name, a.Beside))
		}
	}
}

package format

import (
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

const fieldsDoc = "The name and type of each field."

var (
	typesByName = map[string]tuple.Type{
		"string": tuple.String, "int": tuple.Int, "float": tuple.Float, "bool": tuple.Bool,
		"time": tuple.Time, "list": tuple.List, "json": tuple.JSON,
	}
	typeShape = config.Enum("string", "int", "float", "bool", "time", "list", "json")

	fieldsShape = config.MapOf(config.OneOf(typeShape, config.Object(
		config.Field{Name: "type", Shape: typeShape, Doc: "The field's type."},
		config.Field{Name: "from", Shape: config.String,
			Doc: "The JSON path, CSV heading or regex group, if it is not the field's name."},
		config.Field{Name: "format", Shape: config.String,
			Doc: "time: unix, unix_ms, unix_us, unix_ns, or a strftime format. The default is ISO 8601."},
		config.Field{Name: "zone", Shape: config.String, Doc: "time: the zone of times that name none. The default is UTC."},
		config.Field{Name: "meta", Shape: config.String, Doc: "A fact about the record, such as path, in place of a value in it."},
	)))

	nanosByUnit = map[string]int64{"unix": 1e9, "unix_ms": 1e6, "unix_us": 1e3, "unix_ns": 1}
)

// FieldOptions declares `fields` alone, for a plugin whose values come from no format.
var FieldOptions = []config.Field{{Name: "fields", Shape: fieldsShape, Required: true, Doc: fieldsDoc}}

// Fields is a checked `fields` section.
type Fields struct {
	list   []*field
	schema tuple.Schema
}

// field says where one field's values are and how they are written.
type field struct {
	tuple.Field
	from    string // empty if meta is set
	meta    string
	numbers numberStyle
	time    *timefmt.Format
	unit    int64 // nanoseconds in one unit of a unix time, else 0
	def     config.Value
}

// NewFields reads FieldOptions from def, the plugin's whole definition, and
// reports mistakes on it. It returns nil if the fields are not known.
func NewFields(def config.Value) *Fields { return NewFieldsAt(def.Get("fields")) }

// Schema returns the fields' names and types.
func (fs *Fields) Schema() tuple.Schema { return fs.schema }

// Parse reads text as a value of field i, as it would a quoted CSV cell, and
// appends it to out. A list or json value is JSON text. After an error, which
// names the field and the value, out is unchanged.
func (fs *Fields) Parse(i int, text []byte, out *tuple.Vector) error {
	value := tuple.NewVector(out.Type)
	value.Resize(1)
	if err := fs.list[i].set(value, 0, text); err != nil {
		return err
	}
	out.AppendFrom(value, 0)
	return nil
}

func (fs *Fields) add(f *field) {
	fs.list = append(fs.list, f)
	fs.schema = append(fs.schema, f.Field)
}

func stringFields(names ...string) *Fields {
	fields := &Fields{}
	for _, name := range names {
		fields.add(&field{Field: tuple.Field{Name: name, Type: tuple.String}, from: name})
	}
	return fields
}

func readFields(section config.Value, meta tuple.Schema) *Fields {
	entries := section.Entries()
	if len(entries) == 0 {
		if section.IsValid() {
			section.Errorf("`fields` needs at least one field, such as {name: string}")
		}
		return nil
	}
	fields := &Fields{}
	for _, entry := range entries {
		if f := readField(entry.Key.Text(), entry.Value, meta); f != nil {
			fields.add(f)
		}
	}
	if len(fields.list) < len(entries) {
		return nil
	}
	return fields
}

func readField(name string, def config.Value, meta tuple.Schema) *field {
	f := &field{Field: tuple.Field{Name: name}, from: name, def: def}
	typeName := def
	if def.IsMap() {
		typeName = def.Get("type")
	}
	f.Type = typesByName[typeName.Text()]
	switch {
	case def.Get("meta").IsSet():
		return f.readMeta(meta)
	case f.Type == tuple.Nil:
		if def.IsValid() && (def.IsNull() || !typeName.IsSet()) {
			def.Errorf("field %q needs a type: string, int, float, bool, time, list or json", name)
		}
		return nil
	case isGiven(def.Get("from")):
		f.from = def.Get("from").Text()
	}
	f.readTime()
	return f
}

func (f *field) readTime() {
	format, zone := f.def.Get("format"), f.def.Get("zone")
	if f.Type != tuple.Time {
		for _, name := range []string{"format", "zone"} {
			if option := f.def.Get(name); isGiven(option) {
				option.Errorf("`%s` is for fields of type time, and %q has type %s", name, f.Name, f.Type)
			}
		}
		return
	}
	f.unit = nanosByUnit[format.Text()]
	var err error
	if _, err = timefmt.LoadZone(zone.Text()); err != nil {
		zone.Errorf("%v", err)
		return
	}
	if f.time, err = timefmt.New(format.Text(), zone.Text()); err == nil {
		err = f.time.Unreadable()
	}
	if err != nil {
		format.Errorf("%v", err)
	}
}

func (f *field) readMeta(offered tuple.Schema) *field {
	meta := f.def.Get("meta")
	at := offered.Index(meta.Text())
	switch {
	case !meta.IsValid():
		return nil
	case len(offered) == 0:
		meta.Errorf("there are no `meta` fields here")
		return nil
	case at < 0:
		meta.Errorf("unknown meta field %q; there are %s%s",
			meta.Text(), strings.Join(offered.Names(), ", "), config.Suggest(meta.Text(), offered.Names()))
		return nil
	case f.Type != tuple.Nil && f.Type != offered[at].Type:
		f.def.Get("type").Errorf("meta field %q has type %s", meta.Text(), offered[at].Type)
	}
	for _, name := range []string{"from", "format", "zone"} {
		if option := f.def.Get(name); isGiven(option) {
			option.Errorf("`%s` cannot go with `meta`", name)
		}
	}
	f.Type, f.meta, f.from = offered[at].Type, meta.Text(), ""
	return f
}

// inRecord reports whether the field's value is in the record's text.
func (f *field) inRecord() bool { return f.meta == "" }

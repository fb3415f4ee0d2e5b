// Package field reads the `fields` section of a definition, and parses text as the
// values of those fields. Every format shares it, so a type is spelt the same in all.
package field

import (
	"strings"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

var (
	typesByName = map[string]tuple.Type{
		"string": tuple.String, "int": tuple.Int, "float": tuple.Float, "decimal": tuple.DecimalOf(0), "bool": tuple.Bool,
		"time": tuple.Time, "list": tuple.List, "json": tuple.JSON, "bytes": tuple.Bytes,
	}
	typeShape = config.Enum("string", "int", "float", "decimal", "bool", "time", "list", "json", "bytes")

	fieldsShape = config.MapOf(config.OneOf(typeShape, config.Object(
		config.Field{Name: "type", Shape: typeShape, Doc: "The field's type."},
		config.Field{Name: "from", Shape: config.String,
			Doc: "The JSON path, CSV heading or regex group, if it is not the field's name."},
		config.Field{Name: "scale", Shape: config.Int, Doc: "decimal: the number of digits after the point, from 0 to 38."},
		config.Field{Name: "format", Shape: config.String,
			Doc: "time: unix, unix_ms, unix_us, unix_ns, or a strftime format. The default is ISO 8601."},
		config.Field{Name: "zone", Shape: config.String, Doc: "time: the zone of times that name none. The default is UTC."},
		config.Field{Name: NilOption.Name, Shape: NilOption.Shape, Doc: "Further texts that are nil in this field. With [], none is."},
		config.Field{Name: "meta", Shape: config.String, Doc: "A fact about the record, such as path, in place of a value in it."},
	)))

	nanosByUnit = map[string]int64{"unix": 1e9, "unix_ms": 1e6, "unix_us": 1e3, "unix_ns": 1}
)

// Option declares the key `fields`.
var Option = config.Field{Name: "fields", Shape: fieldsShape, Doc: "The name and type of each field."}

// Field says where one field's values are and how they are written.
type Field struct {
	tuple.Field
	From    string // the path, heading or group; empty if Meta is set
	Meta    string
	Numbers number.Style
	Def     config.Value // its entry in `fields`, to report mistakes on
	// A time with no year is read if MayLackYear is set. It is then at most a day after
	// Written, which is the present if it is zero.
	MayLackYear bool
	Written     time.Time

	time         *timefmt.Format
	unit         int64 // nanoseconds in one unit of a unix time, else 0
	nilValues    []string
	hasNilOption bool // the format takes `nil_values`
}

// List is a checked `fields` section.
type List []*Field

// Schema returns the fields' names and types.
func (l List) Schema() tuple.Schema {
	schema := make(tuple.Schema, len(l))
	for i, f := range l {
		schema[i] = f.Field
	}
	return schema
}

// Strings returns string fields with these names.
func Strings(names ...string) (fields List) {
	for _, name := range names {
		fields = append(fields, &Field{Field: tuple.Field{Name: name, Type: tuple.String}, From: name})
	}
	return fields
}

// Time returns a time field with no options.
func Time(name string) *Field {
	f := &Field{Field: tuple.Field{Name: name, Type: tuple.Time}, From: name}
	f.readTime()
	return f
}

// Require is Read for a format that cannot do without the `fields` of def.
func Require(def config.Value, env plugins.FormatEnv) List {
	if !def.Get("fields").IsSet() {
		def.Errorf("format %s needs `fields`, such as fields: {name: string, count: int}", env.Name)
		return nil
	}
	return Read(def.Get("fields"), env.Meta)
}

// Read checks a `fields` section, whose `meta` keys may name the given fields. It
// reports mistakes on the section, and returns nil if the fields are not known.
func Read(section config.Value, meta tuple.Schema) List {
	entries := section.Entries()
	if len(entries) == 0 {
		if section.IsValid() {
			section.Errorf("`fields` needs at least one field, such as {name: string}")
		}
		return nil
	}
	var fields List
	for _, entry := range entries {
		if f := readField(entry.Key.Text(), entry.Value, meta); f != nil {
			fields = append(fields, f)
		}
	}
	if len(fields) < len(entries) {
		return nil
	}
	return fields
}

func readField(name string, def config.Value, meta tuple.Schema) *Field {
	f := &Field{Field: tuple.Field{Name: name}, From: name, Def: def}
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
			def.Errorf("field %q needs a type: string, int, float, decimal, bool, time, list, json or bytes", name)
		}
		return nil
	case def.Get("from").IsGiven():
		f.From = def.Get("from").Text()
	}
	if !f.readScale() {
		return nil
	}
	f.readTime()
	return f
}

// readScale completes a decimal's type, and reports whether the field's type is known.
func (f *Field) readScale() bool {
	switch scale := f.Def.Get("scale"); {
	case !f.Type.IsDecimal():
		if scale.IsGiven() {
			scale.Errorf("`scale` is for fields of type decimal, and %q has type %s", f.Name, f.Type)
		}
		return true
	case !scale.IsSet():
		f.Def.Errorf("field %q needs `scale`, its number of digits after the point, as in {type: decimal, scale: 2}", f.Name)
	case !scale.IsValid():
	case scale.Int() < 0 || scale.Int() > decimal.MaxDigits:
		scale.Errorf("`scale` must be from 0 to %d", decimal.MaxDigits)
	default:
		f.Type = tuple.DecimalOf(int(scale.Int()))
		return true
	}
	return false
}

func (f *Field) readTime() {
	format, zone := f.Def.Get("format"), f.Def.Get("zone")
	if f.Type != tuple.Time {
		for _, name := range []string{"format", "zone"} {
			if option := f.Def.Get(name); option.IsGiven() {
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
		if f.MayLackYear = f.time.LacksYear(); !f.MayLackYear {
			err = f.time.Unreadable()
		}
	}
	if err != nil {
		format.Errorf("%v", err)
	}
}

func (f *Field) readMeta(offered tuple.Schema) *Field {
	meta := f.Def.Get("meta")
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
	case f.Type == tuple.Bytes && offered[at].Type == tuple.String:
	case f.Type != tuple.Nil && f.Type != offered[at].Type:
		f.Def.Get("type").Errorf("meta field %q has type %s", meta.Text(), offered[at].Type)
	}
	for _, name := range []string{"from", "scale", "format", "zone", NilOption.Name} {
		if option := f.Def.Get(name); option.IsGiven() {
			option.Errorf("`%s` cannot go with `meta`", name)
		}
	}
	if f.Type != tuple.Bytes {
		f.Type = offered[at].Type
	}
	f.Meta, f.From = meta.Text(), ""
	return f
}

// InRecord reports whether the field's value is in the record's text.
func (f *Field) InRecord() bool { return f.Meta == "" }

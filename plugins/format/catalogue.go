// Package format connects spouts, tables and sinks to the formats. A connector declares
// one of the lists of options here, and so takes every format of the registry.
//
// Reading a stream has two steps. A Reader cuts it into pieces of whole records, which
// is cheap and sequential. Each Piece then parses itself, on any core.
//
// Each built-in format is a package below this one, and a line in catalogue.go. Package
// field parses values for all of them, and package text has what text formats share.
package format

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/format/csv"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/jsonl"
	"tridentctl/plugins/format/lines"
	"tridentctl/plugins/format/logfmt"
	"tridentctl/plugins/format/parquet"
	"tridentctl/plugins/format/protobuf"
	"tridentctl/plugins/format/regex"
	"tridentctl/plugins/format/syslog"
)

// builtIn lists the formats that every tridentctl has. Where several are implied by a
// definition's keys, the last wins.
var builtIn = []plugins.FormatType{lines.Type, jsonl.Type, csv.Type, csv.TabType, regex.Type, logfmt.Type, syslog.Type, avro.Type, parquet.Type, protobuf.Type}

// All returns the built-in formats. Connectors know them even if a registry does not.
func All() (all []plugins.Plugin) {
	for _, t := range builtIn {
		all = append(all, t)
	}
	return all
}

// use is one of the ways in which connectors use formats.
type use struct {
	doc       string // of the key `format`
	hasPath   bool   // so the default format may follow an extension
	isReading bool
	// options returns those of a format's codec for this use, and whether it has one.
	options func(plugins.FormatType) ([]config.Field, bool)
}

// catalogue is the formats that have a codec for one use. It is a plugins.FormatCatalogue.
type catalogue struct {
	use
	formats []plugins.FormatType
}

// keys returns the keys for a use of the built-in formats.
func (u use) keys() []config.Field { return (&catalogue{use: u}).With(builtIn).Keys() }

// catalogueOf returns the catalogue that def was checked against.
func (u use) catalogueOf(def config.Value) *catalogue {
	declared := (&catalogue{use: u}).With(builtIn).(*catalogue)
	if c, ok := def.Declared("format").Catalogue.(*catalogue); ok {
		declared.formats = c.formats
	}
	return declared
}

func (c *catalogue) With(formats []plugins.FormatType) plugins.FormatCatalogue {
	all := slices.Clone(c.formats)
	for _, t := range formats {
		if i := slices.IndexFunc(all, func(other plugins.FormatType) bool { return other.Name == t.Name }); i >= 0 {
			all[i] = t
		} else {
			all = append(all, t)
		}
	}
	return &catalogue{use: c.use, formats: all}
}

// able returns the formats that have a codec for the use.
func (c *catalogue) able() []plugins.FormatType {
	return slices.DeleteFunc(slices.Clone(c.formats), func(t plugins.FormatType) bool {
		_, isAble := c.options(t)
		return !isAble
	})
}

// owners returns the names of the formats that take an option.
func (c *catalogue) owners(option string) (names []string) {
	for _, t := range c.formats {
		if options, _ := c.options(t); indexOf(options, option) >= 0 {
			names = append(names, t.Name)
		}
	}
	return names
}

func indexOf(keys []config.Field, name string) int {
	return slices.IndexFunc(keys, func(f config.Field) bool { return f.Name == name })
}

// Keys declares `format`, and the options of all formats. What only the chosen format can
// decide, such as whether an option is required, is left to choose.
func (c *catalogue) Keys() []config.Field {
	keys := []config.Field{{Name: "format", Shape: config.Enum(), Doc: c.doc}}
	if !c.hasPath && !c.isReading {
		keys[0].Default = c.defaultFor(config.Value{}, "").Name
	}
	able := c.able()
	for _, t := range able {
		keys[0].Shape.Values = append(keys[0].Shape.Values, t.Name)
		options, _ := c.options(t)
		keys = c.merge(keys, options, len(able))
	}
	if c.isReading {
		keys = append(keys, recordBytesOption)
	}
	for i := range keys {
		keys[i].Catalogue = c
	}
	return keys
}

// merge adds a format's options to keys. A new one goes before the first of the format's
// later options that is already there, so that each format's order is kept.
func (c *catalogue) merge(keys, options []config.Field, formats int) []config.Field {
	at := len(keys)
	for _, option := range slices.Backward(options) {
		if i := indexOf(keys, option.Name); i >= 0 {
			if !reflect.DeepEqual(keys[i].Shape, option.Shape) {
				keys[i].Shape = config.Raw
			}
			keys[i].Secret, at = keys[i].Secret || option.Secret, i
			continue
		}
		if owners := c.owners(option.Name); len(owners) < formats && option.Doc != "" {
			first, size := utf8.DecodeRuneInString(option.Doc)
			option.Doc = strings.Join(owners, ", ") + ": " + string(unicode.ToLower(first)) + option.Doc[size:]
		}
		option.Required = false
		keys = slices.Insert(keys, at, option)
	}
	return keys
}

// named returns the format that def and a path select. It may have no codec for the use.
func (c *catalogue) named(def config.Value, path string) plugins.FormatType {
	format := def.Get("format")
	if i := slices.IndexFunc(c.formats, func(t plugins.FormatType) bool { return t.Name == format.Text() }); format.IsGiven() && i >= 0 {
		return c.formats[i]
	}
	return c.defaultFor(def, path)
}

func (c *catalogue) defaultFor(def config.Value, path string) plugins.FormatType {
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
	for _, t := range slices.Backward(c.formats) {
		if slices.Contains(t.Extensions, extension) {
			return t
		}
	}
	able := c.able()
	for _, t := range slices.Backward(able) {
		if c.isReading && t.ImpliedBy != "" && def.Get(t.ImpliedBy).IsSet() {
			return t
		}
	}
	for _, t := range slices.Backward(able) {
		if c.isReading && t.ReadsByDefault || !c.isReading && t.WritesByDefault {
			return t
		}
	}
	return able[0]
}

// choose returns the format that def and a path select, and def as that format declares it.
// It reports the options of other formats. After a mistake in the choice itself, ok is false.
func (u use) choose(def config.Value, path string) (t plugins.FormatType, own config.Value, ok bool) {
	c, format := u.catalogueOf(def), def.Get("format")
	if format.IsSet() && !format.IsValid() {
		return t, def, false
	}
	t = c.named(def, path)
	options, isAble := c.options(t)
	if !isAble {
		format.Errorf("the extension of %s means format %s, which cannot be used here; set `format`", filepath.Base(path), t.Name)
		return t, def, false
	}
	for _, e := range def.Entries() {
		name := e.Key.Text()
		owners := c.owners(name)
		if def.Declared(name).Catalogue != nil && e.Value.IsValid() && len(owners) > 0 && indexOf(options, name) < 0 {
			e.Value.Errorf("`%s` is an option of %s, but `format` is %s", name, strings.Join(owners, " and "), t.Name)
		}
	}
	if u.isReading && indexOf(options, field.NilOption.Name) < 0 {
		field.RefuseNilValues(def.Get("fields"))
	}
	return t, def.Narrow(options), true
}

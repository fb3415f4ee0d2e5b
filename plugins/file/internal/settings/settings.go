// Package settings stores and compares the options that decide which tuples a file gives.
package settings

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

var metaFields = tuple.Schema{{Name: "path", Type: tuple.String}, {Name: "offset", Type: tuple.Int}}

// StartOption declares `start`.
var StartOption = config.Field{Name: "start", Shape: config.Enum("earliest", "latest"), Default: "earliest",
	Doc: "With latest, the first run passes over what the files already hold."}

// Settings is the values of the keys that decide which tuples a file's bytes give.
// Each position stores those that it was
// reached under, so that a later run can tell what a change does to the text before it.
type Settings struct {
	Keys []config.Field
	// Stored is the extension, a line feed, and the options as a JSON object.
	Stored    string
	extension string            // of `path`, if that picks the format
	options   map[string]string // in JSON, those that are set
	fields    map[string]string // in JSON, the definition of each

	Input      *format.Input
	Encoding   string
	Latest     bool
	positional bool // columns are taken in the order of the fields
}

// Read returns nil if the fields are not known. The extension of path gives the default format.
func Read(def config.Value, path string) *Settings {
	path = compression.Trim(path)
	input := format.NewInput(def, path, metaFields)
	if input == nil {
		return nil
	}
	s := &Settings{
		options: map[string]string{}, fields: map[string]string{}, Input: input,
		Keys:       slices.Concat([]config.Field{StartOption}, format.InputOptionsOf(def), format.EnvelopeOptions),
		Encoding:   def.Get("encoding").Text(),
		Latest:     def.Get("start").Text() == "latest",
		positional: def.Get("header").IsSet() && !def.Get("header").Bool(),
	}
	if !def.Get("format").IsSet() {
		s.extension = strings.ReplaceAll(filepath.Ext(path), "\n", "")
	}
	for _, option := range s.Keys {
		if value := def.Get(option.Name); value.IsSet() {
			s.options[option.Name] = string(value.JSON())
		}
	}
	for _, field := range def.Get("fields").Entries() {
		s.fields[field.Key.Text()] = string(field.Value.JSON())
	}
	s.Stored = encodeSettings(s.extension, s.options)
	return s
}

func encodeSettings(extension string, options map[string]string) string {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		members = append(members, fmt.Sprintf("%q:%s", name, options[name]))
	}
	return extension + "\n{" + strings.Join(members, ",") + "}"
}

// Decode returns the settings that have a stored form, checked against the Keys of the current ones.
func Decode(stored string, keys []config.Field) (*Settings, error) {
	extension, object, _ := strings.Cut(stored, "\n")
	// The variables were filled before the values were stored.
	doc := config.Parse("", []byte(strings.ReplaceAll(object, "${", "$${")), config.Options{})
	s := Read(doc.Root().As(config.Object(keys...)), extension)
	if s == nil || doc.HasErrors() {
		return nil, fmt.Errorf("it was read with options that this tridentctl does not accept: %s", object)
	}
	return s, nil
}

// WithEncoding returns the stored form of these settings with another encoding.
func (s *Settings) WithEncoding(name string) string {
	options := maps.Clone(s.options)
	options["encoding"] = fmt.Sprintf("%q", name)
	return encodeSettings(s.extension, options)
}

// ChangedSince returns the names of the options that differ, `path` for its extension.
func (s *Settings) ChangedSince(old *Settings) (names []string) {
	for _, option := range s.Keys {
		if s.options[option.Name] != old.options[option.Name] {
			names = append(names, option.Name)
		}
	}
	if s.extension != old.extension && s.options["format"] == old.options["format"] {
		names = append(names, "path")
	}
	return names
}

// OnlyAddsFieldsTo reports whether the earlier fields are all read as they were.
func (s *Settings) OnlyAddsFieldsTo(old *Settings) bool {
	for name, definition := range old.fields {
		if s.fields[name] != definition {
			return false
		}
	}
	return len(old.fields) > 0 && !s.positional && slices.Equal(s.ChangedSince(old), []string{"fields"})
}

// DescribeChange says, for a message, what the changed options were.
func (s *Settings) DescribeChange(old *Settings) string {
	var parts []string
	for _, name := range s.ChangedSince(old) {
		switch was, set := old.options[name]; {
		case name == "path":
			parts = append(parts, fmt.Sprintf("the extension of `path`, which picks the format, was %q", old.extension))
		case set:
			parts = append(parts, fmt.Sprintf("`%s` was %s", name, was))
		default:
			parts = append(parts, fmt.Sprintf("`%s` was not set", name))
		}
	}
	return strings.Join(parts, ", and ")
}

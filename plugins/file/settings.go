package file

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
)

var startOption = config.Field{Name: "start", Shape: config.Enum("earliest", "latest"), Default: "earliest",
	Doc: "With latest, the first run passes over what the files already hold."}

// settingOptions are the keys that decide which tuples a file's bytes give.
func settingOptions() []config.Field {
	return append([]config.Field{startOption}, format.InputOptions...)
}

// settings is the values of settingOptions. Each position stores those that it was
// reached under, so that a later run can tell what a change does to the text before it.
type settings struct {
	// stored is the extension, a line feed, and the options as a JSON object.
	stored    string
	extension string            // of `path`, if that picks the format
	options   map[string]string // in JSON, those that are set
	fields    map[string]string // in JSON, the definition of each

	input      *format.Input
	encoding   string
	latest     bool
	positional bool // columns are taken in the order of the fields
}

// readSettings returns nil if the fields are not known. The extension of path gives the default format.
func readSettings(def config.Value, path string) *settings {
	path = withoutCompression(path)
	input := format.NewInput(def, path, metaFields)
	if input == nil {
		return nil
	}
	s := &settings{
		options: map[string]string{}, fields: map[string]string{}, input: input,
		encoding:   def.Get("encoding").Text(),
		latest:     def.Get("start").Text() == "latest",
		positional: def.Get("header").IsSet() && !def.Get("header").Bool(),
	}
	if !def.Get("format").IsSet() {
		s.extension = strings.ReplaceAll(filepath.Ext(path), "\n", "")
	}
	for _, option := range settingOptions() {
		if value := def.Get(option.Name); value.IsSet() {
			s.options[option.Name] = string(value.JSON())
		}
	}
	for _, field := range def.Get("fields").Entries() {
		s.fields[field.Key.Text()] = string(field.Value.JSON())
	}
	s.stored = encodeSettings(s.extension, s.options)
	return s
}

func encodeSettings(extension string, options map[string]string) string {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		members = append(members, fmt.Sprintf("%q:%s", name, options[name]))
	}
	return extension + "\n{" + strings.Join(members, ",") + "}"
}

func decodeSettings(stored string) (*settings, error) {
	extension, object, _ := strings.Cut(stored, "\n")
	// The variables were filled before the values were stored.
	doc := config.Parse("", []byte(strings.ReplaceAll(object, "${", "$${")), config.Options{})
	s := readSettings(doc.Root().As(config.Object(settingOptions()...)), extension)
	if s == nil || doc.HasErrors() {
		return nil, fmt.Errorf("it was read with options that this tridentctl does not accept: %s", object)
	}
	return s, nil
}

// withEncoding returns the stored form of these settings with another encoding.
func (s *settings) withEncoding(name string) string {
	options := maps.Clone(s.options)
	options["encoding"] = fmt.Sprintf("%q", name)
	return encodeSettings(s.extension, options)
}

// changedSince returns the names of the options that differ, `path` for its extension.
func (s *settings) changedSince(old *settings) (names []string) {
	for _, option := range settingOptions() {
		if s.options[option.Name] != old.options[option.Name] {
			names = append(names, option.Name)
		}
	}
	if s.extension != old.extension && s.options["format"] == old.options["format"] {
		names = append(names, "path")
	}
	return names
}

// onlyAddsFieldsTo reports whether the earlier fields are all read as they were.
func (s *settings) onlyAddsFieldsTo(old *settings) bool {
	for name, definition := range old.fields {
		if s.fields[name] != definition {
			return false
		}
	}
	return len(old.fields) > 0 && !s.positional && slices.Equal(s.changedSince(old), []string{"fields"})
}

// describeChange says, for a message, what the changed options were.
func (s *settings) describeChange(old *settings) string {
	var parts []string
	for _, name := range s.changedSince(old) {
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

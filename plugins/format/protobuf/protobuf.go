// Package protobuf is the format of Protocol Buffers messages, whose schema is in a .proto
// file or in a registry. See https://protobuf.dev/programming-guides/encoding/.
package protobuf

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/schemaregistry"
)

var schemaOptions = []config.Field{
	{Name: "schema", Shape: config.Path, Doc: "The .proto file that defines the messages."},
	{Name: "message", Shape: config.String, Doc: "The name of their type, if the file has several."},
	schemaregistry.Option,
}

// Type is the format `protobuf`.
var Type = plugins.FormatType{
	Name:         "protobuf",
	Doc:          "Protocol Buffers messages, with a schema in a .proto file or a registry.",
	ReadMessage:  plugins.Codec[plugins.MessageDecoder]{Options: append([]config.Field{field.Option}, schemaOptions...), Configure: configureDecoder},
	WriteMessage: plugins.Codec[plugins.MessageEncoder]{Options: schemaOptions, Configure: configureEncoder},
}

// settings is what a definition says of its schema.
type settings struct {
	registry *schemaregistry.Client // or nil
	name     string                 // of `message`

	// These are set if there is a `schema` without mistakes.
	message protoreflect.MessageDescriptor
	sources *localSources
}

func readSettings(def config.Value) settings {
	schema, name := def.Get("schema"), def.Get("message")
	s := settings{registry: schemaregistry.Read(def), name: strings.TrimPrefix(name.Text(), ".")}
	if s.registry == nil && !schema.IsSet() {
		def.Get("format").Errorf("format protobuf needs `schema`, a .proto file, or `registry`, the URL of the schema registry")
	}
	if !schema.IsGiven() {
		return s
	}
	file, sources, err := compileFile(schema.Path())
	if err != nil {
		schema.Errorf("%v", err)
		return s
	}
	var names []string
	var found []protoreflect.MessageDescriptor
	for _, m := range messagesIn(file.Messages()) {
		names = append(names, string(m.FullName()))
		if string(m.FullName()) == s.name {
			found = []protoreflect.MessageDescriptor{m}
			break
		}
		if hasName(m, s.name) || s.name == "" && m.Parent() == file {
			found = append(found, m)
		}
	}
	switch {
	case len(found) == 1:
		s.message, s.sources = found[0], sources
	case len(names) == 0:
		schema.Errorf("%s defines no message", schema.Text())
	case name.IsSet():
		name.Errorf("`message` must name one of %s%s", strings.Join(names, ", "), config.Suggest(s.name, names))
	default:
		schema.Errorf("%s defines several messages, so set `message` to one of %s", schema.Text(), strings.Join(names, ", "))
	}
	return s
}

// hasName lets a name leave out the package and the messages around the type.
func hasName(m protoreflect.MessageDescriptor, name string) bool {
	return strings.HasSuffix("."+string(m.FullName()), "."+name)
}

// messagesIn returns some types and those that are declared inside them.
func messagesIn(types protoreflect.MessageDescriptors) (all []protoreflect.MessageDescriptor) {
	for i := range types.Len() {
		if m := types.Get(i); !m.IsMapEntry() {
			all = append(append(all, m), messagesIn(m.Messages())...)
		}
	}
	return all
}

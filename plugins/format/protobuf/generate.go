package protobuf

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/tuple"
)

// generatedTypes lacks the types that are written as a string.
var generatedTypes = map[tuple.Type]string{
	tuple.Int: "int64", tuple.Float: "double", tuple.Bool: "bool", tuple.Bytes: "bytes", tuple.Time: timestampType,
}

// generate returns the schema of a sink that is given none. Its fields are numbered in order.
func generate(fields tuple.Schema) (*schemaregistry.Schema, protoreflect.MessageDescriptor, error) {
	var imports, members string
	for i, f := range fields {
		if !protoreflect.Name(f.Name).IsValid() {
			return nil, nil, fmt.Errorf("a Protobuf name has only ASCII letters, digits and _, and starts with no digit, so rename the field %q with map", f.Name)
		}
		label, t := "optional", f.Type
		if t.IsList() && !t.Elem().IsList() && t != tuple.List {
			label, t = "repeated", t.Elem()
		}
		name, isKnown := generatedTypes[t]
		if !isKnown {
			name = "string"
		}
		members += fmt.Sprintf("  %s %s %s = %d;\n", label, name, f.Name, i+1)
	}
	if strings.Contains(members, timestampType) {
		imports = "import \"google/protobuf/timestamp.proto\";\n"
	}
	schema := &schemaregistry.Schema{
		Type: schemaregistry.Protobuf, Text: "syntax = \"proto3\";\npackage tridentctl;\n" + imports + "message Row {\n" + members + "}\n",
	}
	file, err := compileRegistered(*schema)
	if err != nil {
		return nil, nil, err
	}
	return schema, file.Messages().Get(0), nil
}

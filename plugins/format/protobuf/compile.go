package protobuf

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"tridentctl/plugins/format/schemaregistry"
)

// builtInFiles are imports that a registry's schemas use without a reference, beside google/protobuf/.
var builtInFiles = map[string]string{
	"confluent/meta.proto": `package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; repeated Rule rules = 4; }
		message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
	"confluent/type/decimal.proto": `package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"google/type/date.proto":       `package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto":  `package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
	"google/type/decimal.proto":    `package google.type; message Decimal { string value = 1; }`,
	"google/type/latlng.proto":     `package google.type; message LatLng { double latitude = 1; double longitude = 2; }`,
	"google/type/money.proto":      `package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }`,
}

func compile(name string, find protocompile.ResolverFunc) (protoreflect.FileDescriptor, error) {
	withBuiltIns := func(name string) (protocompile.SearchResult, error) {
		found, err := find(name)
		if text := builtInFiles[name]; err != nil && text != "" {
			return protocompile.SearchResult{Source: strings.NewReader(`syntax = "proto3";` + text)}, nil
		}
		return found, err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(withBuiltIns))}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// localSources finds a schema's file and its imports, and keeps their texts for registering.
type localSources struct {
	folder string

	mu    sync.Mutex
	texts map[string]string // by the name that they are imported by
}

func compileFile(path string) (protoreflect.FileDescriptor, *localSources, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, nil, err
	}
	sources := &localSources{folder: filepath.Dir(path), texts: map[string]string{}}
	file, err := compile(filepath.Base(path), sources.find)
	return file, sources, err
}

// find looks in the schema's folder and then in each above it, since imports start at a project's root.
func (s *localSources) find(name string) (protocompile.SearchResult, error) {
	for folder := s.folder; filepath.IsLocal(name); folder = filepath.Dir(folder) {
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.texts[name] = string(text)
			return protocompile.SearchResult{Source: strings.NewReader(string(text))}, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return protocompile.SearchResult{}, err
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	return protocompile.SearchResult{}, fmt.Errorf("there is no %s in the schema's folder or one above it", name)
}

// schemaOf returns a file as a registry takes it.
func (s *localSources) schemaOf(file protoreflect.FileDescriptor) *schemaregistry.Schema {
	schema := &schemaregistry.Schema{Type: schemaregistry.Protobuf, Text: s.texts[file.Path()]}
	schema.Imports = s.addImports(schema, file)
	return schema
}

func (s *localSources) addImports(to *schemaregistry.Schema, file protoreflect.FileDescriptor) (names []string) {
	for i := range file.Imports().Len() {
		imported := file.Imports().Get(i)
		name := imported.Path()
		if s.texts[name] == "" { // it is built in
			continue
		}
		if !slices.ContainsFunc(to.References, func(r schemaregistry.Reference) bool { return r.Name == name }) {
			imports := s.addImports(to, imported)
			to.References = append(to.References, schemaregistry.Reference{Name: name, Text: s.texts[name], Imports: imports})
		}
		names = append(names, name)
	}
	return names
}

func compileRegistered(schema schemaregistry.Schema) (protoreflect.FileDescriptor, error) {
	const ownName = "(schema)"
	texts := map[string]string{ownName: schema.Text}
	for _, r := range schema.References {
		texts[r.Name] = r.Text
	}
	return compile(ownName, func(name string) (protocompile.SearchResult, error) {
		text, isKnown := texts[name]
		if !isKnown {
			return protocompile.SearchResult{}, fmt.Errorf("it imports %s, and has no reference of that name", name)
		}
		file, err := parseRegistered(name, text)
		return protocompile.SearchResult{Proto: file}, err
	})
}

// parseRegistered takes a .proto text, or a descriptor in base64 as Confluent's Python client registers it.
func parseRegistered(name, text string) (*descriptorpb.FileDescriptorProto, error) {
	if raw, err := base64.StdEncoding.DecodeString(text); err == nil {
		file := &descriptorpb.FileDescriptorProto{}
		err = proto.Unmarshal(raw, file)
		file.Name = &name
		return file, err
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	// A registry may spell a map as a message with the option map_entry, which validation refuses.
	parsed, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return nil, err
	}
	return parsed.FileDescriptorProto(), nil
}

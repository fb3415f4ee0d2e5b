// Package reference describes the topology language from the loader's own
// declarations: as a JSON Schema, as a manual page, and as text for a terminal.
package reference

import (
	"encoding/json"
	"io"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// schema is the part of JSON Schema draft 7, which editors know best, that is used here.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int64             `json:"minimum,omitempty"`
	Maximum     *int64             `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterned   map[string]*schema `json:"patternProperties,omitempty"`
	Others      *others            `json:"additionalProperties,omitempty"`
	MinKeys     int                `json:"minProperties,omitempty"`
	MaxKeys     int                `json:"maxProperties,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// others is the schema of undeclared keys. Without one they are refused.
type others struct{ *schema }

func (o others) MarshalJSON() ([]byte, error) {
	if o.schema == nil {
		return []byte("false"), nil
	}
	return json.Marshal(o.schema)
}

// WriteSchema writes the JSON Schema of a topology file.
func WriteSchema(w io.Writer, language topology.Language) error {
	root := objectSchema(language.File)
	root.Dialect, root.Title, root.Type = "http://json-schema.org/draft-07/schema#", "tridentctl topology", []string{"object"}
	root.Patterned = map[string]*schema{"^x-": {Description: "Ignored; a place for anchors."}}
	root.Definitions = map[string]*schema{"stream": objectSchema(language.Stream), "operation": operationSchema(language)}
	root.Definitions["stream"].Properties["operations"] = described(language.Stream, "operations", &schema{
		Type: []string{"array", "null"}, Items: definition("operation"),
	})
	for _, section := range []topology.Section{topology.SpoutSection, topology.StateSection, topology.SinkSection} {
		root.Definitions[string(section)] = pluginSchema(language, section)
	}
	for _, name := range []string{"spout", "state", "sink", "stream"} {
		root.Properties[name+"s"].Others = &others{definition(name)}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(root)
}

func definition(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

func described(fields []config.Field, name string, s *schema) *schema {
	s.Description = fields[slices.IndexFunc(fields, func(f config.Field) bool { return f.Name == name })].Doc
	return s
}

// pluginSchema lets `type` pick the other keys. With anyOf instead, an editor would
// report a misspelt key against every plugin.
func pluginSchema(language topology.Language, section topology.Section) *schema {
	choice := &schema{Description: "Picks the plugin.", AnyOf: []*schema{variableSchema()}}
	s := &schema{Type: []string{"object"}, Required: []string{"type"}, Properties: map[string]*schema{"type": choice}}
	for _, term := range language.In(section) {
		name := []string{term.Name}
		choice.AnyOf = append(choice.AnyOf, &schema{Enum: name, Description: term.Doc})
		picked := &schema{Required: []string{"type"}, Type: []string{"object"}, Properties: map[string]*schema{"type": {Enum: name}}}
		if term.Default {
			s.Type, s.Required, picked.Required = []string{"object", "null"}, nil, nil
		}
		keys := objectSchema(slices.Concat(term.Shape.Fields, language.Shared[section]))
		keys.Properties["type"] = &schema{}
		s.AllOf = append(s.AllOf, &schema{If: picked, Then: keys})
	}
	return s
}

func operationSchema(language topology.Language) *schema {
	bare := &schema{Type: []string{"string"}}
	keyed := &schema{Type: []string{"object"}, MinKeys: 1, MaxKeys: 1, Properties: map[string]*schema{}, Others: &others{}}
	for _, term := range language.In(topology.OperationSection) {
		value := shapeSchema(term.Shape)
		if term.Bare {
			bare.Enum, value = append(bare.Enum, term.Name), &schema{Type: []string{"null"}}
		}
		if term.Name == string(topology.FunctionSection) {
			value = pluginSchema(language, topology.FunctionSection)
		}
		value.Description = term.Doc
		keyed.Properties[term.Name] = value
	}
	return &schema{AnyOf: []*schema{keyed, bare}}
}

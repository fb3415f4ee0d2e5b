package reference

import (
	"math"

	"tridentctl/plugins/config"
)

// The loader reads a scalar by its declared type, whatever YAML takes it for, so each
// type also has a spelling as a string. Any of them may hold a variable.
const (
	variablePattern = `\$\{`
	intPattern      = `^\s*[-+]?[0-9_]+\s*$|` + variablePattern
	floatPattern    = `^\s*[-+]?[0-9_.]+([eE][-+]?[0-9]+)?\s*$|` + variablePattern
	boolPattern     = `^(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$|` + variablePattern
	durationPattern = ` *(0|([0-9.]+ *(ns|us|µs|ms|s|m|h|d) *)+)$|` + variablePattern
	sizePattern     = `^[0-9_.]+ *([KkMmGgTt][Ii]?)?[Bb]?$|` + variablePattern
)

func variableSchema() *schema { return &schema{Type: []string{"string"}, Pattern: variablePattern} }

func shapeSchema(shape config.Shape) *schema {
	switch shape.Kind {
	case config.RawKind:
		return &schema{}
	case config.IntKind:
		s := &schema{Type: []string{"integer", "string"}, Pattern: intPattern}
		if shape.Range != nil {
			s.Minimum = &shape.Range.Min
			if shape.Range.Max <= math.MaxInt32 {
				s.Maximum = &shape.Range.Max
			}
		}
		return s
	case config.FloatKind:
		return &schema{Type: []string{"number", "string"}, Pattern: floatPattern}
	case config.BoolKind:
		return &schema{Type: []string{"boolean", "string"}, Pattern: boolPattern}
	case config.DurationKind:
		s := &schema{Type: []string{"string", "integer"}, Pattern: "^" + durationPattern, Minimum: new(int64), Maximum: new(int64)}
		if shape.Signed {
			s.Pattern = "^-?" + durationPattern
		}
		return s
	case config.SizeKind:
		return &schema{Type: []string{"string", "number"}, Pattern: sizePattern}
	case config.EnumKind:
		return &schema{AnyOf: []*schema{{Enum: shape.Values}, variableSchema()}}
	case config.ListKind:
		return listSchema(*shape.Elem)
	case config.MapKind:
		return &schema{Type: []string{"object", "null"}, Others: &others{shapeSchema(*shape.Elem)}}
	case config.ObjectKind:
		return objectSchema(shape.Fields)
	case config.OneOfKind:
		s := &schema{}
		for _, choice := range shape.Choices {
			s.AnyOf = append(s.AnyOf, shapeSchema(choice))
		}
		return s
	default:
		return &schema{Type: []string{"string", "number", "boolean", "null"}}
	}
}

func listSchema(elem config.Shape) *schema {
	list := &schema{Type: []string{"array", "null"}, Items: shapeSchema(elem)}
	switch elem.Kind {
	case config.ListKind, config.MapKind, config.ObjectKind:
		return list
	}
	lone := &schema{Type: []string{"string", "number", "boolean"}, AllOf: []*schema{shapeSchema(elem)}}
	return &schema{AnyOf: []*schema{list, lone}}
}

func objectSchema(fields []config.Field) *schema {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: &others{}}
	for _, f := range fields {
		property := shapeSchema(f.Shape)
		property.Description = f.Doc
		if f.Default != "" {
			property.Description += " Default: " + f.Default + "."
		}
		s.Properties[f.Name] = property
		if f.Required {
			s.Type, s.Required = []string{"object"}, append(s.Required, f.Name)
		}
	}
	return s
}

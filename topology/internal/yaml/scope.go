package yaml

import (
	"math"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
)

// UnknownType marks a field whose definition was a mistake. Uses of the field are not reported.
const UnknownType = tuple.Type(math.MaxUint16)

// Scope is the fields that names and expressions may refer to.
type Scope struct {
	File   *File
	Owner  string // what has the fields, for hints
	Schema tuple.Schema
	Open   bool // a mistake hid the fields, so any name may be one
	// Updating is set if the tuples can be withdrawn, so that expressions must be repeatable.
	Updating bool
}

// ScopeOf returns a scope of the given fields.
func (f *File) ScopeOf(schema tuple.Schema, owner string) Scope {
	return Scope{File: f, Owner: owner, Schema: slices.Clip(schema)}
}

// IsUnknown reports whether a field has UnknownType.
func IsUnknown(f tuple.Field) bool { return f.Type == UnknownType }

// IsComplete reports whether every field and type is known.
func (s Scope) IsComplete() bool { return !s.Open && !slices.ContainsFunc(s.Schema, IsUnknown) }

// Hint lists the fields, for a diagnostic.
func (s Scope) Hint() string {
	if len(s.Schema) == 0 {
		return s.Owner + " has no fields"
	}
	return s.Owner + " has: " + config.Listing(s.Schema.Names())
}

// Field returns the position of the field that v names, or -1.
func (s Scope) Field(v config.Value) int { return s.FieldNamed(v, v.Text()) }

// FieldNamed is Field for a name that is only a part of v.
func (s Scope) FieldNamed(v config.Value, name string) int {
	i := s.Schema.Index(name)
	if i >= 0 {
		return i
	}
	s.File.Partial = true
	if !s.Open && !s.File.Doc.Saturated() {
		hint := s.Hint()
		if strings.Contains(name, ",") {
			hint = "a list needs brackets: [" + v.Text() + "]"
		}
		diag.Errorf(v, "unknown-field", hint, "unknown field %.60q%s", name, config.Suggest(name, s.Schema.Names()))
	}
	return -1
}

// Fields returns the positions of the fields in a list, and whether all were found.
func (s Scope) Fields(list config.Value) (positions []int, ok bool) {
	items := list.Items()
	if list.IsSet() && !list.IsList() {
		items = []config.Value{list}
	}
	if list.IsSet() && len(items) == 0 {
		diag.Errorf(list, "required", s.Hint(), "the list needs at least one field")
	}
	seen := map[string]bool{}
	for _, item := range items {
		if seen[item.Text()] {
			diag.Errorf(item, "duplicate-field", "", "field %q is listed twice", item.Text())
		} else if i := s.Field(item); i >= 0 {
			positions = append(positions, i)
		}
		seen[item.Text()] = true
	}
	ok = len(items) > 0 && len(positions) == len(items)
	s.File.Partial = s.File.Partial || !ok
	return positions, ok
}

// Set adds or replaces a field, and returns its position.
func (s *Scope) Set(name config.Value, t tuple.Type) int {
	if name.Text() == "" {
		name.Errorf("a field needs a name")
	}
	return s.Put(name, tuple.Field{Name: name.Text(), Type: t})
}

// Put is Set for a field whose name is not written at the given place.
func (s *Scope) Put(at config.Value, f tuple.Field) int {
	i := s.Schema.Index(f.Name)
	if i < 0 {
		return s.Add(at, f)
	}
	if s.Schema[i] != f {
		s.Schema = slices.Clone(s.Schema)
		s.Schema[i] = f
	}
	return i
}

// Add appends a field. Successive schemas share an array unless another branch of the
// graph took the next place, or a long chain over wide tuples would copy them each time.
func (s *Scope) Add(at config.Value, f tuple.Field) int {
	n := len(s.Schema)
	if n >= maxFields {
		if !s.Open {
			reportTooWide(at)
		}
		s.Open = true
		return n - 1
	}
	if n < cap(s.Schema) && s.Schema[:n+1][n] != (tuple.Field{}) {
		s.Schema = slices.Clip(s.Schema)
	}
	s.Schema = append(s.Schema, f)
	return n
}

// WithinFieldLimit refuses a schema that has too many fields.
func WithinFieldLimit(at config.Value, schema tuple.Schema) bool {
	if len(schema) > maxFields {
		reportTooWide(at)
	}
	return len(schema) <= maxFields
}

func reportTooWide(at config.Value) {
	diag.Errorf(at, "limit", "", "there are more fields than the limit of 4,096")
}

// OtherFields returns the positions that are not in key.
func OtherFields(schema tuple.Schema, key []int) []int {
	inKey := make([]bool, len(schema))
	for _, i := range key {
		inKey[i] = true
	}
	var others []int
	for i := range schema {
		if !inKey[i] {
			others = append(others, i)
		}
	}
	return others
}

// Describe writes fields for a diagnostic, as in {id: int}.
func Describe(schema tuple.Schema) string {
	fields := make([]string, len(schema))
	for i, f := range schema {
		fields[i] = f.Name
		if !IsUnknown(f) {
			fields[i] += ": " + f.Type.String()
		}
	}
	return "{" + config.Listing(fields) + "}"
}

// Article writes a type for a diagnostic, as in "an int".
func Article(t tuple.Type) string {
	switch t {
	case tuple.Nil, tuple.JSON:
		return t.String()
	case tuple.Int:
		return "an int"
	default:
		return "a " + t.String()
	}
}

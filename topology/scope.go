package topology

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

// unknownType marks a field whose definition was a mistake. Using it is no further one.
const unknownType = tuple.Type(math.MaxUint16)

// scope is the fields that names and expressions may refer to.
type scope struct {
	spec   *spec
	owner  string // what has the fields, for hints
	schema tuple.Schema
	open   bool // a mistake hid the fields, so any name may be one
}

func (s *spec) scopeOf(schema tuple.Schema, owner string) scope {
	return scope{spec: s, owner: owner, schema: slices.Clip(schema)}
}

func isUnknown(f tuple.Field) bool { return f.Type == unknownType }

func (s scope) isComplete() bool { return !s.open && !slices.ContainsFunc(s.schema, isUnknown) }

func (s scope) hint() string {
	if len(s.schema) == 0 {
		return s.owner + " has no fields"
	}
	return s.owner + " has: " + config.Listing(s.schema.Names())
}

// field returns the position of the field that v names, or -1.
func (s scope) field(v config.Value) int {
	i := s.schema.Index(v.Text())
	if i >= 0 {
		return i
	}
	s.spec.partial = true
	if !s.open && !s.spec.doc.Saturated() {
		hint := s.hint()
		if strings.Contains(v.Text(), ",") {
			hint = "a list needs brackets: [" + v.Text() + "]"
		}
		report(v, "unknown-field", hint, "unknown field %.60q%s", v.Text(), config.Suggest(v.Text(), s.schema.Names()))
	}
	return -1
}

// fields returns the positions of the fields in a list, and whether all were found.
func (s scope) fields(list config.Value) (positions []int, ok bool) {
	items := list.Items()
	if list.IsSet() && !list.IsList() {
		items = []config.Value{list}
	}
	if list.IsSet() && len(items) == 0 {
		report(list, "required", s.hint(), "the list needs at least one field")
	}
	seen := map[string]bool{}
	for _, item := range items {
		if seen[item.Text()] {
			report(item, "duplicate-field", "", "field %q is listed twice", item.Text())
		} else if i := s.field(item); i >= 0 {
			positions = append(positions, i)
		}
		seen[item.Text()] = true
	}
	ok = len(items) > 0 && len(positions) == len(items)
	s.spec.partial = s.spec.partial || !ok
	return positions, ok
}

// checkable returns the schema with nil, which fits anywhere, for each unknown type.
func (s scope) checkable() tuple.Schema {
	if !s.spec.partial || !slices.ContainsFunc(s.schema, isUnknown) {
		return slices.Clip(s.schema)
	}
	schema := slices.Clone(s.schema)
	for i := range schema {
		if isUnknown(schema[i]) {
			schema[i].Type = tuple.Nil
		}
	}
	return schema
}

// compile returns nil if the expression is a mistake or depends on one.
func (s scope) compile(v config.Value) *expr.Program {
	if v.IsValid() && v.IsSet() && !s.spec.doc.Saturated() && s.spec.hasRoomForPrograms() {
		program, errs := expr.Compile(v.Text(), s.checkable())
		s.reportExpression(v, errs)
		if len(errs) == 0 && s.isSound(program) {
			s.spec.keep(v, program)
			return program
		}
	}
	s.spec.partial = true
	return nil
}

func (s scope) isSound(p *expr.Program) bool {
	return !slices.ContainsFunc(p.Reads(), func(i int) bool { return isUnknown(s.schema[i]) })
}

// isOnlyWords reports whether text reads more like a short phrase than like an expression.
func isOnlyWords(text string) bool {
	isOther := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_ ./@-", r) }
	return utf8.RuneCountInString(text) <= 60 && !strings.ContainsFunc(text, isOther)
}

func (s scope) reportExpression(v config.Value, errs []*expr.Error) {
	for _, e := range errs {
		d := config.Diagnostic{Rule: "expression", Message: e.Message, Hint: e.Hint}
		if strings.HasPrefix(e.Message, "unknown field") {
			if s.open {
				continue
			}
			d.Rule = "unknown-field"
		}
		if v.IsQuoted() && isOnlyWords(v.Text()) {
			d.Hint = strings.TrimSuffix(`YAML takes off one pair of quotes, so a string constant needs two: '"`+v.Text()+`"'; `+d.Hint, "; ")
		}
		if !s.spec.doc.Saturated() {
			d.Position = v.PosWithin(e.Offset, e.Length)
		}
		v.Report(d)
	}
}

// condition compiles an expression that must be true or false. It is nil if v is unset.
func (s scope) condition(v config.Value) *expr.Program {
	if !v.IsSet() {
		return nil
	}
	program := s.compile(v)
	if program == nil {
		return nil
	}
	converted, err := program.Convert(tuple.Bool)
	if err != nil {
		report(v, "type", "compare it with something, as in x > 0 or x != nil", "a condition must be a bool, but this is %s", article(program.Type()))
		return nil
	}
	return converted
}

// set adds or replaces a field, and returns its position.
func (s *scope) set(name config.Value, t tuple.Type) int {
	if name.Text() == "" {
		name.Errorf("a field needs a name")
	}
	return s.put(name, tuple.Field{Name: name.Text(), Type: t})
}

func (s *scope) put(at config.Value, f tuple.Field) int {
	i := s.schema.Index(f.Name)
	if i < 0 {
		return s.add(at, f)
	}
	if s.schema[i] != f {
		s.schema = slices.Clone(s.schema)
		s.schema[i] = f
	}
	return i
}

// add appends a field. Successive schemas share an array unless another branch of the
// graph took the next place, or a long chain over wide tuples would copy them each time.
func (s *scope) add(at config.Value, f tuple.Field) int {
	n := len(s.schema)
	if n >= maxFields {
		if !s.open {
			reportTooWide(at)
		}
		s.open = true
		return n - 1
	}
	if n < cap(s.schema) && s.schema[:n+1][n] != (tuple.Field{}) {
		s.schema = slices.Clip(s.schema)
	}
	s.schema = append(s.schema, f)
	return n
}

func withinFieldLimit(at config.Value, schema tuple.Schema) bool {
	if len(schema) > maxFields {
		reportTooWide(at)
	}
	return len(schema) <= maxFields
}

func reportTooWide(at config.Value) {
	report(at, "limit", "", "there are more fields than the limit of 4,096")
}

func typeOf(p *expr.Program) tuple.Type {
	if p == nil {
		return unknownType
	}
	return p.Type()
}

// otherFields returns the positions that are not in key.
func otherFields(schema tuple.Schema, key []int) []int {
	inKey := make([]bool, len(schema))
	markFields(inKey, key)
	var others []int
	for i := range schema {
		if !inKey[i] {
			others = append(others, i)
		}
	}
	return others
}

func describe(schema tuple.Schema) string {
	fields := make([]string, len(schema))
	for i, f := range schema {
		fields[i] = f.Name
		if !isUnknown(f) {
			fields[i] += ": " + f.Type.String()
		}
	}
	return "{" + config.Listing(fields) + "}"
}

func article(t tuple.Type) string {
	switch t {
	case tuple.Nil, tuple.JSON:
		return t.String()
	case tuple.Int:
		return "an int"
	default:
		return "a " + t.String()
	}
}

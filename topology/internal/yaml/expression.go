package yaml

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/diag"
)

// Compile returns nil if the expression is a mistake or depends on one.
func (s Scope) Compile(v config.Value) *expr.Program {
	if v.IsValid() && v.IsSet() && !s.File.Doc.Saturated() && s.File.hasRoomForPrograms() {
		program, errs := expr.Compile(v.Text(), s.checkable())
		s.reportExpression(v, errs)
		if len(errs) == 0 && s.isSound(program) {
			s.accept(v, program)
			return program
		}
	}
	s.File.Partial = true
	return nil
}

// accept makes the checks that every sound expression gets.
func (s Scope) accept(v config.Value, programs ...*expr.Program) {
	s.File.keep(v, programs...)
	if s.Updating && slices.ContainsFunc(programs, (*expr.Program).ReadsClock) {
		diag.Errorf(v, "updating", "use a time field of the row; to drop old rows, give a ttl to the state whose changes are read",
			"now() cannot be used on an updating stream: it would give another value when the row is withdrawn")
	}
}

// Condition compiles an expression that must be true or false. It is nil if v is unset.
func (s Scope) Condition(v config.Value) *expr.Program {
	if !v.IsSet() {
		return nil
	}
	program := s.Compile(v)
	if program == nil {
		return nil
	}
	converted, err := program.Convert(tuple.Bool)
	if err != nil {
		diag.Errorf(v, "type", "compare it with something, as in x > 0 or x != nil", "a condition must be a bool, but this is %s", Article(program.Type()))
		return nil
	}
	return converted
}

// List compiles an expression that must give a list.
func (s Scope) List(v config.Value) *expr.Program {
	program := s.Compile(v)
	if program == nil || program.Type().IsList() {
		return program
	}
	converted, err := program.Convert(tuple.List)
	if err != nil {
		diag.Errorf(v, "type", `words(s) and split(s, ",") make a list of a string`, "explode needs a list, but this is %s", Article(program.Type()))
		s.File.Partial = true
		return nil
	}
	return converted
}

// Call compiles a call of an aggregate, and reports whether it is sound.
func (s Scope) Call(v config.Value, aggregates map[string]plugins.AggregateType) (plugins.AggregateType, []*expr.Program, bool) {
	if !v.IsValid() || s.File.Doc.Saturated() || !s.File.hasRoomForPrograms() {
		return plugins.AggregateType{}, nil, false
	}
	parsed, errs := expr.CompileCall(v.Text(), s.checkable())
	s.reportExpression(v, errs)
	t, found := aggregates[parsed.Name]
	if !found && parsed.Name != "" {
		names := slices.Sorted(maps.Keys(aggregates))
		v.Report(config.Diagnostic{
			Rule: "unknown-name", Position: v.PosWithin(parsed.NameOffset, len(parsed.Name)), Hint: "choose from: " + config.Listing(names),
			Message: fmt.Sprintf("unknown aggregate %.60q%s", parsed.Name, config.Suggest(parsed.Name, names)),
		})
	}
	if !found || len(errs) > 0 || slices.ContainsFunc(parsed.Arguments, func(p *expr.Program) bool { return !s.isSound(p) }) {
		return t, nil, false
	}
	s.accept(v, parsed.Arguments...)
	return t, parsed.Arguments, true
}

// TypeOf returns UnknownType for an expression that did not compile.
func TypeOf(p *expr.Program) tuple.Type {
	if p == nil {
		return UnknownType
	}
	return p.Type()
}

// checkable returns the schema with nil, which fits anywhere, for each unknown type.
func (s Scope) checkable() tuple.Schema {
	if !s.File.Partial || !slices.ContainsFunc(s.Schema, IsUnknown) {
		return slices.Clip(s.Schema)
	}
	schema := slices.Clone(s.Schema)
	for i := range schema {
		if IsUnknown(schema[i]) {
			schema[i].Type = tuple.Nil
		}
	}
	return schema
}

// isSound reports whether an expression reads only fields of known types.
func (s Scope) isSound(p *expr.Program) bool {
	return !slices.ContainsFunc(p.Reads(), func(i int) bool { return IsUnknown(s.Schema[i]) })
}

// isOnlyWords reports whether text reads more like a short phrase than like an expression.
func isOnlyWords(text string) bool {
	isOther := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_ ./@-", r)
	}
	return utf8.RuneCountInString(text) <= 60 && !strings.ContainsFunc(text, isOther)
}

func (s Scope) reportExpression(v config.Value, errs []*expr.Error) {
	for _, e := range errs {
		d := config.Diagnostic{Rule: "expression", Message: e.Message, Hint: e.Hint}
		if strings.HasPrefix(e.Message, "unknown field") {
			if s.Open {
				continue
			}
			d.Rule = "unknown-field"
		}
		if v.IsQuoted() && isOnlyWords(v.Text()) {
			d.Hint = strings.TrimSuffix(`YAML takes off one pair of quotes, so a string constant needs two: '"`+v.Text()+`"'; `+d.Hint, "; ")
		}
		if !s.File.Doc.Saturated() {
			d.Position = v.PosWithin(e.Offset, e.Length)
		}
		v.Report(d)
	}
}

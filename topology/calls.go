package topology

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

var callsShape = config.MapOf(config.Expression)

// aggregation is a checked map of aggregate calls.
type aggregation struct {
	key     []int
	calls   []Call
	reduces bool  // some call depends on the order of tuples
	output  scope // the key's fields, then the results
}

func (c *cursor) aggregation(calls config.Value) aggregation {
	key, known := c.groupKey()
	a := aggregation{key: key, output: c.spec.scopeOf(c.schema.Pick(key), streamOwner)}
	a.output.open = !c.wantEntries(calls, "aggregate, such as {n: count()}") || !known
	for _, e := range calls.Entries() {
		if a.output.schema.Index(e.Key.Text()) >= 0 {
			report(e.Key, "duplicate-field", "give the result another name", "%q is already a field of the group", e.Key.Text())
		}
		call, ok := c.call(e.Value)
		if !ok {
			call.Aggregate.Result, c.spec.partial = unknownType, true
		}
		a.output.set(e.Key, call.Aggregate.Result)
		a.calls, a.reduces = append(a.calls, call), a.reduces || call.Aggregate.Reducer
	}
	return a
}

func (s scope) call(v config.Value) (Call, bool) {
	if !v.IsValid() || s.spec.doc.Saturated() || !s.spec.hasRoomForPrograms() {
		return Call{}, false
	}
	parsed, errs := expr.CompileCall(v.Text(), s.checkable())
	s.reportExpression(v, errs)
	t, found := s.spec.registry.Aggregates[parsed.Name]
	if !found && parsed.Name != "" {
		names := sortedNames(s.spec.registry.Aggregates)
		v.Report(config.Diagnostic{
			Rule: "unknown-name", Position: v.PosWithin(parsed.NameOffset, len(parsed.Name)), Hint: "choose from: " + config.Listing(names),
			Message: fmt.Sprintf("unknown aggregate %.60q%s", parsed.Name, config.Suggest(parsed.Name, names)),
		})
	}
	if !found || len(errs) > 0 || slices.ContainsFunc(parsed.Arguments, func(p *expr.Program) bool { return !s.isSound(p) }) {
		return Call{}, false
	}
	s.spec.keep(v, parsed.Arguments...)
	if t.Name == "count" && len(parsed.Arguments) == 1 {
		warnOfCountedCondition(v, parsed.Arguments[0])
	}
	return bindCall(v, t, parsed.Arguments)
}

func warnOfCountedCondition(v config.Value, argument *expr.Program) {
	if _, isField := argument.Field(); argument.Type() == tuple.Bool && !isField {
		warn(v, "count-of-condition", "to count those for which it holds, write 'sum(CONDITION ? 1 : 0)', with the quotes",
			"count(x) counts the tuples whose x is not nil, false ones too")
	}
}

func bindCall(v config.Value, t plugins.AggregateType, programs []*expr.Program) (Call, bool) {
	arguments := make([]plugins.Argument, len(programs))
	spelled := make([]string, len(programs))
	for i, p := range programs {
		arguments[i], spelled[i] = plugins.Argument{Type: p.Type(), Constant: p.Constant()}, p.String()
	}
	aggregate, err := t.Bind(arguments)
	if err != nil {
		report(v, "type", "write "+t.Usage, "%v", err)
		return Call{}, false
	}
	return Call{Aggregate: aggregate, Arguments: programs, Signature: t.Name + "(" + strings.Join(spelled, ", ") + ")"}, true
}

// split returns the output's key and value fields.
func (a aggregation) split() (key, values tuple.Schema) {
	return slices.Clip(a.output.schema[:len(a.key)]), slices.Clip(a.output.schema[len(a.key):])
}

func markCalls(input []bool, key []int, calls []Call) {
	markFields(input, key)
	for _, call := range calls {
		markReads(input, call.Arguments...)
	}
}

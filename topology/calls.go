package topology

import (
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var callsShape = config.MapOf(config.Expression)

// aggregation is a checked map of aggregate calls.
type aggregation struct {
	key     []int
	calls   []Call
	reduces bool       // some call depends on the order of tuples
	output  yaml.Scope // the key's fields, then the results
}

// Call is one aggregate with its arguments.
type Call struct {
	Function  string // such as "sum"
	Aggregate plugins.Aggregate
	Arguments []*expr.Program
	// Signature is the same for two calls that differ only in spelling, as in
	// "sum(cents)". Stored state is refused under another signature.
	Signature string
}

func (c *cursor) aggregation(calls config.Value) aggregation {
	// Only a total across batches of what partition_persist passes on is likely to be meant for rows.
	if _, aggregated := versionsOf(c.at.Node); aggregated || c.op.writes != nil {
		noteVersions(c.key, c.at.Node, "use persistent_aggregate there")
	}
	key, known := c.groupKey()
	a := aggregation{key: key, output: c.File.ScopeOf(c.Schema.Pick(key), streamOwner)}
	a.output.Open = !c.wantEntries(calls, "aggregate, such as {n: count()}") || !known
	for _, e := range calls.Entries() {
		if a.output.Schema.Index(e.Key.Text()) >= 0 {
			diag.Errorf(e.Key, "duplicate-field", "give the result another name", "%q is already a field of the group", e.Key.Text())
		}
		call, ok := c.call(e.Value)
		if !ok {
			call.Aggregate.Result, c.File.Partial = yaml.UnknownType, true
		}
		a.output.Set(e.Key, call.Aggregate.Result)
		a.calls, a.reduces = append(a.calls, call), a.reduces || call.Aggregate.Reducer
	}
	return a
}

func (c *cursor) call(v config.Value) (Call, bool) {
	t, programs, ok := c.Call(v, c.loader.registry.Aggregates)
	if !ok {
		return Call{}, false
	}
	arguments := make([]plugins.Argument, len(programs))
	spelled := make([]string, len(programs))
	for i, p := range programs {
		arguments[i], spelled[i] = plugins.Argument{Type: p.Type(), Constant: p.Constant()}, p.String()
	}
	if t.CountsValues && len(programs) == 1 {
		warnOfCountedCondition(v, t.Name, programs[0])
	}
	aggregate, err := t.Bind(arguments)
	if err != nil {
		diag.Errorf(v, "type", "write "+t.Usage, "%v", err)
		return Call{}, false
	}
	if c.Updating && aggregate.Updating == nil {
		c.refuseIfUpdating(v, "use an aggregate that does not depend on the order of input, such as max_by(x, FIELD) or count()", t.Name)
	}
	return Call{Function: t.Name, Aggregate: aggregate, Arguments: programs, Signature: t.Name + "(" + strings.Join(spelled, ", ") + ")"}, true
}

func warnOfCountedCondition(v config.Value, function string, argument *expr.Program) {
	if _, isField := argument.Field(); argument.Type() == tuple.Bool && !isField {
		diag.Warnf(v, "count-of-condition", "to count those for which it holds, write 'sum(CONDITION ? 1 : 0)', with the quotes",
			"%s(x) counts the tuples whose x is not nil, false ones too", function)
	}
}

// signatures returns the calls as stored state knows them.
func signatures(calls []Call) []logical.Call {
	stored := make([]logical.Call, len(calls))
	for i, call := range calls {
		stored[i].Text = call.Signature
		for _, argument := range call.Arguments {
			stored[i].Arguments = append(stored[i].Arguments, tuple.Field{Name: argument.String(), Type: argument.Type()})
		}
	}
	return stored
}

// aggregate adds a node whose tuples are the results of an aggregation.
func (c *cursor) aggregate(kind logical.Kind, a aggregation, step Step) *node {
	c.Scope = a.output
	n := c.add(kind, step, c.edge())
	n.Combiner, n.Versions = !a.reduces, nil
	return n
}

// split returns the output's key and value fields.
func (a aggregation) split() (key, values tuple.Schema) {
	return slices.Clip(a.output.Schema[:len(a.key)]), slices.Clip(a.output.Schema[len(a.key):])
}

func markCalls(input []bool, key []int, calls []Call) {
	markFields(input, key)
	for _, call := range calls {
		markReads(input, call.Arguments...)
	}
}

func spellCalls(calls []Call) []string {
	var texts []string
	for _, call := range calls {
		texts = append(texts, call.Signature)
	}
	return texts
}

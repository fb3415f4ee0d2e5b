package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
)

var opStateQuery = &operation{
	name: "state_query", usage: "state_query: STATE",
	doc: "Looks each tuple up in a state, and adds the fields of what it finds.",
	shape: config.OneOf(config.String, config.Object(
		config.Field{Name: "state", Shape: config.String, Required: true, Doc: "The state to read."},
		config.Field{Name: "key", Shape: config.ListOf(config.Expression), Doc: "What to look up. The default is the fields named like the state's key."},
		config.Field{Name: "fields", Shape: config.OneOf(namesShape, config.MapOf(config.String)), Doc: "The fields to add, as a list or as {new: old}."},
		config.Field{Name: "scan", Shape: config.Bool, Default: "false", Doc: "Adds every row of the state, key included, instead of looking one up."},
	)),
	groupable: true, queries: queriedState,
	lower: lowerStateQuery,
}

func queriedState(args config.Value) config.Value {
	if args.IsMap() {
		return stateKey(args)
	}
	return args
}

func lowerStateQuery(c *cursor, u use) {
	name := queriedState(u.args)
	c.detail(name.Text())
	state := c.openState(u.state, name)
	if c.group != nil {
		c.gather(Global)
	}
	key, fields, scan := u.args.Get("key"), u.args.Get("fields"), u.args.Get("scan")
	rows := c.spec.scopeOf(slices.Concat(state.state.Key, state.state.Values), fmt.Sprintf("state %q", name.Text()))
	rows.open = !state.known || !scan.IsValid()
	var step Step
	if scan.Bool() {
		if key.IsSet() {
			report(key, "value", "remove one of the two", "a scan reads every row, so it takes no key")
		}
		if _, isRemote := state.state.Plugin.(plugins.RemoteState); isRemote {
			report(scan, "state", "look rows up by key, or export them to a file for a state of type table",
				"state %q is in another system, and cannot be scanned", name.Text())
		}
		step = &Scan{State: state.state, Fields: c.fetch(rows, fields, 0)}
	} else {
		programs := c.lookupKey(rows, state.state.Key, key, name)
		step = &Lookup{State: state.state, Key: programs, Fields: c.fetch(rows, fields, len(state.state.Key))}
	}
	v := c.process(step)
	v.state, v.stateAt = u.state, name
}

// openState gives a read-only state its node. It returns a stand-in for a missing state.
func (c *cursor) openState(state *stateSpec, name config.Value) *stateSpec {
	switch {
	case state == nil:
		state = &stateSpec{state: &State{}}
	case state.readOnly && state.vertex == nil:
		v := c.planner.addVertex(staticRole, &Pass{}, nil)
		v.state, v.origin, state.vertex = state, &origin{label: "state " + name.Text(), last: v}, v
		v.Stream, v.Where = c.stream.key.Text(), c.where
	case state.stored && state.writer == nil && !c.spec.vague:
		report(name, "state", "fill it with persistent_aggregate or partition_persist, or give it type: table to read a file",
			"no stream writes state %q", name.Text())
	}
	c.spec.partial = c.spec.partial || !state.known
	return state
}

// lookupKey returns a program for each field of a state's key, of that field's type.
func (c *cursor) lookupKey(rows scope, want tuple.Schema, key, name config.Value) []*expr.Program {
	var programs []*expr.Program
	places := key.Items()
	for _, item := range places {
		programs = append(programs, c.compile(item))
	}
	switch {
	case rows.open || !key.IsValid():
		c.spec.partial = true
		return nil
	case !key.IsSet():
		programs, places = c.sameNamed(rows, want, name), slices.Repeat([]config.Value{name}, len(want))
	case len(programs) != len(want):
		report(key, "type", "its key is "+describe(want), "the key of %s has %d field(s), but this one has %d", rows.owner, len(want), len(programs))
		return nil
	}
	for i, p := range programs {
		if p == nil || isUnknown(want[i]) {
			continue
		}
		var err error
		if programs[i], err = p.Convert(want[i].Type); err != nil {
			report(places[i], "type", keyHint(name, p, want[i].Type),
				"the key field %q of %s is %s, but is looked up with %s", want[i].Name, rows.owner, article(want[i].Type), article(p.Type()))
		}
	}
	return programs
}

// conversions names the function that gives a value of each type.
var conversions = map[tuple.Type]string{tuple.Int: "int", tuple.Float: "float", tuple.String: "string", tuple.Time: "parse_time"}

func keyHint(state config.Value, given *expr.Program, want tuple.Type) string {
	hint := fmt.Sprintf("say what to look up, with {state: %s, key: [EXPRESSION]}", state.Text())
	convert, exists := conversions[want]
	if _, isField := given.Field(); !exists || !isField || want == tuple.Time && given.Type() != tuple.String {
		return hint
	}
	return fmt.Sprintf("%s; %s(%s) gives %s", hint, convert, given, article(want))
}

func (c *cursor) sameNamed(rows scope, want tuple.Schema, name config.Value) []*expr.Program {
	programs := make([]*expr.Program, len(want))
	for i, f := range want {
		position := c.schema.Index(f.Name)
		if position >= 0 && !isUnknown(c.schema[position]) {
			programs[i] = expr.FieldRef(slices.Clip(c.schema), position)
			continue
		}
		c.spec.partial = true
		if position < 0 && !c.open {
			report(name, "unknown-field", fmt.Sprintf("say what to look up, with {state: %s, key: [EXPRESSION]}; %s", name.Text(), c.hint()),
				"%s has the key field %q, which this stream lacks", rows.owner, f.Name)
		}
	}
	return programs
}

// fetch adds the chosen fields of a state's rows, or by default all from position first.
func (c *cursor) fetch(rows scope, chosen config.Value, first int) []Fetch {
	var fetches []Fetch
	if !chosen.IsSet() {
		c.open = c.open || rows.open || !chosen.IsValid()
		for i, f := range rows.schema[first:] {
			fetches = append(fetches, Fetch{Source: first + i, Target: c.put(c.key, f)})
		}
		return fetches
	}
	entries := chosen.Entries()
	for _, item := range chosen.Items() {
		entries = append(entries, config.Entry{Key: item, Value: item})
	}
	seen := map[string]bool{}
	for _, e := range entries {
		if seen[e.Key.Text()] {
			report(e.Key, "duplicate-field", "", "field %q is listed twice", e.Key.Text())
		}
		seen[e.Key.Text()] = true
		source, t := rows.field(e.Value), unknownType
		if source >= 0 {
			t = rows.schema[source].Type
		} else if chosen.IsList() {
			c.open = true
		}
		fetches = append(fetches, Fetch{Source: source, Target: c.set(e.Key, t)})
	}
	return fetches
}

func (s *Lookup) reads(_ int, output, input []bool) {
	markUnfetched(input, output, s.Fields)
	markReads(input, s.Key...)
}

func (s *Scan) reads(_ int, output, input []bool) { markUnfetched(input, output, s.Fields) }

func markUnfetched(input, output []bool, fetches []Fetch) {
	kept := slices.Clone(output)
	for _, f := range fetches {
		kept[f.Target] = false
	}
	markKept(input, kept)
}

package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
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
	instead: "join with within: forever, to a stream that starts with changes: STATE, or to a spout that reads the same rows",
	lower:   lowerStateQuery,
}

// Lookup adds the value fields of a state's rows for a key to each tuple.
type Lookup struct {
	State  *State
	Key    []*expr.Program // of exactly the types of the state's key
	Fields []Fetch
}

// Scan joins each tuple with every row of a state.
type Scan struct {
	State  *State
	Fields []Fetch
}

// Fetch copies a field of a state's row into a tuple, adding or replacing a field.
type Fetch struct {
	Source int // a position in the state's key followed by its values
	Target int // a position in the output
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
	key, fields, scan := u.args.Get("key"), u.args.Get("fields"), u.args.Get("scan")
	rows := c.File.ScopeOf(slices.Concat(state.state.Key, state.state.Values), fmt.Sprintf("state %q", name.Text()))
	rows.Open = !state.known || !scan.IsValid()
	var step Step
	if scan.Bool() {
		if key.IsSet() {
			diag.Errorf(key, "value", "remove one of the two", "a scan reads every row, so it takes no key")
		}
		if _, isRemote := state.state.Plugin.(plugins.RemoteState); isRemote {
			diag.Errorf(scan, "state", "look rows up by key, or export them to a file for a state of type table",
				"state %q is in another system, and cannot be scanned", name.Text())
		}
		step = &Scan{State: state.state, Fields: c.fetch(rows, fields, 0)}
	} else {
		programs := c.lookupKey(rows, state.state.Key, key, name)
		step = &Lookup{State: state.state, Key: programs, Fields: c.fetch(rows, fields, len(state.state.Key))}
	}
	n := c.process(step)
	n.State, n.StateAt = &state.logical, name
}

// openState gives a read-only state its node. It returns a stand-in for a missing state.
func (c *cursor) openState(state *stateDef, name config.Value) *stateDef {
	switch {
	case state == nil:
		state = &stateDef{state: &State{}}
	case state.readOnly && state.logical.Node == nil:
		state.logical.Node = &logical.Node{
			ID: ID{Kind: "state", Name: name.Text()}, Span: state.Entry, Label: "state " + name.Text(), Kind: logical.ReadOnlyState, State: &state.logical,
		}
		c.newNode(state.logical.Node, &Pass{})
	default:
		c.wantWriter(state, name, ", or give it type: table to read a file")
	}
	c.File.Partial = c.File.Partial || !state.known
	return state
}

// lookupKey returns a program for each field of a state's key, of that field's type.
func (c *cursor) lookupKey(rows yaml.Scope, want tuple.Schema, key, name config.Value) []*expr.Program {
	var programs []*expr.Program
	places := key.Items()
	for _, item := range places {
		programs = append(programs, c.Compile(item))
	}
	switch {
	case rows.Open || !key.IsValid():
		c.File.Partial = true
		return nil
	case !key.IsSet():
		programs, places = c.sameNamed(rows, want, name), slices.Repeat([]config.Value{name}, len(want))
	case len(programs) != len(want):
		diag.Errorf(key, "type", "its key is "+yaml.Describe(want), "the key of %s has %d field(s), but this one has %d", rows.Owner, len(want), len(programs))
		return nil
	}
	for i, p := range programs {
		if p == nil || yaml.IsUnknown(want[i]) {
			continue
		}
		var err error
		programs[i], err = p.Convert(want[i].Type)
		if err != nil {
			diag.Errorf(places[i], "type", keyHint(name, p, want[i].Type),
				"the key field %q of %s is %s, but is looked up with %s", want[i].Name, rows.Owner, yaml.Article(want[i].Type), yaml.Article(p.Type()))
		}
	}
	return programs
}

// conversions names the function that gives a value of each type.
var conversions = map[tuple.Type]string{tuple.Int: "int", tuple.Float: "float", tuple.String: "string", tuple.Time: "parse_time"}

func keyHint(state config.Value, given *expr.Program, want tuple.Type) string {
	hint := fmt.Sprintf("say what to look up, with {state: %s, key: [EXPRESSION]}", state.Text())
	if _, isField := given.Field(); isField && want.IsDecimal() {
		return fmt.Sprintf("%s; decimal(%s, %d) gives %s", hint, given, want.Scale(), yaml.Article(want))
	}
	convert, exists := conversions[want]
	if _, isField := given.Field(); !exists || !isField || want == tuple.Time && given.Type() != tuple.String {
		return hint
	}
	return fmt.Sprintf("%s; %s(%s) gives %s", hint, convert, given, yaml.Article(want))
}

func (c *cursor) sameNamed(rows yaml.Scope, want tuple.Schema, name config.Value) []*expr.Program {
	programs := make([]*expr.Program, len(want))
	for i, f := range want {
		position := c.Schema.Index(f.Name)
		if position >= 0 && !yaml.IsUnknown(c.Schema[position]) {
			programs[i] = expr.FieldRef(slices.Clip(c.Schema), position)
			continue
		}
		c.File.Partial = true
		if position < 0 && !c.Open {
			diag.Errorf(name, "unknown-field", fmt.Sprintf("say what to look up, with {state: %s, key: [EXPRESSION]}; %s", name.Text(), c.Hint()),
				"%s has the key field %q, which this stream lacks", rows.Owner, f.Name)
		}
	}
	return programs
}

// fetch adds the chosen fields of a state's rows, or by default all from position first.
func (c *cursor) fetch(rows yaml.Scope, chosen config.Value, first int) []Fetch {
	var fetches []Fetch
	if !chosen.IsSet() {
		c.Open = c.Open || rows.Open || !chosen.IsValid()
		for i, f := range rows.Schema[first:] {
			fetches = append(fetches, Fetch{Source: first + i, Target: c.Put(c.key, f)})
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
			diag.Errorf(e.Key, "duplicate-field", "", "field %q is listed twice", e.Key.Text())
		}
		seen[e.Key.Text()] = true
		source, t := rows.Field(e.Value), yaml.UnknownType
		if source >= 0 {
			t = rows.Schema[source].Type
		} else if chosen.IsList() {
			c.Open = true
		}
		fetches = append(fetches, Fetch{Source: source, Target: c.Set(e.Key, t)})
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

func (s *Lookup) copied(_, field int) int { return unfetched(s.Fields, field) }

func (s *Scan) copied(_, field int) int { return unfetched(s.Fields, field) }

func unfetched(fetches []Fetch, field int) int {
	if slices.ContainsFunc(fetches, func(f Fetch) bool { return f.Target == field }) {
		return -1
	}
	return field
}

func (s *Lookup) definition() string { return s.definitionUnder(s.State.Name) }

func (s *Lookup) named() ID { return s.State.id() }

func (s *Lookup) definitionUnder(name string) string {
	return fmt.Sprint("lookup ", name, s.Key, s.Fields)
}

func (s *Scan) definition() string { return s.definitionUnder(s.State.Name) }

func (s *Scan) named() ID { return s.State.id() }

func (s *Scan) definitionUnder(name string) string { return fmt.Sprint("scan ", name, s.Fields) }

package unittest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Case is one checked test.
type Case struct {
	Name string
	At   config.Position

	plan    *topology.Plan
	tables  map[*topology.State]*tuple.Chunk
	batches []batch
	states  []expectation
	sinks   []expectation
	calls   []call
	failure config.Value // unset if the run should succeed
}

// batch is what the spouts of one group give one batch.
type batch struct {
	group  *topology.BatchGroup
	pieces map[*topology.Spout]plugins.Piece // nil where there are no rows
}

// expectation is all the rows that a state, a sink or a reply should have.
type expectation struct {
	name string
	at   config.Position
	rows []row
}

type call struct {
	expectation
	args   string
	schema tuple.Schema
}

// Cases checks the file against a plan that was loaded with StandIns. It returns nil after a mistake.
func (f *File) Cases(plan *topology.Plan) []*Case {
	var cases []*Case
	keys := f.tableKeys(plan)
	for i, def := range f.root.Get("cases").Items() {
		c := &Case{Name: cmp.Or(def.Get("name").Text(), fmt.Sprintf("case %d", i+1)), At: def.Pos(), plan: plan}
		c.readTables(def.Get("states"))
		for _, item := range def.Get("batches").Items() {
			c.readBatch(item, keys)
		}
		c.readExpectations(def.Get("expect"))
		cases = append(cases, c)
	}
	if f.doc.HasErrors() {
		return nil
	}
	return cases
}

// find returns what a value names, or reports that there is no such thing.
func find[T any](name config.Value, kind string, known map[string]*T) *T {
	found, names := known[name.Text()], slices.Sorted(maps.Keys(known))
	if found == nil {
		hint := "choose from: " + config.Listing(names)
		if len(names) == 0 {
			hint = "the topology uses none"
		}
		name.Report(config.Diagnostic{
			Rule: "unknown-name", Hint: hint, Message: fmt.Sprintf("unknown %s %.60q%s", kind, name.Text(), config.Suggest(name.Text(), names)),
		})
	}
	return found
}

func (c *Case) spoutsByName(drpc bool) map[string]*topology.Spout {
	spouts := map[string]*topology.Spout{}
	for _, spout := range c.plan.Spouts {
		if (spout.Kind == topology.DRPCSpout) == drpc {
			spouts[spout.Name] = spout
		}
	}
	return spouts
}

func (c *Case) statesByName(written bool) map[string]*topology.State {
	states := map[string]*topology.State{}
	for _, state := range c.plan.States {
		if (state.Writer != nil) == written {
			states[state.Name] = state
		}
	}
	return states
}

func (c *Case) readTables(section config.Value) {
	c.tables = map[*topology.State]*tuple.Chunk{}
	for _, e := range section.Entries() {
		if state := find(e.Key, "read-only state", c.statesByName(false)); state != nil {
			c.tables[state] = readInput(e.Value, state.Plugin.Schema(), config.Value{})
		}
	}
}

// readBatch makes a batch for each group that the item names, in the order that it names them.
func (c *Case) readBatch(item config.Value, keys map[*topology.Spout][]int) {
	if len(item.Entries()) == 0 {
		item.Errorf("a batch names at least one spout, as in: - SPOUT: [ROW, ROW]")
	}
	first := len(c.batches)
	for _, e := range item.Entries() {
		spout := find(e.Key, "spout", c.spoutsByName(false))
		if spout == nil {
			continue
		}
		i := slices.IndexFunc(c.batches[first:], func(b batch) bool { return b.group == spout.Group })
		if i < 0 {
			i, c.batches = len(c.batches)-first, append(c.batches, batch{spout.Group, map[*topology.Spout]plugins.Piece{}})
		}
		c.batches[first+i].pieces[spout] = readPiece(e, spout.Plugin.(*spoutStandIn), keys[spout])
	}
}

// readPiece returns what a batch gives a spout, or nil if that is nothing.
func readPiece(entry config.Entry, spout *spoutStandIn, key []int) plugins.Piece {
	switch {
	case spout.emitsChanges:
		return readChanges(entry, spout, key)
	case entry.Value.IsMap():
		entry.Value.Errorf("spout %q does not read a table's changes, so it takes a list of rows", entry.Key.Text())
	case len(entry.Value.Items()) > 0:
		return plugins.Tuples(readInput(entry.Value, spout.schema, spout.fields))
	}
	return nil
}

func (c *Case) readExpectations(expect config.Value) {
	for _, e := range expect.Get("states").Entries() {
		if state := find(e.Key, "stored state", c.statesByName(true)); state != nil {
			c.states = append(c.states, readExpectation(e.Key.Text(), e.Value, slices.Concat(state.Key, state.Values)))
		}
	}
	sinks := recordersOf(c.plan)
	for _, e := range expect.Get("sinks").Entries() {
		if sink := find(e.Key, "sink", sinks); sink != nil {
			c.sinks = append(c.sinks, readExpectation(e.Key.Text(), e.Value, sink.schemas...))
		}
	}
	for _, item := range expect.Get("drpc").Items() {
		if spout := find(item.Get("function"), "DRPC function", c.spoutsByName(true)); spout != nil {
			schema := replySchema(spout.Group)
			c.calls = append(c.calls, call{readExpectation(spout.Name, item.Get("reply"), schema), item.Get("args").Text(), schema})
		}
	}
	c.failure = expect.Get("error")
	named := len(expect.Get("states").Entries()) + len(expect.Get("sinks").Entries()) + len(expect.Get("drpc").Items())
	switch sound := expect.Get("states").IsValid() && expect.Get("sinks").IsValid() && expect.Get("drpc").IsValid() && c.failure.IsValid(); {
	case c.failure.IsSet() && named > 0:
		c.failure.Errorf("a case that expects an error can expect nothing else")
	case !c.failure.IsSet() && named == 0 && sound:
		expect.Errorf("the case expects nothing; name a state, a sink, a DRPC call or an error")
	}
}

func replySchema(group *topology.BatchGroup) tuple.Schema {
	for _, node := range group.Nodes {
		if _, ends := node.Step.(*topology.Reply); ends {
			return node.Inputs[len(node.Inputs)-1].Schema
		}
	}
	return nil
}

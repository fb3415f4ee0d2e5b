// Package rebuild plans `state rebuild`. It finds what has to be worked out again, and makes a smaller
// plan that does so from the committed input. A run of that plan fills a temporary store, whose tables
// then replace the real ones in one step.
package rebuild

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/edit"
	"tridentctl/plugins"
	"tridentctl/topology"
)

type nodes = map[*topology.Node]bool

// Stored is the store that is rebuilt, as recovered under the whole topology.
type Stored struct {
	Plan    *topology.Plan
	Groups  []*edit.Group
	Catalog *catalog.Catalog
	Log     *checkpoint.Log
	Edit    edit.Comparison
}

// scope says what part each node of the topology has in a rebuild.
type scope struct {
	Stored
	all     []*topology.Node // of the groups that commit, each after its inputs
	readers map[*topology.Node][]*topology.Node
	groupOf map[*topology.Node]*topology.BatchGroup
	tables  map[topology.ID]*catalog.Table

	fed      nodes // by a state that is rebuilt, or by an updating stream that is
	needed   nodes // to work those out
	replaced nodes // those of the needed whose table, or whose keyed sink, gets the outcome
	replayed nodes // the needed, and what fills the states that they look into
}

func newScope(stored Stored, states []*topology.State) *scope {
	s := &scope{
		Stored: stored, readers: map[*topology.Node][]*topology.Node{}, groupOf: map[*topology.Node]*topology.BatchGroup{},
		tables: map[topology.ID]*catalog.Table{}, fed: nodes{}, needed: nodes{}, replaced: nodes{}, replayed: nodes{},
	}
	for _, g := range stored.Groups {
		for _, n := range g.Plan.Nodes {
			s.all, s.groupOf[n] = append(s.all, n), g.Plan
			for _, in := range n.Inputs {
				s.readers[in] = append(s.readers[in], n)
			}
		}
		for _, t := range g.Tables.Tables() {
			s.tables[t.Node.Stored.ID] = t
		}
	}
	for _, state := range states {
		s.feed(state.Writer)
	}
	for n := range s.replaced {
		s.replay(n)
	}
	return s
}

func (s *scope) tableOf(n *topology.Node) *catalog.Table { return s.tables[n.Stored.ID] }

func (s *scope) feed(n *topology.Node) {
	if s.fed[n] {
		return
	}
	s.fed[n] = true
	if n.Stored != nil || isKeyedWrite(n) {
		for _, writer := range s.fellowWriters(n) {
			s.replaced[writer] = true
			s.need(writer)
		}
	}
	for _, reader := range s.readers[n] {
		s.feed(reader)
	}
}

// fellowWriters returns a node, and any others that write to its sink, whose rows must be there too.
func (s *scope) fellowWriters(n *topology.Node) []*topology.Node {
	return slices.DeleteFunc(slices.Clone(s.all), func(other *topology.Node) bool { return other != n && (sinkOf(n) == nil || sinkOf(other) != sinkOf(n)) })
}

func (s *scope) need(n *topology.Node) {
	if s.needed[n] {
		return
	}
	s.needed[n] = true
	if changes, is := n.Step.(*topology.Changes); is {
		if s.Edit.IsStale(s.tableOf(changes.State.Writer)) {
			s.feed(changes.State.Writer)
		}
		return
	}
	switch {
	case n.Stored == nil, s.givesStoredRows(n):
	case n.Updating: // What follows must agree with its rows, or a later withdrawal would find none.
		s.feed(n)
	case n.Stored.ID.Operation != "":
		s.replaced[n] = true
	}
	for _, in := range n.Inputs {
		s.need(in)
	}
}

// givesStoredRows reports whether a node's output is taken from the store, and not worked out.
func (s *scope) givesStoredRows(n *topology.Node) bool {
	switch step := n.Step.(type) {
	case *topology.Read:
		_, replays := step.Spout.Plugin.(plugins.ReplayableSpout)
		canDoBetter := replays || isShared(n)
		return n.Updating && s.Edit.HasAllRows(s.tableOf(n)) && (!canDoBetter || !s.Edit.HasOtherSettings(s.tableOf(n)))
	case *topology.Changes:
		return !s.replaced[step.State.Writer]
	}
	return false
}

func (s *scope) replay(n *topology.Node) {
	if s.replayed[n] {
		return
	}
	s.replayed[n] = true
	if s.givesStoredRows(n) {
		return
	}
	if state := queriedBy(n); state != nil && state.Writer != nil && !s.queriesStoredRows(n) {
		s.replay(state.Writer)
	}
	for _, in := range n.Inputs {
		s.replay(in)
	}
}

// queriesStoredRows reports whether a node looks into a state as the store has it. One of its own
// batch group is replayed instead, since each batch saw it as it then was.
func (s *scope) queriesStoredRows(n *topology.Node) bool {
	state := queriedBy(n)
	return state != nil && state.Writer != nil && !s.replaced[state.Writer] && s.groupOf[state.Writer] != s.groupOf[n]
}

// keptAfter returns a node downstream that keeps or has sent what it got, and is not rebuilt, or nil.
func (s *scope) keptAfter(n *topology.Node, seen nodes) *topology.Node {
	for _, reader := range s.readers[n] {
		if seen[reader] {
			continue
		}
		seen[reader] = true
		if (reader.Stored != nil || sinkOf(reader) != nil) && !s.replaced[reader] {
			return reader
		}
		if kept := s.keptAfter(reader, seen); kept != nil {
			return kept
		}
	}
	return nil
}

// check refuses a rebuild that needs stored rows which the topology cannot read.
func (s *scope) check() error {
	for _, n := range s.all {
		var state *topology.State
		switch changes, readsChanges := n.Step.(*topology.Changes); {
		case !s.replayed[n]:
		case readsChanges && s.givesStoredRows(n):
			state = changes.State
		case s.queriesStoredRows(n):
			state = queriedBy(n)
		case n.Updating && isStreamWrite(n) && s.tableOf(n).Mismatch != nil:
			return s.Edit.Refusal(s.tableOf(n))
		case n.Updating && isShared(n) && !s.givesStoredRows(n):
			return fmt.Errorf("%s was loaded under other options; first run the topology, which loads it again if they change its rows", s.tableOf(n).Name)
		}
		if state == nil {
			continue
		}
		if t := s.tableOf(state.Writer); t.Mismatch != nil || s.Edit.IsStale(t) {
			return fmt.Errorf("%s reads %s, which has been edited; rebuild that too", n.Where, t.Name)
		}
	}
	return nil
}

func sinkOf(n *topology.Node) *topology.Sink {
	if write, writes := n.Step.(*topology.Write); writes {
		return write.Sink
	}
	return nil
}

func isStreamWrite(n *topology.Node) bool {
	if sinkOf(n) == nil {
		return false
	}
	_, streams := sinkOf(n).Plugin.(plugins.StreamSink)
	return streams
}

// isKeyedWrite reports whether an append-only stream replaces rows in a sink, of which the store has no copy.
func isKeyedWrite(n *topology.Node) bool {
	return isStreamWrite(n) && !n.Updating && len(n.Step.(*topology.Write).Key) > 0
}

func isShared(n *topology.Node) bool {
	read, isSpout := n.Step.(*topology.Read)
	if !isSpout {
		return false
	}
	_, shares := read.Spout.Plugin.(plugins.SharedSpout)
	return shares
}

func queriedBy(n *topology.Node) *topology.State {
	switch step := n.Step.(type) {
	case *topology.Lookup:
		return step.State
	case *topology.Scan:
		return step.State
	}
	return nil
}

// nameOf names the table or the sink of a node that has one.
func nameOf(n *topology.Node) string {
	if sink := sinkOf(n); sink != nil {
		return checkpoint.SinkID(sink.Name).String()
	}
	return n.Stored.ID.String()
}

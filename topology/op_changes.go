package topology

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
)

var sourceChanges = &source{
	name:       "changes",
	doc:        "Reads the rows of a state as an updating stream: a write withdraws the key's old row and adds the new one.",
	shape:      config.String,
	readsState: true,
	lower:      lowerChanges,
}

// Changes gives the changes to a state's rows: each write withdraws the key's old row and
// adds the new one. Its one input is the state's writer, whose tuples it ignores. Its
// output is the state's key, then its values.
type Changes struct{ State *State }

func lowerChanges(c *cursor, args config.Value) {
	c.detail(args.Text())
	state := c.stream.sourceState
	switch {
	case state == nil:
	case state.readOnly:
		diag.Errorf(args, "state", "read its rows with a spout", "state %q is read-only, so it has no changes", args.Text())
	case state.written == nil:
		c.wantWriter(state, args, "")
	default:
		c.at, c.spouts = state.written.at, state.written.spouts
		c.replaceFields(slices.Concat(state.state.Key, state.state.Values), state.known)
		n := c.process(&Changes{State: state.state})
		n.State, n.StateAt, state.state.ChangesRead = &state.logical, args, true
		c.startUpdating(leadingKey(len(state.state.Key)))
		return
	}
	c.startNowhere(args.Text())
}

func (*Changes) reads(int, []bool, []bool) {}

func (*Changes) copied(_, _ int) int { return -1 }

func (s *Changes) definition() string { return s.definitionUnder(s.State.Name) }

func (s *Changes) named() ID { return s.State.id() }

func (s *Changes) definitionUnder(name string) string {
	return fmt.Sprint("changes ", name, " ", s.State.Writer.Stored.Signature)
}

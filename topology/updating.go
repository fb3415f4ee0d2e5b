package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

// startUpdating makes the output of the node just added updating. Such a stream has no event time.
func (c *cursor) startUpdating(key *logical.Key) {
	n := c.at
	n.Updating, n.Key, n.Versions = true, key, nil
	n.times, n.timesHidden, n.ranking = nil, true, nil
}

// leadingKey returns the key that is made of a tuple's first fields.
func leadingKey(width int) *logical.Key {
	fields := make([]int, width)
	for i := range fields {
		fields[i] = i
	}
	return logical.NewKey(fields)
}

// refuseIfUpdating reports something that only works on an append-only stream.
func (c *cursor) refuseIfUpdating(at config.Value, instead, what string) {
	if c.at.Updating {
		diag.Errorf(at, "updating", instead, "%s cannot take an updating stream, whose rows may be withdrawn", what)
	}
}

// versionsOf returns the name of the state whose successive rows a node's tuples are, and
// whether it holds aggregates. The name is empty if there is no such state.
func versionsOf(n *logical.Node) (state string, aggregated bool) {
	if n.Versions == nil || n.Versions.State == nil {
		return "", false
	}
	return n.Versions.State.Name, n.Versions.Kind == logical.StateAggregate
}

// noteVersions reports an operation that takes every version of a state's rows for a row
// of its own. Instead says what to do with the stream that starts with `changes`.
func noteVersions(at config.Value, input *logical.Node, instead string) {
	state, aggregated := versionsOf(input)
	hint := fmt.Sprintf("to take only the current rows, start a stream with changes: %s, and %s", state, instead)
	switch {
	case aggregated:
		diag.Notef(at, "versions", hint, "%s takes a row of state %q for each batch that touches its key, so the result depends on the batch size", at.Text(), state)
	case state != "":
		diag.Notef(at, "versions", hint, "%s takes every version of a row of state %q, also those that have been replaced", at.Text(), state)
	}
}

// noteRanking reports a first_n of versions, whose tuples the current operation keeps by key.
func (c *cursor) noteRanking() {
	if n := c.at.ranking; n != nil {
		noteVersions(n.Span.Key, n.Inputs[0].From, "use top there")
	}
}

package topology

import (
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

const streamOwner = "this stream"

// cursor is the growing end of a stream. Operations move it by adding nodes.
type cursor struct {
	scope
	planner *planner
	stream  *streamSpec
	at      *vertex
	name    string
	spouts  *big.Int // has the bit of the stream id of each spout upstream; never changed
	drpc    string   // the function, if the tuples come from a DRPC call
	group   *group   // set between group_by and the operation that it groups

	origin *origin
	key    config.Value // of the source or operation being lowered
	where  string
}

// begin says which source or operation the next nodes are made for.
func (c *cursor) begin(key config.Value) {
	at := key.Pos()
	c.key = key
	c.origin = &origin{label: c.stream.key.Text() + ": " + key.Text()}
	c.where = fmt.Sprintf("stream %q, %s (%s:%d)", c.stream.key.Text(), key.Text(), filepath.Base(at.File), at.Line)
}

// detail adds to what plans call the current operation.
func (c *cursor) detail(words ...string) {
	const longest = 60
	text := []rune(strings.Join(strings.Fields(config.Listing(words)), " "))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	c.origin.label += " " + string(text)
}

func (c *cursor) moveTo(v *vertex) *vertex {
	v.name, v.origin, v.Stream, v.Where = c.name, c.origin, c.stream.key.Text(), c.where
	c.at = v
	return v
}

// process adds a processor whose output has the cursor's fields as they are now.
func (c *cursor) process(step Step) *vertex { return c.combine(step, c.at) }

func (c *cursor) combine(step Step, inputs ...*vertex) *vertex {
	c.origin.last = c.moveTo(c.planner.addVertex(processorRole, step, c.schema, inputs...))
	return c.at
}

// pass adds processors that stand for Trident's but leave the work to a later node.
func (c *cursor) pass(n int) {
	for range n {
		c.moveTo(c.planner.addPass(c.at))
	}
}

func (c *cursor) partition(grouping Grouping, fields []int) {
	if c.at.role == partitionRole {
		c.pass(1)
		c.at.origin = nil
	}
	c.moveTo(c.planner.addPartition(c.at, grouping, fields))
}

// commit adds a processor that commits, and holds state unless that is nil.
func (c *cursor) commit(step Step, state *stateSpec) {
	if c.drpc != "" {
		report(c.key, "drpc", "a DRPC call only reads; write from a stream that starts at a spout",
			"%s commits, which the stream of DRPC function %q cannot do", c.key.Text(), c.drpc)
	}
	v := c.process(step)
	v.commits, v.state, c.stream.hasEffect = true, state, true
	if state != nil {
		state.vertex, state.state.Writer = v, v.Node
	}
}

// replaceFields starts the fields afresh. They are incomplete unless known is set.
func (c *cursor) replaceFields(schema tuple.Schema, known bool) {
	c.schema, c.open = slices.Clip(schema), !known
}

// startAt puts the cursor on a spout's node.
func (c *cursor) startAt(spout *spoutSpec, schema tuple.Schema, known bool) {
	if spout.vertex == nil {
		v := c.planner.addSpout(spout, schema)
		v.Stream, v.Where = c.stream.key.Text(), c.where
	}
	c.at, c.spouts = spout.vertex, new(big.Int).SetBit(new(big.Int), spout.vertex.streamID, 1)
	c.replaceFields(schema, known)
}

// startNowhere gives a stream a stand-in for a source that is not known.
func (c *cursor) startNowhere(name string) {
	c.spec.vague, c.spec.partial = true, true
	c.startAt(&spoutSpec{spout: &Spout{Name: name, Kind: UnknownSpout}}, nil, false)
	c.spouts = new(big.Int)
}

// input returns a cursor at the end of the spout or stream that v names.
func (c *cursor) input(v config.Value) *cursor {
	in := *c
	spout, stream := c.spec.spouts.byName[v.Text()], c.spec.streams.byName[v.Text()]
	switch {
	case spout != nil && spout.spout.Plugin != nil:
		in.startAt(spout, spout.spout.Plugin.Schema(), true)
	case spout != nil:
		in.startAt(spout, nil, false)
	case stream != nil && stream.end != nil:
		end := stream.end
		in.scope, in.at, in.name, in.spouts, in.drpc = end.scope, end.at, end.name, end.spouts, end.drpc
	default:
		in.startNowhere(v.Text())
	}
	return &in
}

func keysOf(m config.Value) []string {
	var keys []string
	for _, e := range m.Entries() {
		keys = append(keys, e.Key.Text())
	}
	return keys
}

// wantEntries reports whether a map holds something, as it must.
func (c *cursor) wantEntries(m config.Value, what string) bool {
	if len(m.Entries()) > 0 {
		return true
	}
	report(m, "required", "", "%s needs at least one %s", c.key.Text(), what)
	c.spec.partial = true
	return false
}

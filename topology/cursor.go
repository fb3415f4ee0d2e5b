package topology

import (
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

const streamOwner = "this stream"

// node is a node of the logical plan, with its step and what later operations check.
type node struct {
	*logical.Node
	planned *Node       // has the step; assemble fills in the rest
	times   []EventTime // among its output's fields, in their order
	// timesHidden is set if the lack of an event time follows from something else that is
	// reported: a mistake upstream, or an updating input.
	timesHidden  bool
	timesDropped bool // a join within forever is upstream
	// ranking is a first_n upstream that took the versions of a state's rows, or nil.
	ranking *node
}

// cursor is the end of a stream that is being read. Operations move it by adding nodes.
type cursor struct {
	yaml.Scope
	loader   *loader
	stream   *streamDef
	at       *node
	name     string
	spouts   *big.Int       // has the bit of the index of each spout node upstream; never changed
	drpc     string         // the function, if the tuples come from a DRPC call
	group    *group         // set between group_by and the operation that it groups
	ordinals map[string]int // how often the stream has used each operation

	// The source or operation that is being read.
	op           *operation // nil for a source
	key, args    config.Value
	label, where string
}

// begin says which source or operation the next node is made for.
func (c *cursor) begin(op *operation, key, args config.Value) {
	c.op, c.key, c.args, c.label = op, key, args, c.stream.key.Text()+": "+key.Text()
	c.where = fmt.Sprintf("stream %q, %s (%s:%d)", c.stream.key.Text(), key.Text(), filepath.Base(key.Pos().File), key.Pos().Line)
}

// detail adds to what plans call the current operation.
func (c *cursor) detail(words ...string) {
	const longest = 60
	text := []rune(strings.Join(strings.Fields(config.Listing(words)), " "))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	c.label += " " + string(text)
}

// newNode adds a node to the plan, and leaves the cursor where it is.
func (c *cursor) newNode(n *logical.Node, step Step) *node {
	added := &node{Node: n, planned: &Node{Step: step, Stream: c.stream.key.Text(), Where: c.where}}
	c.loader.plan.Add(n)
	c.loader.nodes = append(c.loader.nodes, added)
	return added
}

// edge returns an edge from the end of the stream, which is grouped after group_by.
func (c *cursor) edge() logical.Edge {
	if c.group != nil {
		return c.groupedEdge(ByFields, c.group.key)
	}
	return c.groupedEdge("", nil)
}

func (c *cursor) groupedEdge(grouping Grouping, fields []int) logical.Edge {
	return logical.Edge{From: c.at.Node, Name: c.name, Grouping: logical.Grouping(grouping), Fields: fields}
}

// add moves the cursor to a new node, whose output has the cursor's fields as they are now.
func (c *cursor) add(kind logical.Kind, step Step, inputs ...logical.Edge) *node {
	id := ID{Kind: "stream", Name: c.stream.key.Text(), Operation: c.key.Text(), Ordinal: c.ordinals[c.key.Text()]}
	c.ordinals[id.Operation]++
	n := c.newNode(&logical.Node{
		ID: id, Span: config.Entry{Key: c.key, Value: c.args}, Label: c.label, Name: c.name,
		Kind: kind, Inputs: inputs, Output: logical.Output{Schema: slices.Clip(c.Schema)},
	}, step)
	c.loader.carryTimes(n)
	if c.op != nil && c.op.keepsKey {
		n.ranking = c.at.ranking
		n.Key = c.at.Key.After(len(n.Schema), func(field int) int { return n.copied(0, field) })
	}
	c.at = n
	return n
}

// process adds a node that works on the stream's tuples wherever they are.
func (c *cursor) process(step Step) *node { return c.add(logical.Local, step, c.edge()) }

// copied returns the field of input number side that an output field is a copy of, or -1.
func (n *node) copied(side, field int) int {
	return copiedField(n.planned.Step, n.Inputs[0].From.Schema, n.Schema, side, field)
}

// commit marks the node just added as one that commits.
func (c *cursor) commit() {
	if c.drpc != "" {
		diag.Errorf(c.key, "drpc", "a DRPC call only reads; write from a stream that starts at a spout",
			"%s commits, which the stream of DRPC function %q cannot do", c.key.Text(), c.drpc)
	}
	c.at.Commits, c.stream.hasEffect = true, true
}

// store says what the node just added keeps under its own id.
func (c *cursor) store(signature logical.Signature) {
	c.commit()
	c.at.storeAs(c.at.ID, signature)
}

// storeWithoutEffect is store for a node that does not by itself give its stream an effect.
func (c *cursor) storeWithoutEffect(signature logical.Signature) {
	hadEffect := c.stream.hasEffect
	c.store(signature)
	c.stream.hasEffect = hadEffect
}

func (n *node) storeAs(id ID, signature logical.Signature) {
	if slices.ContainsFunc(n.Inputs, func(in logical.Edge) bool { return in.From.Updating }) {
		signature = logical.OfUpdates{Signature: signature}
	}
	n.Stored = &Stored{ID: id, Signature: signature}
}

// writeState makes the node just added the writer of a state, which is nil after a mistake.
func (c *cursor) writeState(state *stateDef, signature logical.Rows) {
	c.commit()
	if state == nil {
		return
	}
	c.at.storeAs(state.state.id(), signature)
	c.at.State, state.logical.Node, state.state.Writer, state.written = &state.logical, c.at.Node, c.at.planned, new(*c)
	if ttl := state.Value.Get("ttl"); ttl.IsSet() && c.at.Updating {
		diag.Errorf(ttl, "updating", "remove it, since a row goes when it is withdrawn; a state that an append-only stream writes can have a ttl",
			"state %q cannot have a ttl, because the updating stream %q writes it", state.state.Name, c.stream.key.Text())
	}
}

// replaceFields starts the fields afresh. They are incomplete unless known is set.
func (c *cursor) replaceFields(schema tuple.Schema, known bool) {
	c.Schema, c.Open = slices.Clip(schema), !known
}

// startAt puts the cursor on a spout's node.
func (c *cursor) startAt(spout *spoutDef, schema tuple.Schema, known bool) {
	if spout.node == nil {
		spout.node = c.newSpoutNode(spout, schema)
	}
	c.at, c.spouts = spout.node, new(big.Int).SetBit(new(big.Int), spout.node.Index, 1)
	c.replaceFields(schema, known)
}

// startNowhere gives a stream a stand-in for a source that is not known.
func (c *cursor) startNowhere(name string) {
	c.File.Uncertain, c.File.Partial = true, true
	c.startAt(&spoutDef{spout: &Spout{Name: name, Kind: UnknownSpout}}, nil, false)
	c.spouts = new(big.Int)
}

// input returns a cursor at the end of the spout or stream that v names.
func (c *cursor) input(v config.Value) *cursor {
	in := *c
	spout, stream := c.loader.spouts.ByName[v.Text()], c.loader.streams.ByName[v.Text()]
	switch {
	case spout != nil && spout.spout.Plugin != nil:
		in.startAt(spout, spout.spout.Plugin.Schema(), true)
	case spout != nil:
		in.startAt(spout, nil, false)
	case stream != nil && stream.end != nil:
		end := stream.end
		in.Scope, in.at, in.name, in.spouts, in.drpc = end.Scope, end.at, end.name, end.spouts, end.drpc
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
	diag.Errorf(m, "required", "", "%s needs at least one %s", c.key.Text(), what)
	c.File.Partial = true
	return false
}

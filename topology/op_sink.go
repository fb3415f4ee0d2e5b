package topology

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

var opSink = &operation{
	name: "sink", usage: "sink: NAME",
	doc:          "Writes tuples to a sink, and passes them on.",
	shape:        config.String,
	keepsKey:     true,
	takesUpdates: true,
	lower:        lowerSink,
}

// Write sends tuples to a sink, and passes them on. If they are updating and there is no
// key, Encode takes their fields and then ChangeField.
type Write struct {
	Sink   *Sink
	Encode plugins.Encoder
	Key    []int         // set for a keyed sink
	Delete *expr.Program // or nil
	// EncodeDeletions takes the tuples for which Delete holds, or the rows that an updating
	// stream removes. It is nil for a report.
	EncodeDeletions plugins.Encoder

	bindDeletions func() plugins.Encoder // nil unless the sink has a key and can delete
}

// Deletions returns an encoder like EncodeDeletions, even if the stream itself deletes nothing. It is nil
// if the sink cannot delete these tuples.
func (s *Write) Deletions() plugins.Encoder {
	if s.EncodeDeletions != nil || s.bindDeletions == nil {
		return s.EncodeDeletions
	}
	return s.bindDeletions()
}

// ChangeField is -1 for a withdrawn row and 1 for an added one.
var ChangeField = tuple.Field{Name: "change", Type: tuple.Int}

func lowerSink(c *cursor, u use) {
	c.detail(u.args.Text())
	sink := c.loader.sinks.Find(c.File, u.args)
	if sink == nil {
		c.process(&Write{})
		c.commit()
		return
	}
	in := c.Scope
	in.Owner = "stream \"" + c.stream.key.Text() + "\""
	step := sink.bind(u.args, in)
	if sink.isKeyed() {
		c.noteRanking()
	}
	n := c.process(step)
	c.commit()
	if !sink.isReport() && !n.Updating {
		return
	}
	rows := logical.Rows{Key: c.Schema.Pick(step.Key)}
	// Other keyed sinks' values are stored as opaque bytes, so those fields may be edited.
	if sink.isReport() || !sink.isKeyed() {
		rows.Values = c.Schema.Pick(yaml.OtherFields(c.Schema, step.Key))
	}
	n.storeAs(ID{Kind: "sink", Name: sink.sink.Name}, rows)
}

func (*Write) reads(_ int, _, input []bool) { markAll(input) }

func (*Write) definition() string { return "" }

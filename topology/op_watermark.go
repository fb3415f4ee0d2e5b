package topology

import (
	"slices"

	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var opWatermark = &operation{
	name: "watermark", usage: "watermark: {field: FIELD, delay: 10s}",
	doc:      "Gives a computed time a watermark, so that windows, joins and over can use it.",
	shape:    watermarkShape,
	keepsKey: true,
	instead:  "group rows by time with truncate_time and persistent_aggregate",
	lower:    lowerWatermark,
}

// AssignWatermark passes tuples on, and keeps a watermark for one of their fields.
type AssignWatermark struct{ *Watermark }

func lowerWatermark(c *cursor, u use) {
	c.detail(u.args.Get("field").Written())
	if c.drpc != "" {
		diag.Errorf(c.key, "drpc", "put it in a stream that starts at a spout", "a DRPC call has no event time")
	}
	step := &AssignWatermark{c.loader.readWatermarkKeys(c.Scope, u.args)}
	if step.Watermark == nil {
		c.process(&Pass{}).timesHidden = true
		return
	}
	n := c.process(step)
	n.storeAs(n.ID, logical.Watermark{})
	step.Timeline = &Timeline{Holder: n.planned}
	n.times = append(slices.DeleteFunc(n.times, func(t EventTime) bool { return t.Field == step.Field }), step.EventTime)
	slices.SortFunc(n.times, func(a, b EventTime) int { return a.Field - b.Field })
	for i, upstream := range c.loader.nodes {
		if read, isSpout := upstream.planned.Step.(*Read); isSpout && c.spouts.Bit(i) == 1 {
			read.Spout.FeedsWatermark = true
		}
	}
}

func (s *AssignWatermark) reads(_ int, output, input []bool) {
	markKept(input, output)
	input[s.Field] = true
}

func (*AssignWatermark) definition() string { return "" }

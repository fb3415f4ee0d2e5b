package topology

import (
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

// Timeline is a watermark: a promise that later tuples have no earlier time.
//
// It is a spout's own, or that of a node that assigns it or holds tuples back, or else the least of
// its inputs.
type Timeline struct {
	Spout  *Spout
	Holder *Node
	Inputs []*Timeline
	// Used is set if some operation waits for it.
	Used bool
}

// EventTime is a time field and the watermark that applies to it.
type EventTime struct {
	Field    int
	Timeline *Timeline
}

// name returns the name of the field, which is empty if there is no watermark.
func (t EventTime) name(schema tuple.Schema) string {
	if t.Timeline == nil {
		return ""
	}
	return schema[t.Field].Name
}

// carryTimes finds the event times among a new node's fields.
func (l *loader) carryTimes(n *node) {
	var inputs []*node
	for _, edge := range n.Inputs {
		inputs = append(inputs, l.nodes[edge.From.Index])
	}
	n.timesHidden = slices.ContainsFunc(inputs, func(in *node) bool { return in.timesHidden })
	n.timesDropped = slices.ContainsFunc(inputs, func(in *node) bool { return in.timesDropped })
	if n.Updating || !slices.ContainsFunc(inputs, func(in *node) bool { return len(in.times) > 0 }) {
		return
	}
	for field, f := range n.Schema {
		if f.Type != tuple.Time {
			continue
		}
		if watermark := least(n.watermarksInto(field, inputs)); watermark != nil {
			n.times = append(n.times, EventTime{field, watermark})
		}
	}
}

// watermarksInto returns the watermark of each input that fills a field, or none if one has none.
func (n *node) watermarksInto(field int, inputs []*node) []*Timeline {
	var watermarks []*Timeline
	for side, in := range inputs {
		from := n.copied(side, field)
		if from < 0 {
			continue
		}
		watermark := in.watermarkOf(from)
		if watermark == nil {
			return nil
		}
		if !slices.Contains(watermarks, watermark) {
			watermarks = append(watermarks, watermark)
		}
	}
	return watermarks
}

func least(watermarks []*Timeline) *Timeline {
	switch len(watermarks) {
	case 0:
		return nil
	case 1:
		return watermarks[0]
	}
	return &Timeline{Inputs: watermarks}
}

func (n *node) watermarkOf(field int) *Timeline {
	i, found := slices.BinarySearchFunc(n.times, field, func(t EventTime, field int) int { return t.Field - field })
	if !found {
		return nil
	}
	return n.times[i].Timeline
}

func (t *Timeline) use() {
	if t.Used {
		return
	}
	t.Used = true
	for _, in := range t.Inputs {
		in.use()
	}
}

// eventTime checks `time: FIELD`. The watermark is nil after a mistake.
func (c *cursor) eventTime(v config.Value) EventTime {
	field := -1
	if v.IsValid() {
		field = c.Field(v)
	}
	if field < 0 {
		c.File.Partial = true
		return EventTime{Field: -1}
	}
	watermark := c.at.watermarkOf(field)
	switch f := c.Schema[field]; {
	case watermark != nil:
		watermark.use()
		return EventTime{field, watermark}
	case wantTime(v, f) && !c.at.timesHidden:
		diag.Errorf(v, "event-time", c.eventTimeHint(), "field %q of %s has no watermark", f.Name, c.Owner)
	}
	c.File.Partial = true
	return EventTime{Field: field}
}

func wantTime(at config.Value, f tuple.Field) bool {
	if f.Type != tuple.Time && !yaml.IsUnknown(f) {
		diag.Errorf(at, "event-time", "declare it in its spout as {type: time}, with a format such as unix_ms if it is a number",
			"field %q is %s, not a time", f.Name, yaml.Article(f.Type))
	}
	return f.Type == tuple.Time
}

// eventTimes returns the stream's event times, in order of field.
func (c *cursor) eventTimes() []EventTime { return c.at.times }

func (c *cursor) eventTimeHint() string {
	var names []string
	for _, t := range c.eventTimes() {
		names = append(names, c.at.Schema[t.Field].Name)
	}
	if len(names) > 0 {
		return "these fields have one: " + config.Listing(names)
	}
	if c.at.timesDropped {
		return "a join within forever has no watermark; give it a range of time instead, as in within: 5m"
	}
	return "give each spout watermark: {field: FIELD, delay: 2s}; a copy of that field keeps it, and a computed time gets one from the operation watermark, with the same keys"
}

// holdBack is for a node that buffers tuples, so that its output lags behind its input. It
// gives the node just added a watermark of its own for each list of output fields, derived
// from the given inputs. No other field remains an event time.
func (c *cursor) holdBack(inputs []*Timeline, fields ...[]int) []*Timeline {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(t *Timeline) bool { return t == nil })
	for _, in := range inputs {
		in.use()
	}
	var held []*Timeline
	c.at.times = nil
	for _, list := range fields {
		watermark := &Timeline{Holder: c.at.planned, Inputs: inputs}
		held = append(held, watermark)
		for _, field := range list {
			c.at.times = append(c.at.times, EventTime{field, watermark})
		}
	}
	slices.SortFunc(c.at.times, func(a, b EventTime) int { return a.Field - b.Field })
	return held
}

var lateKey = config.Field{Name: "late", Shape: config.String, Doc: "A sink for the tuples that come too late."}

// lateSink checks `late: SINK` for tuples with the cursor's fields. It is nil if v is unset.
func (c *cursor) lateSink(v config.Value) *Write {
	if !v.IsSet() {
		return nil
	}
	sink := c.loader.sinks.Find(c.File, v)
	if sink == nil {
		return nil
	}
	if sink.isReport() {
		diag.Errorf(v, "sink", "remove its key, or name another sink", "sink %q keeps one row a key, so it would lose late tuples", v.Text())
	}
	return sink.bind(v, c.Scope)
}

package topology

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// Timeline is a watermark: a promise that later tuples have no earlier time.
//
// It is a spout's own, or that of a node that holds tuples back, or else the least of
// its inputs.
type Timeline struct {
	Spout  *Spout
	Holder *Node
	Inputs []*Timeline
	// Used is set if some operation waits for it.
	Used bool
}

// EventTime is a time field and the watermark that speaks for it.
type EventTime struct {
	Field    int
	Timeline *Timeline
}

// carrier is a step that moves or overwrites fields. Any other step is taken to keep
// each field of its first input that has the same place, name and type in the output.
type carrier interface {
	// copied returns the field of input number side that an output field is a copy of, or -1.
	copied(side, field int) int
}

// carryTimes finds the event times among a new vertex's fields.
func (v *vertex) carryTimes() {
	v.timesHidden = slices.ContainsFunc(v.inputs, func(in *vertex) bool { return in.timesHidden })
	if !slices.ContainsFunc(v.inputs, func(in *vertex) bool { return len(in.times) > 0 }) {
		return
	}
	for field, f := range v.Schema {
		if f.Type != tuple.Time {
			continue
		}
		if timeline := least(v.timelinesInto(field)); timeline != nil {
			v.times = append(v.times, EventTime{field, timeline})
		}
	}
}

// timelinesInto returns the timeline of each input that fills a field, or none if one has none.
func (v *vertex) timelinesInto(field int) []*Timeline {
	var timelines []*Timeline
	for side, in := range v.inputs {
		from := -1
		if step, moves := v.Step.(carrier); moves {
			from = step.copied(side, field)
		} else if side == 0 && field < len(in.Schema) && in.Schema[field] == v.Schema[field] {
			from = field
		}
		if from < 0 {
			continue
		}
		timeline := in.timelineOf(from)
		if timeline == nil {
			return nil
		}
		if !slices.Contains(timelines, timeline) {
			timelines = append(timelines, timeline)
		}
	}
	return timelines
}

func least(timelines []*Timeline) *Timeline {
	switch len(timelines) {
	case 0:
		return nil
	case 1:
		return timelines[0]
	}
	return &Timeline{Inputs: timelines}
}

func (v *vertex) timelineOf(field int) *Timeline {
	i, found := slices.BinarySearchFunc(v.times, field, func(t EventTime, field int) int { return t.Field - field })
	if !found {
		return nil
	}
	return v.times[i].Timeline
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

// eventTime checks `time: FIELD`. The timeline is nil after a mistake.
func (c *cursor) eventTime(v config.Value) EventTime {
	field := -1
	if v.IsValid() {
		field = c.field(v)
	}
	if field < 0 {
		c.spec.partial = true
		return EventTime{Field: -1}
	}
	timeline := c.at.timelineOf(field)
	switch f := c.schema[field]; {
	case timeline != nil:
		timeline.use()
		return EventTime{field, timeline}
	case wantTime(v, f) && !c.at.timesHidden:
		report(v, "event-time", c.eventTimeHint(), "field %q of %s has no watermark", f.Name, c.owner)
	}
	c.spec.partial = true
	return EventTime{Field: field}
}

func wantTime(at config.Value, f tuple.Field) bool {
	if f.Type != tuple.Time && !isUnknown(f) {
		report(at, "event-time", "declare it in its spout as {type: time}, with a format such as unix_ms if it is a number",
			"field %q is %s, not a time", f.Name, article(f.Type))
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
	return "give each spout watermark: {field: FIELD, delay: 2s}; a copy of that field keeps it, but a computed time does not"
}

// holdBack is for a node that gives tuples out in a later batch than it takes them. It
// gives the node just added a timeline of its own for each list of output fields, which
// waits for the given inputs. No other field remains an event time.
func (c *cursor) holdBack(inputs []*Timeline, fields ...[]int) []*Timeline {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(t *Timeline) bool { return t == nil })
	for _, in := range inputs {
		in.use()
	}
	var held []*Timeline
	c.at.times = nil
	for _, list := range fields {
		timeline := &Timeline{Holder: c.at.Node, Inputs: inputs}
		held = append(held, timeline)
		for _, field := range list {
			c.at.times = append(c.at.times, EventTime{field, timeline})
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
	sink := c.spec.sinks.find(c.spec, v)
	if sink == nil {
		return nil
	}
	if _, isReport := sink.sink.Plugin.(plugins.ReportSink); isReport {
		report(v, "sink", "remove its key, or name another sink", "sink %q keeps one row a key, so it would lose late tuples", v.Text())
	}
	return sink.bind(v, c.scope)
}

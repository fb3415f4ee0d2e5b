package topology

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var opOver = &operation{
	name: "over", usage: "over: {aggregate: {FIELD: AGGREGATE}}",
	doc: "Adds to each tuple aggregates of its group's earlier tuples, across batches.",
	shape: config.Object(
		config.Field{Name: "aggregate", Shape: callsShape, Required: true, Doc: "The results, as in aggregate: {prev: last(country)}."},
		config.Field{Name: "inclusive", Shape: config.Bool, Default: "false", Doc: "Counts the tuple itself too."},
		config.Field{Name: "time", Shape: config.String, Doc: "A watermarked field that gives the tuples' order. Without it, input order counts."},
		config.Field{Name: "within", Shape: config.Duration, Doc: "Counts only the tuples that are at most this much earlier in time."},
		lateKey,
	),
	groupable: true,
	keepsKey:  true,
	instead:   "aggregate each group with persistent_aggregate, and join that stream back with within: forever",
	lower:     lowerOver,
}

// Over adds aggregates of the earlier tuples with the same key.
type Over struct {
	Key       []int
	Calls     []Call
	Targets   []int // for each call, a position in the output
	Inclusive bool

	// The rest is for event order, in which Time has a watermark.
	Time   EventTime
	Within *time.Duration // or nil for all earlier tuples
	Late   *Write         // or nil
	Output *Timeline
}

func lowerOver(c *cursor, u use) {
	calls := u.args.Get("aggregate")
	a := c.aggregation(calls)
	step := &Over{Key: a.key, Calls: a.calls, Inclusive: u.args.Get("inclusive").Bool()}
	step.readOrder(c, u.args)
	c.detail(keysOf(calls)...)
	signature := logical.Over{Key: c.Schema.Pick(a.key), Calls: signatures(a.calls), Within: step.Within}
	if step.Time.Timeline != nil {
		signature.Input = &logical.Buffered{Fields: slices.Clip(c.Schema), Time: step.Time.name(c.Schema)}
	}
	times := c.eventTimes()
	for i, e := range calls.Entries() {
		step.Targets = append(step.Targets, c.Put(e.Key, tuple.Field{Name: e.Key.Text(), Type: a.calls[i].Aggregate.Result}))
	}
	c.Open = c.Open || len(a.calls) == 0
	c.add(logical.Gathering, step, c.edge())
	c.store(signature)
	if step.Time.Timeline != nil {
		fields := slices.DeleteFunc(fieldsOn(times, step.Time.Timeline), func(field int) bool { return step.copied(0, field) < 0 })
		step.Output = c.holdBack([]*Timeline{step.Time.Timeline}, fields)[0]
	}
}

func (s *Over) readOrder(c *cursor, args config.Value) {
	order := args.Get("time")
	if !order.IsSet() {
		for _, option := range []string{"within", "late"} {
			if v := args.Get(option); v.IsSet() && order.IsValid() {
				diag.Errorf(v, "required", "add time: FIELD; "+c.eventTimeHint(), "%s needs the tuples in event order", option)
			}
		}
		c.lateSink(args.Get("late")) // so that the sink is not reported as unused too
		return
	}
	s.Time, s.Late = c.eventTime(order), c.lateSink(args.Get("late"))
	if within := args.Get("within"); within.IsSet() {
		s.Within, c.File.Partial = new(within.Duration()), c.File.Partial || !within.IsValid()
	}
}

// fieldsOn returns the fields that a watermark applies to.
func fieldsOn(times []EventTime, watermark *Timeline) (fields []int) {
	for _, t := range times {
		if t.Timeline == watermark {
			fields = append(fields, t.Field)
		}
	}
	return fields
}

func (s *Over) copied(_, field int) int {
	if slices.Contains(s.Targets, field) {
		return -1
	}
	return field
}

func (s *Over) reads(_ int, output, input []bool) {
	if s.Time.Timeline != nil {
		markAll(input) // a stream added before the tuples are released may read any field
		return
	}
	for field := range input {
		input[field] = input[field] || output[field] && s.copied(0, field) >= 0
	}
	markCalls(input, s.Key, s.Calls)
}

func (s *Over) definition() string {
	return fmt.Sprint("over ", s.Key, spellCalls(s.Calls), s.Targets, s.Inclusive, s.Time.Timeline != nil, s.Time.Field, s.Within)
}

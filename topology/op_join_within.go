package topology

import (
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var joinWithinKeys = []config.Field{
	{
		Name: "within", Shape: config.OneOf(config.Duration, config.Enum(forever), config.ListOf(config.SignedDuration)),
		Doc: "Joins two inputs across batches, when the second's event time less the first's is in this range: [0s, 15m], or 5m for [-5m, 5m]. With forever, any two current rows may match.",
	},
	{Name: "time", Shape: namesShape, Doc: "With within, each input's event time, as in time: [ordered_at, paid_at]. Needed only if an input has several."},
	lateKey,
}

// JoinWithin joins two inputs across batches. Its output is as for Join.
type JoinWithin struct {
	Join
	// Tuples match if the second's time less the first's is from Low to High.
	Low, High time.Duration
	Times     [2]EventTime
	Late      [2]*Write // or nil
	// Outputs has the watermark of the output's fields that hold the first input's time,
	// the second's, and that of the key's fields that hold both.
	Outputs [3]*Timeline
}

// refuseWithoutWithin reports the keys that mean nothing in a join within one batch.
func refuseWithoutWithin(c *cursor, args config.Value) {
	for _, option := range []string{"time", "late"} {
		if v := args.Get(option); v.IsSet() {
			diag.Errorf(v, "required", "add within: 5m", "%s is for a join across batches", option)
			c.File.Uncertain = true
		}
	}
}

func lowerJoinWithin(c *cursor, args config.Value, sides []side, join *Join, edges []logical.Edge) {
	step := &JoinWithin{Join: *join}
	step.Low, step.High = c.joinRange(args.Get("within"))
	named := args.Get("time").Items()
	if v := args.Get("time"); v.IsSet() && v.IsValid() && len(named) != 2 {
		diag.Errorf(v, "event-time", "write time: [FIELD, FIELD]", "time needs one field for each of the two inputs")
	}
	for i, s := range sides {
		if len(named) == 2 {
			step.Times[i] = s.eventTime(named[i])
		} else {
			step.Times[i] = s.joinTime(join.Sides[i].Key)
		}
		step.Late[i] = s.lateSink(args.Get("late"))
	}
	c.add(logical.Local, step, edges...)
	signature := logical.IntervalJoin{Join: join.signature(sides), Low: step.Low, High: step.High}
	for i, s := range sides {
		signature.Join.Inputs[i].Time = step.Times[i].name(s.Schema)
	}
	c.store(signature)
	copy(step.Outputs[:], c.holdBack([]*Timeline{step.Times[0].Timeline, step.Times[1].Timeline}, step.timeFields(sides, len(c.Schema))...))
}

func (c *cursor) joinRange(v config.Value) (low, high time.Duration) {
	ends := v.Items()
	switch {
	case !v.IsValid() || slices.ContainsFunc(ends, func(end config.Value) bool { return !end.IsValid() }):
	case !v.IsList():
		return -v.Duration(), v.Duration()
	case len(ends) != 2:
		diag.Errorf(v, "type", "write within: [0s, 15m], or within: 5m for 5m either way", "within is one duration, or a list of two")
	case ends[0].Duration() > ends[1].Duration():
		diag.Errorf(v, "type", "put the lesser first", "within runs from %s down to %s, so nothing could match", ends[0].Text(), ends[1].Text())
	default:
		return ends[0].Duration(), ends[1].Duration()
	}
	c.File.Partial = true
	return 0, 0
}

// joinTime returns a side's first event time in the key, or else its only one.
func (s side) joinTime(key []int) EventTime {
	for _, field := range key {
		if watermark := s.at.watermarkOf(field); watermark != nil {
			return EventTime{field, watermark}
		}
	}
	times := s.eventTimes()
	switch {
	case len(times) > 0 && len(fieldsOn(times, times[0].Timeline)) == len(times):
		return times[0]
	case len(times) > 0:
		diag.Errorf(s.ref, "event-time", "choose with time: [FIELD, FIELD], one for each input; "+s.eventTimeHint(), "%s has several event times", s.Owner)
	case !s.at.timesHidden:
		diag.Errorf(s.ref, "event-time", s.eventTimeHint(), "a join with within needs event time, and no field of %s has a watermark", s.Owner)
	}
	s.File.Partial = true
	return EventTime{Field: -1}
}

// timeFields returns the output's fields for each of the Outputs.
func (s *JoinWithin) timeFields(sides []side, width int) [][]int {
	holdsTime := func(side, field int) bool {
		watermark := s.Times[side].Timeline
		return watermark != nil && sides[side].at.watermarkOf(s.copied(side, field)) == watermark
	}
	// A tuple of the other side that matches nothing would fill a field of the key.
	isOnlyFrom := func(side, field int) bool { return s.copied(1-side, field) < 0 || !s.Sides[side].Optional }
	lists := make([][]int, len(s.Outputs))
	for field := range width {
		switch first, second := holdsTime(0, field), holdsTime(1, field); {
		case first && second:
			lists[2] = append(lists[2], field)
		case first && isOnlyFrom(0, field):
			lists[0] = append(lists[0], field)
		case second && isOnlyFrom(1, field):
			lists[1] = append(lists[1], field)
		}
	}
	return lists
}

// reads marks every field, since a stream that is added while tuples are stored may read any.
func (*JoinWithin) reads(_ int, _, input []bool) { markAll(input) }

func (s *JoinWithin) definition() string {
	return fmt.Sprint("join within ", s.Sides, s.Low, s.High, s.Times[0].Field, s.Times[1].Field)
}

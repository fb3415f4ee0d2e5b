package topology

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/yaml"
)

const (
	processingTime = "processing"
	maxWindowSize  = 36500 * 24 * time.Hour
	// maxOverlap bounds the windows that one tuple is in, each of which gives a tuple.
	maxOverlap = 1_000_000
)

// lengthShape is a duration or a number of tuples. The text tells which.
var lengthShape = config.OneOf(config.String, countShape)

var opWindow = &operation{
	name: "window", usage: "window: {tumbling: 1m, time: FIELD, aggregate: {FIELD: AGGREGATE}}",
	doc: "Aggregates across batches by spans of time or runs of tuples, and gives a tuple for each group when its window closes.",
	shape: config.Object(
		config.Field{Name: "tumbling", Shape: lengthShape, Doc: "Back-to-back windows of this duration, of this many tuples, or of a week, month, quarter or year."},
		config.Field{Name: "sliding", Doc: "Overlapping windows, as in sliding: {size: 1m, every: 10s}.", Shape: config.Object(
			config.Field{Name: "size", Shape: lengthShape, Required: true, Doc: "How long each window is: a duration, or a number of tuples."},
			config.Field{Name: "every", Shape: lengthShape, Required: true, Doc: "How far apart windows are: a duration, or a number of tuples."},
		)},
		config.Field{Name: "session", Shape: config.Duration, Doc: "A window for each burst of a group's tuples, ending this long after its last."},
		config.Field{Name: "time", Shape: config.String, Doc: "A field with a watermark, or the word processing for the clock."},
		config.Field{Name: "zone", Shape: config.String, Doc: "Aligns windows to the days of a time zone, such as Europe/Paris."},
		config.Field{Name: "aggregate", Shape: callsShape, Required: true, Doc: "The results, as in aggregate: {n: count()}."},
		lateKey,
		config.Field{Name: "early", Shape: config.Bool, Default: "false", Doc: "Gives each open window's result so far, as an updating stream."},
	),
	groupable: true,
	instead:   `group by a span of time, as in each: {hour: 'truncate_time(at, "1h")'}, and use persistent_aggregate`,
	lower:     lowerWindow,
}

// WindowMeasure is what a window's size is a size of.
type WindowMeasure string

// The measures.
const (
	ByEventTime      WindowMeasure = "event time"
	ByProcessingTime WindowMeasure = "processing time"
	ByCount          WindowMeasure = "count"
)

// Window aggregates across batches. Its output is the key's fields, then the window's
// start and end unless it counts tuples, then the results.
type Window struct {
	Key     []int
	Calls   []Call
	Measure WindowMeasure
	// Size and Every are nanoseconds or tuples, and equal if the window tumbles.
	// A session's Size is its gap, and its Every is 0.
	Size, Every int64
	// Calendar is set for tumbling weeks, months and the like. Size is then the longest of them.
	Calendar timefmt.Period
	Zone     *timefmt.Zone // or nil
	Time     EventTime     // of the input, if it measures event time
	Late     *Write        // or nil
	// Early makes the output updating: it has each open window's result so far.
	Early bool
	// Starts and Ends are the watermarks of the output's bounds.
	Starts, Ends *Timeline
}

func lowerWindow(c *cursor, u use) {
	a := c.aggregation(u.args.Get("aggregate"))
	step := &Window{Key: a.key, Calls: a.calls, Early: u.args.Get("early").Bool()}
	known := c.windowLengths(step, u.args)
	if step.Measure == ByCount {
		refuseKeys(u.args, "a window that counts tuples", "to measure time, give the size a unit, as in 10s", "time", "zone", "late", "early")
	} else if known || u.args.Get("time").IsSet() {
		c.windowTime(step, u.args)
	}
	if known && step.Measure != ByCount {
		step.readZone(u.args.Get("zone"))
	}
	step.Late = c.lateSink(u.args.Get("late"))
	signature := step.signature(c.Schema)
	c.Scope = a.output
	if step.Measure != ByCount {
		c.insertBounds(u, len(a.key))
	}
	c.Open, c.File.Partial = c.Open || !known, c.File.Partial || !known
	c.add(logical.Gathering, step, c.edge()).Versions = nil
	c.storeWithoutEffect(signature)
	c.stream.hasEffect = c.stream.hasEffect || u.args.Get("late").IsSet()
	if step.Measure == ByCount {
		c.holdBack(nil)
		return
	}
	held := c.holdBack([]*Timeline{step.Time.Timeline}, []int{len(a.key)}, []int{len(a.key) + 1})
	step.Starts, step.Ends = held[0], held[1]
	if step.Early {
		c.startUpdating(leadingKey(len(a.key) + 2))
	}
}

func (s *Window) signature(input tuple.Schema) logical.Window {
	return logical.Window{
		Measure: string(s.Measure), Counts: s.Measure == ByCount, Size: s.Size, Every: s.Every, Early: s.Early, Calendar: string(s.Calendar),
		Time: s.Time.name(input), Zone: s.zoneName(), Key: input.Pick(s.Key), Calls: signatures(s.Calls),
	}
}

func (s *Window) zoneName() string {
	if s.Zone == nil {
		return ""
	}
	return s.Zone.Location().String()
}

// windowLengths reads the kind and size, and reports whether they are sound.
func (c *cursor) windowLengths(step *Window, args config.Value) bool {
	kinds := slices.DeleteFunc([]string{"tumbling", "sliding", "session"}, func(kind string) bool { return !args.Get(kind).IsSet() })
	switch {
	case len(kinds) == 0 && args.Get("tumbling").IsValid() && args.Get("sliding").IsValid() && args.Get("session").IsValid():
		diag.Errorf(c.key, "required", "as in tumbling: 1m, sliding: {size: 1m, every: 10s} or session: 5m", "window needs tumbling, sliding or session")
	case len(kinds) > 1:
		diag.Errorf(args.Get(kinds[1]), "value", "write two windows, each in a stream of its own", "a window cannot be both %s and %s", kinds[0], kinds[1])
	}
	if len(kinds) != 1 {
		return false
	}
	v := args.Get(kinds[0])
	if kinds[0] == "sliding" {
		c.detail("sliding " + v.Get("size").Written() + " every " + v.Get("every").Written())
		return step.readSliding(v.Get("size"), v.Get("every"))
	}
	c.detail(kinds[0] + " " + v.Written())
	if period := timefmt.Period(v.Text()); kinds[0] == "tumbling" && period.Longest() > 0 {
		step.Calendar, step.Size, step.Every = period, int64(period.Longest()), int64(period.Longest())
		return true
	}
	step.Size, step.Measure = readLength(v)
	if kinds[0] == "tumbling" {
		step.Every = step.Size
	}
	return step.Size > 0
}

// readLength returns 0 after a mistake. The measure of a duration is not yet known.
func readLength(v config.Value) (int64, WindowMeasure) {
	if !v.IsValid() || !v.IsSet() {
		return 0, ""
	}
	if strings.Trim(v.Text(), "0123456789_+- ") == "" {
		return v.As(countShape).Int(), ByCount
	}
	if timefmt.Period(v.Text()).Longest() > 0 {
		diag.Errorf(v, "value", "write tumbling: "+v.Text()+", or give a duration such as 30d", "only a tumbling window can follow the calendar")
		return 0, ""
	}
	v = v.As(config.Duration)
	switch {
	case !v.IsValid():
	case v.Duration() == 0:
		diag.Errorf(v, "value", "", "a window cannot be 0s long")
	case v.Duration() > maxWindowSize:
		diag.Errorf(v, "limit", "to aggregate over all time, use persistent_aggregate", "%s passes the limit of 36500d for a window", v.Written())
	default:
		return int64(v.Duration()), ""
	}
	return 0, ""
}

func (s *Window) readSliding(size, every config.Value) bool {
	var everyMeasure WindowMeasure
	s.Size, s.Measure = readLength(size)
	s.Every, everyMeasure = readLength(every)
	switch {
	case s.Size == 0 || s.Every == 0:
	case s.Measure != everyMeasure:
		diag.Errorf(every, "type", "give both a unit, as in {size: 1m, every: 10s}, or neither", "size and every must both be durations, or both numbers of tuples")
	case s.Every > s.Size:
		diag.Errorf(every, "value", "size is the length of a window, and every the step from one to the next",
			"every is greater than size, so some tuples would be in no window")
	case s.Measure != ByCount && s.Size/s.Every > maxOverlap:
		diag.Errorf(every, "limit", "make every longer", "each tuple would be in more windows than the limit of 1,000,000")
	default:
		return true
	}
	s.Measure = ""
	return false
}

func (c *cursor) windowTime(step *Window, args config.Value) {
	switch v := args.Get("time"); {
	case !v.IsValid():
		c.File.Partial = true
	case !v.IsSet():
		diag.Errorf(c.key, "required", "add time: processing for the clock, or time: FIELD for event time; "+c.eventTimeHint(), `window needs the key "time"`)
	case v.Text() == processingTime:
		step.Measure = ByProcessingTime
		refuseKeys(args, "a window in processing time", "no tuple is late by the clock", "late")
	default:
		step.Measure, step.Time = ByEventTime, c.eventTime(v)
	}
}

func (s *Window) readZone(v config.Value) {
	if !v.IsSet() || !v.IsValid() {
		return
	}
	var err error
	s.Zone, err = timefmt.LoadZone(v.Text())
	switch {
	case err != nil:
		diag.Errorf(v, "value", "", "%v", err)
	case s.Every == 0:
		diag.Errorf(v, "value", "a session starts with its first tuple", "a session takes no zone")
	case s.Every%int64(time.Second) != 0:
		diag.Errorf(v, "value", "remove zone; it only matters to longer windows", "with a zone, windows must be whole seconds apart")
	case s.Size%s.Every != 0:
		diag.Errorf(v, "value", "as in sliding: {size: 7d, every: 1d}", "with a zone, size must be a multiple of every")
	}
}

func refuseKeys(args config.Value, what, hint string, keys ...string) {
	for _, key := range keys {
		if v := args.Get(key); v.IsSet() {
			diag.Errorf(v, "value", hint, "%s takes no %s", what, key)
		}
	}
}

// insertBounds puts window_start and window_end between the group's fields and the results.
func (c *cursor) insertBounds(u use, keyWidth int) {
	bounds := tuple.Schema{{Name: "window_start", Type: tuple.Time}, {Name: "window_end", Type: tuple.Time}}
	for _, f := range bounds {
		switch i := c.Schema.Index(f.Name); {
		case i >= keyWidth:
			diag.Errorf(u.args.Get("aggregate").Get(f.Name), "duplicate-field", "give the result another name", "%q is a field that the window adds", f.Name)
		case i >= 0:
			diag.Errorf(c.group.at, "duplicate-field", "copy it first, as in each: {earlier: "+f.Name+"}, and group by the copy",
				"%q is a field of the group, and one that the window adds", f.Name)
		}
	}
	c.Schema = slices.Concat(c.Schema[:keyWidth], bounds, c.Schema[keyWidth:])
	c.Open = !yaml.WithinFieldLimit(u.key, c.Schema) || c.Open
}

func (s *Window) reads(_ int, _, input []bool) {
	markCalls(input, s.Key, s.Calls)
	if s.Measure == ByEventTime {
		input[s.Time.Field] = true
	}
	if s.Late != nil {
		markAll(input)
	}
}

func (s *Window) definition() string {
	return fmt.Sprint("window ", s.Key, spellCalls(s.Calls), s.Measure, s.Size, s.Every, s.zoneName(), s.Time.Field, s.Early, s.Calendar)
}

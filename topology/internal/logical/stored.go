package logical

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"tridentctl/plugins/tuple"
)

// ID identifies a part of a topology by the user's names, so edits elsewhere leave it as it is.
type ID struct {
	Kind      string // spout, state, sink or stream
	Name      string
	Operation string // empty for the whole of what is named
	Ordinal   int    // how many of the same operation come earlier in the stream
}

// String gives the id as in `stream "totals", window 2`. It is stored, so it must not change.
func (id ID) String() string {
	text := id.Kind + ` "` + id.Name + `"`
	if id.Operation != "" {
		text += ", " + id.Operation
	}
	if id.Ordinal > 0 {
		text += fmt.Sprintf(" %d", id.Ordinal+1)
	}
	return text
}

// Stored describes what a node keeps from batch to batch.
type Stored struct {
	ID        ID
	Signature Signature
}

// Signature is all that gives stored bytes their meaning. Its text is stored beside them,
// and they are refused under another, so the text of an existing signature must not change.
type Signature interface {
	fmt.Stringer
}

// Call is an aggregate in a signature.
type Call struct {
	Text      string       // canonical, as in "sum(cents)"
	Arguments tuple.Schema // named by their canonical text
}

func (c Call) String() string { return c.Text + c.types(" %s") }

// Function returns the aggregate's name.
func (c Call) Function() string {
	name, _, _ := strings.Cut(c.Text, "(")
	return name
}

// Rows is the signature of a state or a keyed sink. It has either Values or Calls.
type Rows struct {
	Key, Values tuple.Schema
	Calls       []Call
}

func (s Rows) String() string {
	var calls []string
	for _, call := range s.Calls {
		calls = append(calls, call.String())
	}
	return fmt.Sprintf("key [%s] and values [%s%s]", fieldList(s.Key), fieldList(s.Values), strings.Join(calls, ", "))
}

// Watermark is the signature of a spout's watermark.
type Watermark struct{}

func (Watermark) String() string { return "a watermark" }

// Dedupe is the signature of the keys that dedupe has seen.
type Dedupe struct{ Key tuple.Schema }

func (s Dedupe) String() string { return "key {" + fieldList(s.Key) + "}" }

// Window is the signature of open windows.
type Window struct {
	Measure     string // what Size and Every are measured in
	Counts      bool   // they are numbers of tuples, not nanoseconds
	Size, Every int64  // Every is 0 for a session
	Time, Zone  string // either may be empty
	Calendar    string // the period, such as month, that stands in for Size
	Early       bool
	Key         tuple.Schema
	Calls       []Call
}

func (s Window) String() string {
	var b strings.Builder
	switch s.Every {
	case 0:
		fmt.Fprintf(&b, "session %s", s.length(s.Size))
	case s.Size:
		fmt.Fprintf(&b, "tumbling %s", cmp.Or(s.Calendar, s.length(s.Size)))
	default:
		fmt.Fprintf(&b, "sliding %s every %s", s.length(s.Size), s.length(s.Every))
	}
	b.WriteString(" by " + s.Measure)
	if s.Time != "" {
		b.WriteString(` "` + s.Time + `"`)
	}
	if s.Zone != "" {
		b.WriteString(" in " + s.Zone)
	}
	if s.Early {
		b.WriteString(", early")
	}
	for _, field := range s.Key {
		fmt.Fprintf(&b, `, key "%s" (%s)`, field.Name, field.Type)
	}
	for _, call := range s.Calls {
		b.WriteString(", " + call.Text + call.types(" (%s)"))
	}
	return b.String()
}

func (s Window) length(n int64) string {
	const day = int64(24 * time.Hour)
	switch {
	case s.Counts:
		return fmt.Sprint(n)
	case n >= day && n%day == 0:
		return fmt.Sprintf("%dd", n/day)
	}
	return strings.Replace(strings.Replace(time.Duration(n).String(), "m0s", "m", 1), "h0m", "h", 1)
}

// Buffered is an input whose tuples are stored whole.
type Buffered struct {
	Fields tuple.Schema
	Time   string // the event time that orders them, if any
	Outer  bool   // a join gives out its unmatched tuples
}

// Over is the signature of running aggregates.
type Over struct {
	Key    tuple.Schema
	Calls  []Call
	Input  *Buffered      // nil in input order
	Within *time.Duration // or nil
}

func (s Over) String() string {
	var calls []string
	var arguments tuple.Schema
	for _, call := range s.Calls {
		calls, arguments = append(calls, call.Text), append(arguments, call.Arguments...)
	}
	text := fmt.Sprintf("%s of {%s} by key {%s}", strings.Join(calls, ", "), fieldList(arguments), fieldList(s.Key))
	if s.Input != nil {
		text += fmt.Sprintf(", for tuples {%s} in order of %s", fieldList(s.Input.Fields), s.Input.Time)
	}
	if s.Within != nil {
		text += ", within " + s.Within.String()
	}
	return text
}

// Join is the signature of a join across batches.
type Join struct {
	Inputs [2]Buffered
	Key    tuple.Schema
}

func (s Join) String() string {
	var inputs [2]string
	for i, in := range s.Inputs {
		inputs[i] = "{" + fieldList(in.Fields) + "}"
		if in.Time != "" {
			inputs[i] += " at " + in.Time
		}
		if in.Outer {
			inputs[i] += ", matched or not,"
		}
	}
	return fmt.Sprintf("%s with %s by key {%s}", inputs[0], inputs[1], fieldList(s.Key))
}

// IntervalJoin is the signature of a join within a range of time.
type IntervalJoin struct {
	Join      Join
	Low, High time.Duration
}

func (s IntervalJoin) String() string {
	return fmt.Sprintf("%s, within [%s, %s]", s.Join, s.Low, s.High)
}

// Top is the signature of the rows that top keeps.
type Top struct {
	Fields, Key tuple.Schema
	N           int
	SortBy      []string // as in "price desc"
}

func (s Top) String() string {
	return fmt.Sprintf("the first %d of {%s} by key {%s}, sorted by [%s]", s.N, fieldList(s.Fields), fieldList(s.Key), strings.Join(s.SortBy, ", "))
}

// Table is the signature of the current rows of a spout that gives changes.
type Table struct {
	Key    []string // empty if the source decides it
	Fields tuple.Schema
}

func (s Table) String() string {
	return fmt.Sprintf("rows {%s} by key [%s]", fieldList(s.Fields), strings.Join(s.Key, ", "))
}

// OfUpdates is a signature for updating input, for which other bytes are stored.
type OfUpdates struct{ Signature }

func (s OfUpdates) String() string { return s.Signature.String() + ", of an updating stream" }

// types writes the type of each argument with a format.
func (c Call) types(format string) string {
	var b strings.Builder
	for _, argument := range c.Arguments {
		fmt.Fprintf(&b, format, argument.Type)
	}
	return b.String()
}

func fieldList(schema tuple.Schema) string {
	fields := make([]string, len(schema))
	for i, f := range schema {
		fields[i] = f.Name + ": " + f.Type.String()
	}
	return strings.Join(fields, ", ")
}

package record

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// part is a piece of a record that is worked out once. The planner would otherwise
// repeat a view's expression wherever its column is used.
type part struct {
	name, sql string
	stage     int // one more than that of the parts that it reads
}

// check finds a record that is bad, or that Flink cannot read as the local engine does. Its members are SQL.
type check struct {
	when, message string
	// Where doubt holds too, the record may not be a bad one, so it fails the job whatever on_error says.
	doubt, doubtMessage string
}

// Once returns the name of a new part.
func (in *Input) Once(wanted, value string) string {
	p := part{name: in.Names.Fresh(wanted), sql: value}
	reads := sql.Quoted.FindAllString(value, -1)
	for _, earlier := range in.parts {
		if slices.Contains(reads, earlier.name) {
			p.stage = max(p.stage, earlier.stage+1)
		}
	}
	in.parts = append(in.parts, p)
	return p.name
}

// inline spells out the parts in a value, for a column of the table itself.
func (in *Input) inline(value string) string {
	return sql.Quoted.ReplaceAllStringFunc(value, func(token string) string {
		if i := slices.IndexFunc(in.parts, func(p part) bool { return p.name == token }); i >= 0 {
			return in.inline(in.parts[i].sql)
		}
		return token
	})
}

// Reject makes a bad record of each for which a condition holds. The message is SQL.
func (in *Input) Reject(when, message string) {
	in.checks = append(in.checks, check{when: when, message: message})
}

// stop fails the job at a record for which a condition holds, whatever on_error says.
func (in *Input) stop(when, message string) {
	in.checks = append(in.checks, check{when: when, doubt: "TRUE", doubtMessage: message})
}

// about is a message that ends with the start of the record.
func (in *Input) about(message string) string {
	return sql.Text(message+": ") + " || SUBSTRING(" + in.record + " FROM 1 FOR 200)"
}

// passes holds for a record that is not skipped and passes some checks, and fails the job if one of them must.
func (in *Input) passes(checks []check) string {
	var branches []string
	for _, condition := range in.skipped {
		branches = append(branches, condition+" THEN 0")
	}
	for _, c := range checks {
		outcome := "0"
		if !in.SkipsBad {
			outcome = sql.Cast(c.message, "INT")
		}
		switch c.doubt {
		case "":
		case "TRUE":
			outcome = sql.Cast(c.doubtMessage, "INT")
		default:
			outcome = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", c.doubt, sql.Cast(c.doubtMessage, "INT"), outcome)
		}
		branches = append(branches, c.when+" THEN "+outcome)
	}
	return sql.Unless(branches)
}

// ifKept is a value as a column of the table, with another for a record that gives no tuple.
func (in *Input) ifKept(value, otherwise string) string {
	dropped := slices.Clone(in.skipped)
	for _, c := range in.checks {
		if in.SkipsBad && c.message != "" {
			dropped = append(dropped, c.when)
		}
	}
	if len(dropped) == 0 {
		return in.inline(value)
	}
	return in.inline("CASE WHEN " + strings.Join(dropped, " OR ") + " THEN " + otherwise + " ELSE " + value + " END")
}

// CreateRecords writes an input's table and the views with its parts, and returns the last of them.
func (in *Input) CreateRecords(s *script.Script, wanted, about string) string {
	// The planner offers each filter to the reader of a file, and crashes on one that holds a nil time. A watermark stands in its way.
	if !in.isKafka() && !in.HasClock() {
		in.AddStoppedClock(in.Names.Fresh("unused_clock"), sql.MinTimestamp)
	}
	view := s.CreateTable(wanted, about, in.Table)
	for stage := 0; ; stage++ {
		var columns, values []string
		for _, p := range in.parts {
			if p.stage == stage {
				columns, values = append(columns, p.name), append(values, p.sql)
			}
		}
		if len(columns) == 0 {
			return view
		}
		view = s.CreateView(wanted, about, []string{"*"}, fmt.Sprintf("%s\nCROSS JOIN UNNEST(ARRAY[ROW(\n  %s\n)]) AS p(%s)",
			view, strings.Join(values, ",\n  "), strings.Join(columns, ", ")))
	}
}

// CreateTuples writes the view of a spout's tuples, given that of its records. Items are the fields, and then perhaps a clock.
func (in *Input) CreateTuples(s *script.Script, wanted, about, records string, items []string) string {
	if in.changes != nil {
		return in.currentRows(s, wanted, about, records, items)
	}
	return s.CreateView(wanted, about, items, in.GoodRecords(records))
}

// GoodRecords is what follows FROM in a query of the records that give a tuple.
func (in *Input) GoodRecords(view string) string { return view + in.where(in.checks) }

// where keeps the records that pass some checks.
func (in *Input) where(checks []check) string {
	if len(in.skipped)+len(checks) == 0 {
		return ""
	}
	return "\nWHERE " + in.passes(checks)
}

// BadRecords returns the query of the dead letters in a view of the records, or "".
func (in *Input) BadRecords(view string) string {
	var branches []string
	for _, c := range in.checks {
		if c.message != "" {
			branches = append(branches, c.when+" THEN "+c.message)
		}
	}
	if len(branches) == 0 || !in.SkipsBad {
		return ""
	}
	for _, condition := range in.skipped {
		branches = slices.Insert(branches, 0, condition+" THEN NULL")
	}
	return DeadLetters("CASE\n  WHEN "+strings.Join(branches, "\n  WHEN ")+" END", in.Place, in.record, view)
}

// DeadLetters is the query of a dead letter for each row of a view that has a cause.
func DeadLetters(cause, place, record, view string) string {
	items := []string{sql.As(sql.Cast(cause, "STRING"), "`error`"), sql.As(sql.Cast(place, "STRING"), "`where`"), sql.As(record, "`record`")}
	return "SELECT * FROM (" + sql.Query(items, view) + ")\nWHERE `error` IS NOT NULL"
}

package operation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

func breaksTies(step topology.Step) bool {
	first, ok := step.(*topology.FirstN)
	return ok && !first.Ties
}

// numberForRanking keeps the order in which a tumbling or sliding window gives its groups: by their
// newest pane, and then by their first tuple in it. It describes the output.
func (w *windowing) numberForRanking() *relation.ClosedWindows {
	closed, g := &relation.ClosedWindows{Parts: 1 + len(w.step.Key), IsOrdered: len(w.step.Key) == 0}, w.grid
	if closed.IsOrdered || g.Every == 0 || g.Size%g.Every != 0 || !w.in.KeepsOrder(nil) || !w.leadsTo(breaksTies) {
		return closed
	}
	w.in.Closed = (&relation.ClosedWindows{Order: make([]string, 1)}).Named()
	arrival, number := w.taken().Fresh("arrival_of_all"), w.in.Closed.Order[0]
	stamped := w.withArrival(w.in.View, arrival)
	w.in.View = w.helper([]string{"*", sql.As("COUNT(*) OVER (ORDER BY "+arrival+" ROWS UNBOUNDED PRECEDING)", number)}, stamped)
	w.in.View = w.helper([]string{"*"}, w.in.View+sql.AfterOver)
	w.items, closed.Order, closed.IsOrdered = append(w.items, sql.As(number, "`number`")), []string{"MIN(`number`)"}, true
	if g.Size != g.Every {
		w.items = append(w.items, sql.As(g.LastStart(w.Time.Plain().SQL), "`pane`"))
		closed.Order = []string{"MAX(`pane`)", "MIN(`number` - CAST(`pane` AS DECIMAL(18)) * 1000000000000000000)"}
	}
	report.Note(w.key, "give the first_n ties: true, or use top", "to break the ties of a later first_n, one of Flink's tasks numbers all this window's tuples")
	return closed
}

// orderByGroup keeps the order in which sessions come out.
func (w *windowing) orderByGroup() {
	if w.leadsTo(breaksTies) {
		for _, key := range w.keys {
			w.in.Closed.Order = append(w.in.Closed.Order, "("+key.SQL+" IS NOT NULL)", key.SQL)
		}
		w.in.Closed.IsOrdered = true
	}
}

// isGroupedByWindow reports whether each group is part of one window's rows.
func (o *operation) isGroupedByWindow(key []int) bool {
	if o.in.View == "" {
		return len(key) > 0 // it may be, once what was refused is mended
	}
	return o.in.Closed != nil && o.in.Clock != "" && slices.ContainsFunc(relation.Pick(o.in.Columns, key), func(c relation.Column) bool { return c.WindowPart == relation.WindowBound })
}

// renamed returns the items that give columns names that Flink does not use, and the columns under those.
func renamed(columns []relation.Column, prefix string) (items []string, named []relation.Column) {
	for i, c := range columns {
		quoted := sql.Name(fmt.Sprintf("%s_%d", prefix, i+1))
		c = c.Plain()
		items = append(items, sql.As(c.SQL, quoted))
		c.SQL = quoted
		named = append(named, c)
	}
	return items, named
}

// byClock puts the rows that have the same clock in one of Flink's windows.
func (o *operation) byClock(clock string, items []string, from string) string {
	return windowFunction("TUMBLE", o.helper(append([]string{sql.As(clock, eventTimeColumn)}, items...), from), sql.Interval(time.Millisecond))
}

func (o *operation) aggregate(step *topology.Aggregate) relation.Relation {
	if step.PerTask || !o.isGroupedByWindow(step.Key) {
		return o.refuse("use a window or persistent_aggregate; after a window, aggregate can have group_by: [window_end]", "%s works on a batch, and Flink has no batches", o.key.Text())
	}
	calls := o.calls(step.Calls, step.Key)
	keys := relation.Pick(o.in.Columns, step.Key)
	for i, c := range keys {
		keys[i] = windowKey(c)
	}
	items, columns := renamed(keys, "key")
	var group []string
	for i, c := range columns {
		group, columns[i] = append(group, c.SQL), windowKey(c)
	}
	items, results := aggregates(items, calls)
	o.in.Closed = &relation.ClosedWindows{}
	if o.in.View == "" {
		return relation.Refused(o.node.Schema)
	}
	return o.closingView(append(columns, results...), o.byClock(o.in.Clock, items, o.in.View), group)
}

func (o *operation) firstN(step *topology.FirstN) relation.Relation {
	switch {
	case !o.isGroupedByWindow(step.Key):
		return o.refuse("use top; after a window, first_n can have group_by: [window_end]", "first_n works on a batch, and Flink has no batches")
	case o.in.View == "":
		return relation.Refused(o.node.Schema)
	case !step.Ties && !o.in.Closed.IsOrdered:
		return o.refuse("add sort_by and ties: true, or use top", "first_n breaks ties by the order of the window's rows, which Flink does not know here")
	}
	items, columns := renamed(o.in.Columns, "field")
	key, order := relation.Relation{Columns: columns}.Values(step.Key), o.in.Closed.Order
	from := o.byClock(o.in.Clock, append(items, order...), o.in.View)
	if step.SortBy >= 0 {
		by := columns[step.SortBy]
		if by.Type.IsList() {
			report.Refuse(o.args.Get("sort_by"), "make it a string with join", "Flink cannot sort by a list")
		}
		order = append([]string{by.SQL + " IS NULL", by.SQL + map[bool]string{true: " DESC"}[step.Descending]}, order...)
	}
	o.in.Closed = &relation.ClosedWindows{Parts: o.in.Closed.Parts}
	places := func(limit int) string {
		return sql.Numbered(from, append([]string{"window_start", "window_end"}, key...), strings.Join(order, ", "), "`place`") + fmt.Sprint("\nWHERE `place` <= ", limit)
	}
	switch {
	case len(order) == 0: // a window has one row
		return o.timedView(columns, "window_time", from)
	case !step.Ties:
		return o.timedView(columns, "window_time", places(step.N))
	}
	// Flink has no RANK for windows. A group's rows are gathered with the value of its nth, and compared with that.
	by, best, keeps := columns[step.SortBy].SQL, "MIN", "<="
	if step.Descending {
		best, keeps = "MAX", ">="
	}
	last := best + "(" + by + ")"
	if step.N > 1 {
		last, from = best+"(CASE WHEN `place` = "+fmt.Sprint(step.N)+" THEN "+by+" END)", places(math.MaxInt32)
	}
	var fields, types []string
	for i, c := range columns {
		fields, types = append(fields, c.SQL), append(types, c.SQL+" "+sql.Types[c.Type])
		columns[i].SQL = "r." + c.SQL
	}
	groups := o.helper([]string{"ARRAY_AGG(" + sql.Row(fields, types) + ") AS `rows`", sql.As(last, "`last`"), "window_time"},
		from+"\nGROUP BY "+strings.Join(key, ", ")+", window_start, window_end, window_time")
	return o.timedView(columns, "g.window_time", fmt.Sprintf("%s AS g\nCROSS JOIN UNNEST(g.`rows`) AS r(%s)\nWHERE g.`last` IS NULL OR r.%s %s g.`last`",
		groups, strings.Join(fields, ", "), by, keeps))
}

package flink

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tridentctl/topology"
)

// All rows of a window come out in one batch. So first_n and aggregate do not depend on
// batches if they are grouped by one of its bounds, and on Flink such rows have the same clock.

// closedWindows describes a relation whose rows are those of windows, as they close.
type closedWindows struct {
	// parts counts the values of windowPart that tell its rows apart. It is 0 if rows may repeat.
	parts int
	// order sorts a window's rows as the local engine gives them, if isOrdered is set.
	order     []string
	isOrdered bool
}

// windowBound is the windowPart of a bound that names its window. The group's fields follow.
const windowBound = 1

const orderName = "tridentctl_order"

// hidden returns what a view must select to keep the order.
func (c *closedWindows) hidden() (items []string) {
	if c != nil {
		for i, value := range c.order {
			items = append(items, as(value, name(fmt.Sprint(orderName, i+1))))
		}
	}
	return items
}

// named returns the same for the view that has selected the order.
func (c *closedWindows) named() *closedWindows {
	named := &closedWindows{parts: c.parts, isOrdered: c.isOrdered}
	for i := range c.order {
		named.order = append(named.order, name(fmt.Sprint(orderName, i+1)))
	}
	return named
}

// through returns what still holds for a step.
func (c *closedWindows) through(step topology.Step) *closedWindows {
	switch step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Each, *topology.Map, *topology.Project, *topology.Filter,
		*topology.Write, *topology.PartitionPersist, *topology.FirstN, *topology.Over:
		return c
	case *topology.Explode, *topology.Lookup, *topology.Aggregate:
		if c != nil {
			return &closedWindows{}
		}
	}
	return nil
}

// tellsApart reports whether no two rows agree in these fields.
func (r relation) tellsApart(fields []int) bool {
	parts := map[int]bool{0: true}
	for _, c := range pick(r.columns, fields) {
		parts[c.windowPart] = true
	}
	return r.closed != nil && r.closed.parts > 0 && len(parts) > r.closed.parts
}

func breaksTies(step topology.Step) bool {
	first, ok := step.(*topology.FirstN)
	return ok && !first.Ties
}

// numberForRanking keeps the order in which a tumbling or sliding window gives its groups: by their
// newest pane, and then by their first tuple in it. It describes the output.
func (w *windowing) numberForRanking() *closedWindows {
	closed, g := &closedWindows{parts: 1 + len(w.step.Key), isOrdered: len(w.step.Key) == 0}, w.grid
	if closed.isOrdered || g.every == 0 || g.size%g.every != 0 || !w.in.keepsOrder(nil) || !w.leadsTo(breaksTies) {
		return closed
	}
	w.in.closed = (&closedWindows{order: make([]string, 1)}).named()
	arrival, number := w.taken().fresh("arrival_of_all"), w.in.closed.order[0]
	stamped := w.helper([]string{"*", as("PROCTIME()", arrival)}, w.in.view)
	w.in.view = w.helper([]string{"*", as("COUNT(*) OVER (ORDER BY "+arrival+" ROWS UNBOUNDED PRECEDING)", number)}, stamped)
	w.in.view = w.helper([]string{"*"}, w.in.view+afterOver)
	w.items, closed.order, closed.isOrdered = append(w.items, as(number, "`number`")), []string{"MIN(`number`)"}, true
	if g.size != g.every {
		w.items = append(w.items, as(g.lastStart(w.time.plain().sql), "`pane`"))
		closed.order = []string{"MAX(`pane`)", "MIN(`number` - CAST(`pane` AS DECIMAL(18)) * 1000000000000000000)"}
	}
	note(w.key, "give the first_n ties: true, or use top", "to break the ties of a later first_n, one of Flink's tasks numbers all this window's tuples")
	return closed
}

// orderByGroup keeps the order in which sessions come out.
func (w *windowing) orderByGroup() {
	if w.leadsTo(breaksTies) {
		for _, key := range w.keys {
			w.in.closed.order = append(w.in.closed.order, "("+key.sql+" IS NOT NULL)", key.sql)
		}
		w.in.closed.isOrdered = true
	}
}

// isGroupedByWindow reports whether each group is part of one window's rows.
func (o *operation) isGroupedByWindow(key []int) bool {
	if o.in.view == "" {
		return len(key) > 0 // it may be, once what was refused is mended
	}
	return o.in.closed != nil && o.in.clock != "" && slices.ContainsFunc(pick(o.in.columns, key), func(c column) bool { return c.windowPart == windowBound })
}

// renamed returns the items that give columns names that Flink does not use, and the columns under those.
func renamed(columns []column, prefix string) (items []string, named []column) {
	for i, c := range columns {
		quoted := name(fmt.Sprintf("%s_%d", prefix, i+1))
		c = c.plain()
		items = append(items, as(c.sql, quoted))
		c.sql = quoted
		named = append(named, c)
	}
	return items, named
}

// byClock puts the rows that have the same clock in one of Flink's windows.
func (o *operation) byClock(clock string, items []string, from string) string {
	return windowFunction("TUMBLE", o.helper(append([]string{as(clock, eventTimeColumn)}, items...), from), interval(time.Millisecond))
}

func (o *operation) aggregate(step *topology.Aggregate) relation {
	if step.PerTask || !o.isGroupedByWindow(step.Key) {
		return o.refuse("use a window or persistent_aggregate; after a window, aggregate can have group_by: [window_end]", "%s works on a batch, and Flink has no batches", o.key.Text())
	}
	calls := o.calls(step.Calls, step.Key)
	keys := pick(o.in.columns, step.Key)
	for i, c := range keys {
		keys[i] = windowKey(c)
	}
	items, columns := renamed(keys, "key")
	var group []string
	for i, c := range columns {
		group, columns[i] = append(group, c.sql), windowKey(c)
	}
	items, results := aggregates(items, calls)
	o.in.closed = &closedWindows{}
	if o.in.view == "" {
		return refused(o.node.Schema)
	}
	return o.closingView(append(columns, results...), o.byClock(o.in.clock, items, o.in.view), group)
}

func (o *operation) firstN(step *topology.FirstN) relation {
	switch {
	case !o.isGroupedByWindow(step.Key):
		return o.refuse("use top; after a window, first_n can have group_by: [window_end]", "first_n works on a batch, and Flink has no batches")
	case o.in.view == "":
		return refused(o.node.Schema)
	case !step.Ties && !o.in.closed.isOrdered:
		return o.refuse("add sort_by and ties: true, or use top", "first_n breaks ties by the order of the window's rows, which Flink does not know here")
	}
	items, columns := renamed(o.in.columns, "field")
	key, order := relation{columns: columns}.values(step.Key), o.in.closed.order
	from := o.byClock(o.in.clock, append(items, order...), o.in.view)
	if step.SortBy >= 0 {
		by := columns[step.SortBy]
		if by.typ.IsList() {
			refuse(o.args.Get("sort_by"), "make it a string with join", "Flink cannot sort by a list")
		}
		order = append([]string{by.sql + " IS NULL", by.sql + map[bool]string{true: " DESC"}[step.Descending]}, order...)
	}
	o.in.closed = &closedWindows{parts: o.in.closed.parts}
	places := func(limit int) string {
		return fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, %s ORDER BY %s) AS `place` FROM %s)\nWHERE `place` <= %d",
			strings.Join(key, ", "), strings.Join(order, ", "), from, limit)
	}
	switch {
	case len(order) == 0: // a window has one row
		return o.timedView(columns, "window_time", from)
	case !step.Ties:
		return o.timedView(columns, "window_time", places(step.N))
	}
	// Flink has no RANK for windows. A group's rows are gathered with the value of its nth, and compared with that.
	by, best, keeps := columns[step.SortBy].sql, "MIN", "<="
	if step.Descending {
		best, keeps = "MAX", ">="
	}
	last := best + "(" + by + ")"
	if step.N > 1 {
		last, from = best+"(CASE WHEN `place` = "+fmt.Sprint(step.N)+" THEN "+by+" END)", places(math.MaxInt32)
	}
	var fields, types []string
	for i, c := range columns {
		fields, types = append(fields, c.sql), append(types, c.sql+" "+sqlTypes[c.typ])
		columns[i].sql = "r." + c.sql
	}
	row := cast("ROW("+strings.Join(fields, ", ")+")", "ROW<"+strings.Join(types, ", ")+">")
	groups := o.helper([]string{"ARRAY_AGG(" + row + ") AS `rows`", as(last, "`last`"), "window_time"},
		from+"\nGROUP BY "+strings.Join(key, ", ")+", window_start, window_end, window_time")
	return o.timedView(columns, "g.window_time", fmt.Sprintf("%s AS g\nCROSS JOIN UNNEST(g.`rows`) AS r(%s)\nWHERE g.`last` IS NULL OR r.%s %s g.`last`",
		groups, strings.Join(fields, ", "), by, keeps))
}

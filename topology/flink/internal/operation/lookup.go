package operation

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

func (o *operation) lookup(step *topology.Lookup) relation.Relation {
	def := o.origins.States[step.State.Name].Value
	in := o.in.Qualified("t")
	var key []relation.Column
	for i, program := range step.Key {
		at := o.key
		if written := o.args.Get("key").Items(); len(written) > i {
			at = written[i]
		}
		key = append(key, expression.Evaluate(in, program, at).Plain())
	}
	var from string
	var found []string // the state's key, then its values
	kind := def.Get("type").Text()
	switch {
	case step.State.Writer != nil:
		from, found = o.lookUpInStored(step.State, key)
	case kind == "table":
		from, found = o.lookUpInFile(step.State, key)
	case kind == "postgres":
		from, found = o.lookUpInPostgres(step.State, key)
	default:
		report.Refuse(def.Get("type"), "use a table or postgres state", "Flink cannot look rows up in a %s state", kind)
	}
	if found == nil {
		return relation.Refused(o.node.Schema)
	}
	columns, targets := in.Columns, []int{}
	for _, f := range step.Fields {
		columns = relation.With(columns, f.Target, relation.Column{SQL: found[f.Source], Type: o.node.Schema[f.Target].Type})
		targets = append(targets, f.Target)
	}
	out := o.view(columns, from)
	if kind == "postgres" && out.View != "" && len(targets) > 0 {
		// The planner would offer a later filter to the connector, and crashes on one that holds a nil time.
		out.View = o.barrier(out, targets)
	}
	return out
}

// lookUpInPostgres asks the database as each tuple comes.
func (o *operation) lookUpInPostgres(state *topology.State, key []relation.Column) (from string, found []string) {
	t, found := connector.PostgresState(state, o.origins.States[state.Name].Value)
	if o.lookups[state] == "" {
		o.lookups[state] = o.CreateTable(state.Name, "state "+state.Name, t)
	}
	taken := o.taken()
	asked := taken.Fresh("asked")
	items := []string{"t.*", sql.As("PROCTIME()", asked)}
	var conditions []string
	for i, c := range key {
		column := taken.Fresh("key")
		items, conditions = append(items, sql.As(sql.Cast(c.SQL, sql.Types[c.Type]), column)), append(conditions, fmt.Sprintf("s.field_%d = t.%s", i+1, column))
	}
	return fmt.Sprintf("%s AS t\nLEFT JOIN %s FOR SYSTEM_TIME AS OF t.%s AS s ON %s",
		o.helper(items, o.in.View+" AS t"), o.lookups[state], asked, strings.Join(conditions, " AND ")), found
}

func (w *writer) looksUpInFile(step topology.Step) bool {
	lookup, ok := step.(*topology.Lookup)
	return ok && (lookup.State.Writer != nil || w.origins.States[lookup.State.Name].Value.Get("type").Text() == "table")
}

// lookUpInFile joins in event time, which holds tuples until the file has been read. A plain
// join would keep every tuple for ever, and first give it with nil.
func (o *operation) lookUpInFile(state *topology.State, key []relation.Column) (from string, found []string) {
	if o.lookups[state] == "" {
		o.lookups[state] = o.versionedFile(state, o.origins.States[state.Name])
	}
	for i, c := range key {
		key[i] = c.AsKey()
	}
	return o.joinVersion(state, key)
}

func (o *operation) joinVersion(state *topology.State, key []relation.Column) (from string, found []string) {
	time := o.in.Clock
	if i := slices.IndexFunc(o.in.Columns, func(c relation.Column) bool { return c.EventTime }); i >= 0 {
		time = o.in.Columns[i].SQL
	}
	if time == "" && o.in.View != "" {
		report.Refuse(o.key, "give the spout a watermark, look up before any window or outer join, or use a postgres state",
			"on Flink, a lookup in state %q needs event time here", state.Name)
		return "", nil
	}
	var conditions, fields []string
	for i, c := range key {
		conditions = append(conditions, fmt.Sprintf("s.key_%d = %s", i+1, sql.Cast(c.SQL, sql.Types[c.Type])))
	}
	for i := range len(state.Key) + len(state.Values) {
		fields, found = append(fields, fmt.Sprintf("field_%d", i+1)), append(found, fmt.Sprintf("r.field_%d", i+1))
	}
	o.in.Shuffled = true
	return fmt.Sprintf("%s AS t\nLEFT JOIN %s FOR SYSTEM_TIME AS OF t.%s AS s ON %s\nLEFT JOIN UNNEST(s.`rows`) AS r(%s) ON TRUE",
		o.in.View, o.lookups[state], time, strings.Join(conditions, " AND "), strings.Join(fields, ", ")), found
}

// versionedFile writes a view with each key's rows, as one version that has always held.
func (w *writer) versionedFile(state *topology.State, origin config.Entry) string {
	about := "state " + state.Name
	path := origin.Value.Get("path")
	in := w.sources.ReadFiles(origin.Value, path, state.Plugin.Schema(), connector.WholePath(path), "")
	since := in.Names.Fresh("since")
	in.AddStoppedClock(since, sql.MinTimestamp)

	var rows relation.Relation
	for _, f := range slices.Concat(state.Key, state.Values) {
		rows.Columns = append(rows.Columns, relation.Column{SQL: in.Values[state.Plugin.Schema().Index(f.Name)], Type: f.Type})
	}
	key, values := rows.Keys(relation.Positions(len(state.Key))), rows.Values(relation.Positions(len(rows.Columns)))
	return w.versioned(state, key, values, since, in.GoodRecords(in.CreateRecords(w.Script, state.Name+"_file", about)))
}

// versioned gathers rows by key once their input has ended. Since is a time that has a watermark, and is the same in all.
func (w *writer) versioned(state *topology.State, key, values []string, since, from string) string {
	about := "state " + state.Name
	var items, names, types []string
	for i, value := range key {
		names = append(names, fmt.Sprintf("key_%d", i+1))
		items = append(items, sql.As(value, names[i]))
	}
	for i, f := range slices.Concat(state.Key, state.Values) {
		types = append(types, fmt.Sprintf("field_%d %s", i+1, sql.Types[f.Type]))
	}
	keys := strings.Join(names, ", ")
	view := w.CreateView(state.Name+"_rows", about, append(items, sql.As(sql.Row(values, types), "`row`"), sql.As(since, "`since`")), from)
	view = w.CreateView(state.Name+"_keys", about, []string{keys, "ARRAY_AGG(`row`) AS `rows`", "window_time AS `since`"},
		wholeDay(view, "`since`")+"\nGROUP BY "+keys+", window_start, window_end, window_time")
	return w.CreateView(state.Name, about, []string{keys, "`rows`", "`since`"}, sql.LastRows(view, names, "`since`", "n"))
}

package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// minTimestamp is a time before any that a tuple can have.
const minTimestamp = "TIMESTAMP '1600-01-01 00:00:00.000'"

func (o *operation) lookup(step *topology.Lookup) relation {
	def := o.origins.States[step.State.Name].Value
	in := o.in.qualified("t")
	var key []column
	for i, program := range step.Key {
		at := o.key
		if written := o.args.Get("key").Items(); len(written) > i {
			at = written[i]
		}
		key = append(key, in.evaluate(program, at).plain())
	}
	var from string
	var found []string // the state's key, then its values
	switch kind := def.Get("type").Text(); {
	case step.State.Writer != nil:
		from, found = o.lookUpInStored(step.State, key)
	case kind == "table":
		from, found = o.lookUpInFile(step.State, key)
	case kind == "postgres":
		from, found = o.lookUpInPostgres(step.State, key)
	default:
		refuse(def.Get("type"), "use a table or postgres state", "Flink cannot look rows up in a %s state", kind)
	}
	if found == nil {
		return refused(o.node.Schema)
	}
	columns := in.columns
	for _, f := range step.Fields {
		columns = with(columns, f.Target, column{sql: found[f.Source], typ: o.node.Schema[f.Target].Type})
	}
	return o.view(columns, from)
}

func (w *writer) looksUpInFile(step topology.Step) bool {
	lookup, ok := step.(*topology.Lookup)
	return ok && (lookup.State.Writer != nil || w.origins.States[lookup.State.Name].Value.Get("type").Text() == "table")
}

// lookUpInFile joins in event time, which holds tuples until the file has been read. A plain
// join would keep every tuple for ever, and first give it with nil.
func (o *operation) lookUpInFile(state *topology.State, key []column) (from string, found []string) {
	if o.lookups[state] == "" {
		o.lookups[state] = o.versionedFile(state, o.origins.States[state.Name])
	}
	return o.joinVersion(state, key)
}

func (o *operation) joinVersion(state *topology.State, key []column) (from string, found []string) {
	time := o.in.clock
	if i := slices.IndexFunc(o.in.columns, func(c column) bool { return c.eventTime }); i >= 0 {
		time = o.in.columns[i].sql
	}
	if time == "" && o.in.view != "" {
		refuse(o.key, "give the spout a watermark, look up before any window or outer join, or use a postgres state",
			"on Flink, a lookup in state %q needs event time here", state.Name)
		return "", nil
	}
	var conditions, fields []string
	for i, c := range key {
		conditions = append(conditions, fmt.Sprintf("s.key_%d = %s", i+1, cast(c.sql, sqlTypes[c.typ])))
	}
	for i := range len(state.Key) + len(state.Values) {
		fields, found = append(fields, fmt.Sprintf("field_%d", i+1)), append(found, fmt.Sprintf("r.field_%d", i+1))
	}
	o.in.shuffled = true
	return fmt.Sprintf("%s AS t\nLEFT JOIN %s FOR SYSTEM_TIME AS OF t.%s AS s ON %s\nLEFT JOIN UNNEST(s.`rows`) AS r(%s) ON TRUE",
		o.in.view, o.lookups[state], time, strings.Join(conditions, " AND "), strings.Join(fields, ", ")), found
}

// versionedFile writes a view with each key's rows, as one version that has always held.
func (w *writer) versionedFile(state *topology.State, origin config.Entry) string {
	about := "state " + state.Name
	path := origin.Value.Get("path")
	in := w.readFiles(origin.Value, path, state.Plugin.Schema(), wholePath(path), "")
	t := in.table
	since := in.names.fresh("since")
	t.columns = append(t.columns, since+" AS "+minTimestamp, fmt.Sprintf("WATERMARK FOR %s AS %[1]s - INTERVAL '1' DAY", since))

	var values []string
	for _, f := range slices.Concat(state.Key, state.Values) {
		values = append(values, in.values[state.Plugin.Schema().Index(f.Name)])
	}
	return w.versioned(state, values[:len(state.Key)], values, since, w.createRecords(state.Name+"_file", about, in)+in.where(in.checks))
}

// versioned gathers rows by key once their input has ended. Since is a time that has a watermark, and is the same in all.
func (w *writer) versioned(state *topology.State, key, values []string, since, from string) string {
	about := "state " + state.Name
	var items, names, types []string
	for i, value := range key {
		names = append(names, fmt.Sprintf("key_%d", i+1))
		items = append(items, as(value, names[i]))
	}
	for i, f := range slices.Concat(state.Key, state.Values) {
		types = append(types, fmt.Sprintf("field_%d %s", i+1, sqlTypes[f.Type]))
	}
	row := cast("ROW("+strings.Join(values, ", ")+")", "ROW<"+strings.Join(types, ", ")+">")
	keys := strings.Join(names, ", ")
	view := w.createView(state.Name+"_rows", about, append(items, as(row, "`row`"), as(since, "`since`")), from)
	view = w.createView(state.Name+"_keys", about, []string{keys, "ARRAY_AGG(`row`) AS `rows`", "window_time AS `since`"},
		wholeDay(view, "`since`")+"\nGROUP BY "+keys+", window_start, window_end, window_time")
	return w.createView(state.Name, about, []string{keys, "`rows`", "`since`"},
		fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY `since` DESC) AS n FROM %s)\nWHERE n = 1", keys, view))
}

package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const addResults = "give run or export --results postgres://…, which writes it to a table"

// CheckResults says why a URL cannot be Options.Results.
func CheckResults(url string) error {
	_, err := parseDatabase(url)
	return err
}

// resultSink writes a report or a stdout sink to its table. It is false for any other sink.
func (o *operation) resultSink(step *topology.Write) bool {
	t := tableOfSink(o.tables, step.Sink, o.node.Schema)
	if t == nil {
		return false
	}
	what, instead := "what is printed", "; or write to a file, kafka or postgres sink"
	if !t.Counted {
		what, instead = fmt.Sprintf("the report %q", step.Sink.Name), "; or use a postgres or kafka sink with this key"
	}
	switch {
	case o.options.Results == "" && o.isOnlyChecked():
		note(o.args, addResults, "on Flink, %s needs --results", what)
	case o.options.Results == "":
		refuse(o.args, addResults+instead, "on Flink, %s would be lost", what)
	case t.Counted && o.in.updating:
		note(o.args, t.howToRead(), "on Flink, the table %s has the current rows, where a local run prints each change", t.Table)
	default:
		note(o.args, t.howToRead(), "on Flink, %s is in the table %s", what, t.Table)
	}
	rows := o.in
	if !t.Counted {
		if len(o.resultRows[t]) > 0 {
			refuse(o.args, "declare a sink for each stream", "on Flink, only one stream can write a report")
		}
		rows = o.lastOfEachKey(step.Key, step.Delete, what, o.origins.Sinks[step.Sink.Name].Value.Get("delete"))
		rows.columns = pick(rows.columns, slices.Concat(step.Key, otherFields(len(rows.columns), step.Key)))
	} else if rows.updating {
		t.Withdraws = true // an earlier version of a row, if nothing else
	}
	o.addResultRows(t, rows, o.args)
	return true
}

func (t *ResultTable) howToRead() string {
	return fmt.Sprintf("state dump FILE %s --results URL prints it", t.Name)
}

// addResultRows adds a query to those that fill a table. The relation has the table's fields.
func (w *writer) addResultRows(t *ResultTable, rows relation, at config.Value) {
	var items []string
	for i, f := range t.Fields() {
		switch scalar := f.Type.Scalar(); {
		case rows.view == "":
		case scalar == tuple.Bytes, f.Type.IsList() && (scalar == tuple.Time || scalar == tuple.JSON):
			refuse(at, "make it a string", "Flink cannot write %q, a %s, to a table of results", f.Name, f.Type)
		default:
			items = append(items, as(rows.columns[i].inResults(f.Type), name(t.Columns[i])))
		}
	}
	w.resultRows[t] = append(w.resultRows[t], resultQuery{items, rows.view})
}

type resultQuery struct {
	items []string
	view  string // empty after a refusal
}

// typeInResults is the type in which Flink hands a field to PostgreSQL.
func typeInResults(typ tuple.Type) string {
	if typ.IsList() || typ == tuple.Time {
		return "STRING"
	}
	return sqlTypes[typ]
}

func (c column) inResults(typ tuple.Type) string {
	value := cast(c.sql, sqlTypes[typ])
	switch {
	case c.isText:
		return c.sql
	case typ == tuple.Time:
		return writeTime(c.sql)
	case typ == tuple.String:
		for escape := range slices.Chunk(escapes, 2) {
			value = fmt.Sprintf("REPLACE(%s, %s, %s)", value, text(escape[0]), text(escape[1]))
		}
	case typ.IsList():
		return "JSON_STRING(" + value + ")"
	}
	return value
}

// keyText spells a column of a table's rows for keyDigest.
func keyText(column string, typ tuple.Type) string {
	switch {
	case typeInResults(typ) == "STRING":
		return column
	case typ == tuple.Bool:
		return "LOWER(" + cast(column, "STRING") + ")"
	}
	return cast(column, "STRING")
}

// writeResults gives the job its tables of results, once all streams have been written.
func (w *writer) writeResults(plan *topology.Plan) {
	if w.options.Results == "" {
		return
	}
	database, err := parseDatabase(w.options.Results)
	if err != nil {
		refuse(w.origins.Root.Get("streams"), "", "--results: %v", err)
	}
	if plan.Name == "topology" && len(w.tables) > 0 {
		note(w.origins.Root.Get("streams"), "give it a name of its own", "any other topology without a name would replace this one's tables of results")
	}
	var version []string
	for _, t := range w.tables {
		if t.state != nil {
			w.addResultRows(t, w.stateRows(t.state), w.origins.Nodes[t.state.Writer].Key)
		}
		version = append(version, t.Signature)
	}
	for _, s := range w.job.Definitions {
		version = append(version, s.public)
	}
	for _, t := range w.tables {
		t.version = digest(version...)
		if queries := w.resultRows[t]; !slices.ContainsFunc(queries, func(q resultQuery) bool { return q.view == "" }) && len(queries) > 0 {
			w.fillResultTable(t, queries, database)
		}
	}
	w.job.Results = w.tables
}

func (w *writer) fillResultTable(t *ResultTable, queries []resultQuery, database database) {
	about, from := "the results of "+t.Name, queries[0].view
	for _, q := range queries[1:] {
		from += "\nUNION ALL\n" + selectList(q.items) + "\nFROM " + q.view
	}
	view := w.createView(t.Name+"_results", about, queries[0].items, from)

	sink := &table{}
	var values, key []string
	for i, f := range t.Fields() {
		column := name(t.Columns[i])
		values, sink.columns = append(values, column), append(sink.columns, column+" "+typeInResults(f.Type))
		if i < len(t.Key) {
			key = append(key, keyText(column, f.Type))
		}
	}
	if t.Counted {
		// A count is the same when it is written again after a failure, where an appended row would be there twice.
		view += "\nGROUP BY " + strings.Join(values, ", ")
		values, sink.columns, w.retracts = append(values, "COUNT(*)"), append(sink.columns, CopiesColumn+" BIGINT"), true
	}
	values = append(values, keyDigest(key), text(t.version))
	sink.columns = append(sink.columns, KeyColumn+" STRING", versionColumn+" STRING", "PRIMARY KEY ("+KeyColumn+", "+versionColumn+") NOT ENFORCED")
	w.connect(sink, database)
	sink.set("table-name", t.Table)
	sink.set("sink.buffer-flush.max-rows", "10000")
	w.sinkOrder = append(w.sinkOrder, &sinkTable{name: w.createTable(t.Name+"_table", about, sink), queries: []string{selectList(values) + "\nFROM " + view}})
}

// resultsScript has the statements for PostgreSQL as comments of a script.
func (j *Job) resultsScript() string {
	if len(j.Results) == 0 {
		return ""
	}
	script := "\n" + comment("Each time before it starts from nothing, make its tables anew: sed -n 's/^-- psql: //p' FILE | psql URL") +
		comment("psql: CREATE SCHEMA IF NOT EXISTS "+j.Results[0].Schema+";")
	for _, t := range j.Results {
		for _, statement := range t.Replace("script") {
			script += comment("psql: " + statement + ";")
		}
	}
	return script
}

// checkVisible tells of results that nobody could see, since nothing can read Flink's keyed state.
func (w *writer) checkVisible(plan *topology.Plan) {
	report := warn
	switch {
	case w.isOnlyChecked():
		report = note
	case len(plan.Sinks) == 0:
		report = refuse
	}
	for _, state := range plan.States {
		if state.Writer == nil {
			continue
		}
		w.checkTTL(plan, state)
		hasSink := w.reaches(state.Writer, func(s topology.Step) bool { _, writes := s.(*topology.Write); return writes })
		switch at := w.origins.Nodes[state.Writer].Key; {
		case w.options.Results != "":
		case !hasSink:
			report(at, addResults+"; or follow it with a postgres or kafka sink that has the same key", "on Flink, nothing shows state %q without --results", state.Name)
		case isAskedFor(plan, state):
			note(at, addResults, "on Flink, DRPC calls cannot read state %q without --results", state.Name)
		}
	}
	hasStreams := slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return g.Kind == topology.BatchKind })
	if hasStreams && len(plan.Sinks) == 0 && len(w.tables) == 0 {
		refuse(w.origins.Root.Get("streams").Entries()[0].Key, "end a stream with a sink or a state", "this topology has no results")
	}
}

// isAskedFor reports whether a DRPC stream reads a state.
func isAskedFor(plan *topology.Plan, state *topology.State) bool {
	return slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return g.Kind == topology.DRPCKind && reads(g, state) })
}

// reads reports whether a group looks rows up in a state, or scans it.
func reads(g *topology.BatchGroup, state *topology.State) bool {
	return slices.ContainsFunc(g.Nodes, func(n *topology.Node) bool {
		lookup, looksUp := n.Step.(*topology.Lookup)
		scan, scans := n.Step.(*topology.Scan)
		return looksUp && lookup.State == state || scans && scan.State == state
	})
}

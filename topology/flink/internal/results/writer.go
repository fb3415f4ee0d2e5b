package results

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// Writer gathers the queries that fill a job's tables of results.
type Writer struct {
	Tables  []*Table
	queries map[*Table][]selection
}

// NewWriter starts with no rows for any of a plan's tables.
func NewWriter(plan *topology.Plan, origins *topology.Origins) *Writer {
	return &Writer{Tables(plan, origins), map[*Table][]selection{}}
}

// TableOf returns the table in which a sink keeps tuples with some fields, or nil if it is no report and does not print.
func (w *Writer) TableOf(sink *topology.Sink, fields tuple.Schema) *Table {
	return tableOfSink(w.Tables, sink, fields)
}

// IsFilled reports whether some query fills a table.
func (w *Writer) IsFilled(t *Table) bool { return len(w.queries[t]) > 0 }

// AddState fills the table of a state with its current rows.
func (w *Writer) AddState(state *topology.State, rows relation.Relation, at config.Value) {
	w.AddRows(w.Tables[slices.IndexFunc(w.Tables, func(t *Table) bool { return t.state == state })], rows, at)
}

// AddRows adds a query to those that fill a table. The relation has the table's fields.
func (w *Writer) AddRows(t *Table, rows relation.Relation, at config.Value) {
	var items []string
	for i, f := range t.Fields() {
		switch scalar := f.Type.Scalar(); {
		case rows.View == "":
		case scalar == tuple.Bytes, f.Type.IsList() && (scalar == tuple.Time || scalar == tuple.JSON):
			report.Refuse(at, "make it a string", "Flink cannot write %q, a %s, to a table of results", f.Name, f.Type)
		default:
			items = append(items, sql.As(inResults(rows.Columns[i], f.Type), sql.Name(t.Columns[i])))
		}
	}
	w.queries[t] = append(w.queries[t], selection{items, rows.View})
}

// selection is a query that fills a table.
type selection struct {
	items []string
	view  string // empty after a refusal
}

// typeInResults is the type in which Flink hands a field to PostgreSQL.
func typeInResults(typ tuple.Type) string {
	if typ.IsList() || typ == tuple.Time {
		return "STRING"
	}
	return sql.Types[typ]
}

func inResults(c relation.Column, typ tuple.Type) string {
	value := sql.Cast(c.SQL, sql.Types[typ])
	switch {
	case c.IsText:
		return c.SQL
	case typ == tuple.Time:
		return sql.WriteTime(c.SQL)
	case typ == tuple.String:
		for escape := range slices.Chunk(escapes, 2) {
			value = fmt.Sprintf("REPLACE(%s, %s, %s)", value, sql.Text(escape[0]), sql.Text(escape[1]))
		}
	case typ.IsList():
		return "JSON_STRING(" + value + ")"
	}
	return value
}

// Fill writes the tables and their queries, once all else in the script has been written.
func (w *Writer) Fill(s *script.Script, database connector.Database) {
	var version []string
	for _, t := range w.Tables {
		version = append(version, t.Signature)
	}
	for _, d := range s.Definitions {
		version = append(version, d.Public)
	}
	for _, t := range w.Tables {
		t.version = digest(version...)
		if queries := w.queries[t]; !slices.ContainsFunc(queries, func(q selection) bool { return q.view == "" }) && len(queries) > 0 {
			fillTable(s, t, queries, database)
		}
	}
}

func fillTable(s *script.Script, t *Table, queries []selection, database connector.Database) {
	about, from := "the results of "+t.Name, queries[0].view
	for _, q := range queries[1:] {
		from += sql.UnionAll + sql.Query(q.items, q.view)
	}
	view := s.CreateView(t.Name+"_results", about, queries[0].items, from)

	sink := &script.Table{}
	var values, key []string
	for i, f := range t.Fields() {
		column := sql.Name(t.Columns[i])
		values, sink.Columns = append(values, column), append(sink.Columns, column+" "+typeInResults(f.Type))
		if i < len(t.Key) {
			key = append(key, keyText(column, f.Type))
		}
	}
	if t.Counted {
		// A count is the same when it is written again after a failure, where an appended row would be there twice.
		view += "\nGROUP BY " + strings.Join(values, ", ")
		values, sink.Columns, s.Retracts = append(values, "COUNT(*)"), append(sink.Columns, CopiesColumn+" BIGINT"), true
	}
	values = append(values, keyDigest(key), sql.Text(t.version))
	sink.Columns = append(sink.Columns, KeyColumn+" STRING", versionColumn+" STRING", "PRIMARY KEY ("+KeyColumn+", "+versionColumn+") NOT ENFORCED")
	database.Connect(sink)
	sink.Set("table-name", t.Table)
	sink.Set("sink.buffer-flush.max-rows", "10000")
	s.InsertInto(s.CreateTable(t.Name+"_table", about, sink)).AddQuery(values, view)
}

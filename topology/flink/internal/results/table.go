// Package results describes the PostgreSQL tables that show a job's states, reports and
// stdout sinks, and writes the SQL that fills them.
package results

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
)

// The columns that a ResultTable has besides its fields.
const (
	// KeyColumn holds a digest of the row's key, since a primary key could hold neither nil nor a long text.
	KeyColumn = "tridentctl_key"
	// CopiesColumn says how often a row was printed. Only a Counted table has it.
	CopiesColumn = "tridentctl_copies"
	// versionColumn keeps a job of another version, which may still be running somewhere, from changing the rows.
	versionColumn = "tridentctl_version"
)

// Table is the PostgreSQL table that shows a state, a report or a stdout sink of a job.
type Table struct {
	Name string // of the state or sink
	// Schema is quoted, and so is Table, which starts with it.
	Schema, Table string
	Key, Values   tuple.Schema
	Columns       []string // of the key and then the values; they need no quotes
	// Counted is set if all fields are the key, and equal rows are kept as one.
	Counted bool
	// Withdraws is set if a key can lose its row.
	Withdraws bool
	// Signature is a digest of the fields, and of the operations that work them out.
	Signature string

	state   *topology.State // or else
	sink    *topology.Sink
	version string // of the job that was translated
}

// Tables returns a table for each state that a stream writes, for each report, and for each
// list of fields that a stdout sink prints.
func Tables(plan *topology.Plan, origins *topology.Origins) []*Table {
	var tables []*Table
	definitions, schema := plan.Definitions(func(id topology.ID) string { return id.Name }), objectName("tridentctl_"+plan.Name)
	add := func(id topology.ID, t *Table) {
		t.Name = id.Name
		for i := 2; slices.ContainsFunc(tables, func(other *Table) bool { return other.Name == t.Name }); i++ {
			t.Name = fmt.Sprint(id.Name, "_", i)
		}
		t.Schema, t.Table, t.Columns = schema, schema+"."+objectName(id.Kind+"_"+t.Name), columnNames(t.Fields())
		parts := []string{definitions[id], fmt.Sprint(len(t.Key), t.Counted)}
		for _, f := range t.Fields() {
			parts = append(parts, f.Name, f.Type.String())
		}
		if t.state != nil && t.state.Writer.Stored != nil {
			parts = append(parts, t.state.Writer.Stored.Signature.String())
		}
		t.Signature, tables = digest(parts...), append(tables, t)
	}
	for _, s := range plan.States {
		if s.Writer != nil {
			persist, upserts := s.Writer.Step.(*topology.PartitionPersist)
			withdraws := s.Writer.Updating || upserts && persist.Delete != nil
			add(topology.ID{Kind: "state", Name: s.Name}, &Table{state: s, Key: s.Key, Values: s.Values, Withdraws: withdraws})
		}
	}
	for _, w := range writesOf(plan) {
		t := &Table{sink: w.Sink, Withdraws: w.updating || w.Delete != nil}
		switch {
		case w.Sink == nil, tableOfSink(tables, w.Sink, w.fields) != nil:
			continue
		case isReport(w.Sink):
			t.Key, t.Values = w.fields.Pick(w.Key), w.fields.Pick(OtherFields(len(w.fields), w.Key))
		case isStdout(w.Sink, origins):
			t.Key, t.Counted = w.fields, true
		default:
			continue
		}
		add(topology.ID{Kind: "sink", Name: w.Sink.Name}, t)
	}
	return tables
}

// write is one use of a sink.
type write struct {
	*topology.Write
	fields   tuple.Schema
	updating bool
}

func writesOf(plan *topology.Plan) (writes []write) {
	for _, group := range plan.Groups {
		for _, n := range group.Nodes {
			var sides []*topology.Write
			switch step := n.Step.(type) {
			case *topology.Write:
				sides = append(sides, step)
			case *topology.Window:
				sides = append(sides, step.Late)
			case *topology.Over:
				sides = append(sides, step.Late)
			case *topology.JoinWithin:
				sides = step.Late[:]
			}
			for i, step := range sides {
				if step != nil && group.Kind == topology.BatchKind {
					writes = append(writes, write{step, n.Inputs[i].Schema, n.Inputs[i].Updating})
				}
			}
		}
	}
	if step := plan.OnError.DeadLetters; step != nil {
		writes = append(writes, write{Write: step, fields: topology.DeadLetterSchema})
	}
	return writes
}

func tableOfSink(tables []*Table, sink *topology.Sink, fields tuple.Schema) *Table {
	for _, t := range tables {
		if t.sink == sink && (!t.Counted || slices.Equal(t.Key, fields)) {
			return t
		}
	}
	return nil
}

func isReport(sink *topology.Sink) bool {
	_, is := sink.Plugin.(plugins.ReportSink)
	return is
}

func isStdout(sink *topology.Sink, origins *topology.Origins) bool {
	def := origins.Root.Get("sinks").Get(sink.Name)
	return !def.IsSet() || def.Get("type").Text() == "stdout"
}

// OtherFields returns the positions below a width that are not among some fields.
func OtherFields(width int, fields []int) (others []int) {
	for i := range width {
		if !slices.Contains(fields, i) {
			others = append(others, i)
		}
	}
	return others
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// Fields returns the key and then the values.
func (t *Table) Fields() tuple.Schema { return slices.Concat(t.Key, t.Values) }

func columnType(typ tuple.Type) string {
	switch {
	case typ.IsList(), typ == tuple.JSON:
		return "json" // jsonb would reorder members, and refuse \u0000
	case typ.IsDecimal():
		return fmt.Sprintf("numeric(38, %d)", typ.Scale())
	}
	return connector.PostgresType(typ)
}

// Replace returns the statements that make the table anew, for the job that it came with.
func (t *Table) Replace(owner string) []string {
	var columns []string
	for i, f := range t.Fields() {
		columns = append(columns, t.Columns[i]+" "+columnType(f.Type))
	}
	if t.Counted {
		columns = append(columns, CopiesColumn+" bigint NOT NULL")
	}
	columns = append(columns, KeyColumn+` text COLLATE "C"`, fmt.Sprintf("%s text CHECK (%[1]s = '%s')", versionColumn, t.version),
		fmt.Sprintf("CONSTRAINT key_%s PRIMARY KEY (%s, %s)", digest(t.Table), KeyColumn, versionColumn))
	statements := []string{"DROP TABLE IF EXISTS " + t.Table, "CREATE TABLE " + t.Table + " (" + strings.Join(columns, ", ") + ")"}
	if !t.Withdraws {
		// Flink replaces a row by deleting it first, and a reader must not come in between.
		statements = append(statements, "CREATE RULE keep_rows AS ON DELETE TO "+t.Table+" DO INSTEAD NOTHING")
	}
	return append(statements, t.Label(owner))
}

const labelFormat = "tridentctl results %s of %s"

// Label returns the statement that records the signature in the table's comment, with a plain word for what fills the table.
func (t *Table) Label(owner string) string {
	return "COMMENT ON TABLE " + t.Table + " IS '" + fmt.Sprintf(labelFormat, t.Signature, owner) + "'"
}

// ParseLabel reads a comment that Label wrote.
func ParseLabel(comment string) (signature, owner string, ok bool) {
	_, err := fmt.Sscanf(comment, labelFormat, &signature, &owner)
	return signature, owner, err == nil
}

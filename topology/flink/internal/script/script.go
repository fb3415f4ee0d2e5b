// Package script gathers a job's tables, views and inserts, and keeps its passwords apart.
package script

import (
	"fmt"
	"strings"

	"tridentctl/topology/flink/internal/sql"
)

// Script is a job while it is written.
type Script struct {
	Definitions []Definition
	Secrets     []string // what no output may show
	Notes       []string // what must be done before it starts

	// Withdraws is set if a key can lose its row in the table of a postgres sink.
	Withdraws bool

	// The job's settings follow from these.
	Parallelism int
	Updates     bool // some persistent_aggregate is written
	Retracts    bool // some relation is updating
	// NeedsMiniBatches is set if a result would be wrong without them.
	NeedsMiniBatches bool
	// ReadsWatermark is set if a query asks for the watermark, and has no step that waits for it.
	ReadsWatermark bool

	names   sql.Names // of tables and views
	inserts []*Insert
}

// Definition creates a table or a view.
type Definition struct {
	SQL     string
	Public  string // with a stand-in for each secret
	Comment string
}

// Insert is the queries that fill a table. A table has only one, since two would share its transactions.
type Insert struct {
	table   string // quoted
	queries []string
}

// New returns an empty script.
func New(parallelism int) *Script {
	return &Script{Parallelism: parallelism, names: sql.Names{}}
}

// CreateView returns the view's quoted name. Rest follows FROM.
func (s *Script) CreateView(wanted, comment string, items []string, rest string) string {
	quoted := s.names.Fresh(wanted)
	statement := "CREATE TEMPORARY VIEW " + quoted + " AS\n" + sql.Query(items, rest)
	s.Definitions = append(s.Definitions, Definition{statement, statement, comment})
	return quoted
}

// InsertInto returns the INSERT of a new table.
func (s *Script) InsertInto(table string) *Insert {
	added := &Insert{table: table}
	s.inserts = append(s.inserts, added)
	return added
}

// AddQuery adds the rows of a query. Rest follows FROM.
func (i *Insert) AddQuery(items []string, rest string) {
	i.queries = append(i.queries, sql.Query(items, rest))
}

// Execute returns the one statement that starts the job, or "" if no table is filled.
func (s *Script) Execute() string {
	if len(s.inserts) == 0 {
		return ""
	}
	var statement strings.Builder
	statement.WriteString("EXECUTE STATEMENT SET BEGIN\n")
	for _, i := range s.inserts {
		fmt.Fprintf(&statement, "\nINSERT INTO %s\n%s;\n", i.table, strings.Join(i.queries, sql.UnionAll))
	}
	return statement.String() + "\nEND"
}

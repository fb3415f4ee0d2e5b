package flink

import (
	"fmt"
	"strings"

	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// Script returns the job for Flink's SQL client, without its secrets.
func (j *Job) Script() string {
	if j.Execute.SQL == "" {
		return sql.Comment(j.Name + " only answers DRPC calls, so Flink has nothing to run.")
	}
	var out strings.Builder
	out.WriteString(sql.Comment(j.Name+", for Flink 2") + sql.Comment("Run it with: sql-client.sh -f FILE"))
	if len(j.Secrets) > 0 {
		out.WriteString(sql.Comment("First replace each " + script.HiddenPassword + "."))
	}
	out.WriteString(j.resultsScript() + "\n")
	for _, s := range j.Settings {
		fmt.Fprintf(&out, "SET %s = %s;\n", sql.Text(s.Key), sql.Text(s.Value))
	}
	for _, s := range append(j.Definitions[:len(j.Definitions):len(j.Definitions)], j.Execute) {
		out.WriteString("\n" + sql.Comment(s.comment) + s.public + ";\n")
	}
	return out.String()
}

// resultsScript has the statements for PostgreSQL as comments of a script.
func (j *Job) resultsScript() string {
	if len(j.Results) == 0 {
		return ""
	}
	script := "\n" + sql.Comment("Each time before it starts from nothing, make its tables anew: sed -n 's/^-- psql: //p' FILE | psql URL") +
		sql.Comment("psql: CREATE SCHEMA IF NOT EXISTS "+j.Results[0].Schema+";")
	for _, t := range j.Results {
		for _, statement := range t.Replace("script") {
			script += sql.Comment("psql: " + statement + ";")
		}
	}
	return script
}

package flink

import (
	"strings"
)

const hiddenPassword = "<PASSWORD>"

// table is a CREATE TABLE in the making.
type table struct {
	columns []string // also its watermark and primary key
	// partitions are the quoted columns that name a folder.
	partitions []string
	options    []option
	note       string // what must be done before the job starts
}

type option struct {
	key, value string
	public     string // what a script has in place of a value that holds a secret
}

func (t *table) set(key, value string) { t.options = append(t.options, option{key, value, value}) }

// setSecret sets an option that holds a password, in the form that spell gives it.
func (w *writer) setSecret(t *table, key, password string, spell func(password string) string) {
	t.options = append(t.options, option{key, spell(password), spell(hiddenPassword)})
	w.job.Secrets = append(w.job.Secrets, spell(password), password)
}

// createTable returns the table's quoted name.
func (w *writer) createTable(wanted, comment string, t *table) string {
	quoted := w.names.fresh(wanted)
	if t.note != "" {
		comment += ". " + t.note
		w.job.Notes = append(w.job.Notes, printable(comment))
	}
	var options, public []string
	for _, o := range t.options {
		options, public = append(options, text(o.key)+" = "+text(o.value)), append(public, text(o.key)+" = "+text(o.public))
	}
	head := "CREATE TEMPORARY TABLE " + quoted + " (\n  " + strings.Join(t.columns, ",\n  ") + "\n) "
	if len(t.partitions) > 0 {
		head += "PARTITIONED BY (" + strings.Join(t.partitions, ", ") + ") "
	}
	head += "WITH (\n  "
	w.job.Definitions = append(w.job.Definitions, Statement{
		SQL: head + strings.Join(options, ",\n  ") + "\n)", public: head + strings.Join(public, ",\n  ") + "\n)", comment: comment,
	})
	return quoted
}

// createView returns the view's quoted name. Rest follows FROM.
func (w *writer) createView(wanted, comment string, items []string, rest string) string {
	quoted := w.names.fresh(wanted)
	sql := "CREATE TEMPORARY VIEW " + quoted + " AS\n" + selectList(items) + "\nFROM " + rest
	w.job.Definitions = append(w.job.Definitions, Statement{SQL: sql, public: sql, comment: comment})
	return quoted
}

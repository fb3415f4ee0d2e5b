package script

import (
	"fmt"
	"strings"
	"time"

	"tridentctl/topology/flink/internal/sql"
)

// HiddenPassword stands for each password in an exported script.
const HiddenPassword = "<PASSWORD>"

// Table is a CREATE TABLE in the making.
type Table struct {
	Columns []string // also its watermark and primary key
	// Partitions are the quoted columns that name a folder.
	Partitions []string
	options    []option
	hasClock   bool
	secrets    []string
	Note       string // what must be done before the job starts
}

type option struct {
	key, value string
	public     string // what a script has in place of a value that holds a secret
}

// Set adds an option.
func (t *Table) Set(key, value string) { t.options = append(t.options, option{key, value, value}) }

// SetDuration sets an option to a length of time.
func (t *Table) SetDuration(key string, d time.Duration) { t.Set(key, OptionDuration(d)) }

// OptionDuration spells a length of time for an option or a hint, where 0 would mean that there is none.
func OptionDuration(d time.Duration) string { return fmt.Sprintf("%dms", max(d.Milliseconds(), 1)) }

// SetSecret sets an option that holds a password, in the form that spell gives it.
func (t *Table) SetSecret(key, password string, spell func(password string) string) {
	t.options = append(t.options, option{key, spell(password), spell(HiddenPassword)})
	t.secrets = append(t.secrets, spell(password), password)
}

// AddClock adds a computed column, and the table's watermark for it.
func (t *Table) AddClock(column, value, watermark string) {
	t.hasClock = true
	t.Columns = append(t.Columns, column+" AS "+value, "WATERMARK FOR "+column+" AS "+watermark)
}

// HasClock reports whether the table has a watermark.
func (t *Table) HasClock() bool { return t.hasClock }

// AddStoppedClock adds a clock that shows one time, and whose watermark stays before that until the input ends.
func (t *Table) AddStoppedClock(column, at string) {
	t.AddClock(column, at, sql.Shifted(column, -sql.Day))
}

// CreateTable returns the table's quoted name.
func (s *Script) CreateTable(wanted, comment string, t *Table) string {
	quoted := s.names.Fresh(wanted)
	if t.Note != "" {
		comment += ". " + t.Note
		s.Notes = append(s.Notes, sql.Printable(comment))
	}
	var options, public []string
	for _, o := range t.options {
		options, public = append(options, sql.Text(o.key)+" = "+sql.Text(o.value)), append(public, sql.Text(o.key)+" = "+sql.Text(o.public))
	}
	head := "CREATE TEMPORARY TABLE " + quoted + " (\n  " + strings.Join(t.Columns, ",\n  ") + "\n) "
	if len(t.Partitions) > 0 {
		head += "PARTITIONED BY (" + strings.Join(t.Partitions, ", ") + ") "
	}
	head += "WITH (\n  "
	s.Secrets = append(s.Secrets, t.secrets...)
	s.Definitions = append(s.Definitions, Definition{head + strings.Join(options, ",\n  ") + "\n)", head + strings.Join(public, ",\n  ") + "\n)", comment})
	return quoted
}

// Package postgres follows PostgreSQL's tables, writes to them and looks rows up in them.
package postgres

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/internal/remote"
)

// All returns the package's plugins.
func All() []plugins.Plugin { return []plugins.Plugin{spoutType, sinkType, stateType} }

var urlOption = config.Field{Name: "url", Shape: config.String, Required: true, Secret: true,
	Doc: "The database, as postgres://USER:PASSWORD@HOST:PORT/DATABASE."}

var schemes = []string{"postgres", "postgresql"}

func readURL(def config.Value) string { return remote.ReadDatabaseURL(def.Get("url"), schemes...) }

// readTable reads TABLE or SCHEMA.TABLE.
func readTable(v config.Value) pgx.Identifier {
	name := pgx.Identifier(strings.Split(v.Text(), "."))
	if v.IsValid() && len(name) > 2 {
		v.Errorf("write TABLE or SCHEMA.TABLE; the database is named in the url")
	}
	for _, part := range name {
		if err := checkName(part); err != nil && v.IsValid() {
			v.Errorf("%v", err)
		}
	}
	return name
}

// checkName refuses a name that PostgreSQL would not keep as it is.
func checkName(name string) error {
	const longest = 63
	switch {
	case name == "":
		return errors.New("a name in PostgreSQL cannot be empty")
	case len(name) > longest:
		return fmt.Errorf("%.70q is longer than the %d bytes that PostgreSQL keeps of a name", name, longest)
	case strings.Contains(name, "\x00"):
		return fmt.Errorf("%q holds a zero byte, which a name in PostgreSQL cannot", name)
	}
	return nil
}

// quote makes a name of one or more parts safe in a statement.
func quote(parts ...string) string {
	return pgx.Identifier(parts).Sanitize() //nolint:misspell // pgx's name
}

// literal quotes text for a statement that is shown to the user. Those that we run take parameters.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

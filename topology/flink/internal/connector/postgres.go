package connector

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// PostgresType returns the type of a field's column, or "" if JDBC cannot carry it.
func PostgresType(typ tuple.Type) string {
	if typ.IsDecimal() {
		return "numeric"
	}
	return map[tuple.Type]string{
		tuple.Nil: "text", tuple.String: "text", tuple.Int: "bigint", tuple.Float: "double precision", tuple.Bool: "boolean", tuple.Time: "timestamptz",
	}[typ]
}

// Flink's JDBC connector quotes no column's name, so a sink's must need no quotes.
var (
	PlainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	ReservedWords = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization binary both case cast check
		collate collation column concurrently constraint create cross current_catalog current_date current_role current_schema
		current_time current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign
		freeze from full grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit
		localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references
		returning right select session_user similar some symmetric system_user table tablesample then to trailing true union
		unique user using variadic verbose when where window with`)
)

// postgresName quotes a name for PostgreSQL.
func postgresName(at config.Value, parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if strings.ContainsAny(part, ":?") {
			report.Refuse(at, "rename it, or use a view", "Flink would take a part of %q for a parameter", part)
		}
		quoted = append(quoted, `"`+strings.ReplaceAll(part, `"`, `""`)+`"`)
	}
	return strings.Join(quoted, ".")
}

func postgresTable(def config.Value) string {
	return postgresName(def.Get("table"), strings.Split(def.Get("table").Text(), ".")...)
}

// Database is a PostgreSQL URL as JDBC takes it.
type Database struct{ url, user, password string }

var (
	errNoHost    = errors.New("the url must name a host, as in postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	errParameter = errors.New("the url has a parameter that is not translated to Flink; keep only sslmode and sslrootcert")
)

// ParseDatabase refuses a URL whose meaning JDBC would not keep.
func ParseDatabase(text string) (Database, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" {
		return Database{}, errNoHost
	}
	given := address.Query()
	password, _ := address.User.Password()
	user, password := cmp.Or(given.Get("user"), address.User.Username()), cmp.Or(given.Get("password"), password)
	// With this, PostgreSQL reads a string as its column's type, such as a time.
	kept := url.Values{"stringtype": {"unspecified"}}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch key {
		case "sslmode", "sslrootcert":
			kept[key] = given[key]
		case "user", "password":
		default:
			return Database{}, errParameter
		}
	}
	if password == "" && user != "" {
		kept.Set("user", user)
	}
	return Database{"jdbc:postgresql://" + address.Host + cmp.Or(address.EscapedPath(), "/") + "?" + kept.Encode(), user, password}, nil
}

func connectToPostgres(t *script.Table, def config.Value) {
	d, err := ParseDatabase(def.Get("url").Text())
	if err != nil {
		report.Refuse(def.Get("url"), "", "%v", err)
	}
	d.Connect(t)
}

// Connect makes a table one of the database's.
func (d Database) Connect(t *script.Table) {
	t.Set("connector", "jdbc")
	t.Set("url", d.url)
	if d.password != "" {
		t.Set("username", d.user)
		t.SetSecret("password", d.password, func(password string) string { return password })
	}
}

func (o Output) postgresSink(t *script.Table, step *topology.Write, def config.Value) []string {
	if len(step.Key) == 0 {
		report.Refuse(o.At, "give the sink a key, so that a row written again replaces itself", "after a failure, Flink would append rows to PostgreSQL twice")
		return nil
	}
	connectToPostgres(t, def)
	t.Set("table-name", postgresTable(def))
	var values, declared, key []string
	for i, c := range o.Rows.Columns {
		field := o.Schema[i].Name
		switch {
		case !PlainName.MatchString(field) || slices.Contains(ReservedWords, field):
			report.Refuse(o.At, "rename it with map, to lower-case letters, digits and _", "Flink cannot write the column %q, whose name needs quotes in PostgreSQL", field)
		case PostgresType(c.Type) == "":
			report.Refuse(o.At, "make it a string", "Flink cannot write %q, a %s, to PostgreSQL", field, c.Type)
		}
		value, typ := c.Written()
		values, t.Columns, declared = append(values, value), append(t.Columns, sql.Name(field)+" "+typ), append(declared, field+" "+PostgresType(c.Type))
	}
	names := o.Schema.Pick(step.Key).Names()
	for _, field := range names {
		key = append(key, sql.Name(field))
	}
	t.Columns = append(t.Columns, "PRIMARY KEY ("+strings.Join(key, ", ")+") NOT ENFORCED")
	t.Note = fmt.Sprintf("Flink creates no table; first run: CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (%s))",
		postgresTable(def), strings.Join(declared, ", "), strings.Join(names, ", "))
	return values
}

// PostgresState returns the table of a state, and the values of its key and other fields once it is joined as s. It
// asks through a subquery, which gives each column a plain name and the very type that Flink expects.
func PostgresState(state *topology.State, def config.Value) (t *script.Table, found []string) {
	t = &script.Table{}
	var selected []string
	for i, f := range slices.Concat(state.Key, state.Values) {
		field, column := def.Get("fields").Get(f.Name), fmt.Sprintf("field_%d", i+1)
		source, typ, value := postgresName(field, f.Name), f.Type, "s."+column
		switch isKey := i < len(state.Key); {
		case PostgresType(typ) == "", typ.IsDecimal() && isKey, typ == tuple.Time && (isKey || field.Get("format").IsSet() || field.Get("zone").IsSet()):
			report.Refuse(field, "read it as a string", "Flink cannot look up this %s in PostgreSQL", typ)
		case typ == tuple.Time:
			source, typ, value = "floor(extract(epoch FROM "+source+") * 1000)", tuple.Int, sql.FromMilliseconds(value)
		case isKey:
		// The local engine reads a column's text. A cast would round 1.5 to an int, and give a real more digits.
		case typ.IsDecimal():
			problem := sql.Text(fmt.Sprintf("field %q: cannot read this as %s: ", f.Name, typ)) + " || " + value
			typ, value = tuple.String, convert.Decimal(value, convert.Marks{}, typ).OrElse(value+" IS NOT NULL", problem)
		case typ == tuple.Int:
			source = "regexp_replace(" + sql.Cast(source, "text") + ", '[.]0+$', '')"
		case typ == tuple.Float:
			source = sql.Cast(source, "text")
		}
		selected = append(selected, sql.Cast(source, PostgresType(typ))+" AS "+column)
		t.Columns, found = append(t.Columns, column+" "+sql.Types[typ]), append(found, value)
	}
	connectToPostgres(t, def)
	t.Set("table-name", "(SELECT "+strings.Join(selected, ", ")+" FROM "+postgresTable(def)+") AS found")
	t.Set("filter.handling.policy", "never") // PostgreSQL would compare strings by its locale
	if cache := def.Get("cache").Duration(); cache > 0 {
		t.Set("lookup.cache", "PARTIAL")
		t.Set("lookup.partial-cache.max-rows", "100000")
		t.SetDuration("lookup.partial-cache.expire-after-write", cache)
	}
	return t, found
}

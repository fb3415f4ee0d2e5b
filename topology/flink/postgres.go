package flink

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
)

var postgresTypes = map[tuple.Type]string{
	tuple.String: "text", tuple.Int: "bigint", tuple.Float: "double precision", tuple.Bool: "boolean", tuple.Time: "timestamptz",
}

// Flink's JDBC connector quotes no column's name, so a sink's must need no quotes.
var (
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	reservedWords = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization binary both case cast check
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
			refuse(at, "rename it, or use a view", "Flink would take a part of %q for a parameter", part)
		}
		quoted = append(quoted, `"`+strings.ReplaceAll(part, `"`, `""`)+`"`)
	}
	return strings.Join(quoted, ".")
}

func postgresTable(def config.Value) string {
	return postgresName(def.Get("table"), strings.Split(def.Get("table").Text(), ".")...)
}

// database is a PostgreSQL URL as JDBC takes it.
type database struct{ url, user, password string }

var (
	errNoHost    = errors.New("the url must name a host, as in postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	errParameter = errors.New("the url has a parameter that is not translated to Flink; keep only sslmode and sslrootcert")
)

func parseDatabase(text string) (database, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" {
		return database{}, errNoHost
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
			return database{}, errParameter
		}
	}
	if password == "" && user != "" {
		kept.Set("user", user)
	}
	return database{"jdbc:postgresql://" + address.Host + cmp.Or(address.EscapedPath(), "/") + "?" + kept.Encode(), user, password}, nil
}

func (w *writer) connectToPostgres(t *table, def config.Value) {
	d, err := parseDatabase(def.Get("url").Text())
	if err != nil {
		refuse(def.Get("url"), "", "%v", err)
	}
	w.connect(t, d)
}

func (w *writer) connect(t *table, d database) {
	t.set("connector", "jdbc")
	t.set("url", d.url)
	if d.password != "" {
		t.set("username", d.user)
		w.setSecret(t, "password", d.password, func(password string) string { return password })
	}
}

func (o *operation) postgresSink(t *table, step *topology.Write, def config.Value) []string {
	if len(step.Key) == 0 {
		refuse(o.args, "give the sink a key, so that a row written again replaces itself", "after a failure, Flink would append rows to PostgreSQL twice")
		return nil
	}
	o.connectToPostgres(t, def)
	t.set("table-name", postgresTable(def))
	var values, declared, key []string
	for i, c := range o.in.columns {
		field := o.node.Schema[i].Name
		switch {
		case !plainName.MatchString(field) || slices.Contains(reservedWords, field):
			refuse(o.args, "rename it with map, to lower-case letters, digits and _", "Flink cannot write the column %q, whose name needs quotes in PostgreSQL", field)
		case postgresTypes[c.typ] == "":
			refuse(o.args, "make it a string", "Flink cannot write %q, a %s, to PostgreSQL", field, c.typ)
		}
		value, typ := c.written()
		values, t.columns, declared = append(values, value), append(t.columns, name(field)+" "+typ), append(declared, field+" "+postgresTypes[c.typ])
	}
	names := o.node.Schema.Pick(step.Key).Names()
	for _, field := range names {
		key = append(key, name(field))
	}
	t.columns = append(t.columns, "PRIMARY KEY ("+strings.Join(key, ", ")+") NOT ENFORCED")
	t.note = fmt.Sprintf("Flink creates no table; first run: CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (%s))",
		postgresTable(def), strings.Join(declared, ", "), strings.Join(names, ", "))
	return values
}

// lookUpInPostgres asks through a subquery, which gives each column a plain name and the very type that Flink expects.
func (o *operation) lookUpInPostgres(state *topology.State, key []column) (from string, found []string) {
	def := o.origins.States[state.Name].Value
	t := &table{}
	var selected, conditions []string
	for i, f := range slices.Concat(state.Key, state.Values) {
		field, column := def.Get("fields").Get(f.Name), fmt.Sprintf("field_%d", i+1)
		source, typ, value := postgresName(field, f.Name), f.Type, "s."+column
		switch {
		case postgresTypes[typ] == "", typ == tuple.Time && (i < len(key) || field.Get("format").IsSet() || field.Get("zone").IsSet()):
			refuse(field, "read it as a string", "Flink cannot look up this %s in PostgreSQL", typ)
		case typ == tuple.Time:
			source, typ, value = "floor(extract(epoch FROM "+source+") * 1000)", tuple.Int, fromMilliseconds(value)
		}
		selected = append(selected, cast(source, postgresTypes[typ])+" AS "+column)
		t.columns, found = append(t.columns, column+" "+sqlTypes[typ]), append(found, value)
	}
	if o.lookups[state] == "" {
		o.connectToPostgres(t, def)
		t.set("table-name", "(SELECT "+strings.Join(selected, ", ")+" FROM "+postgresTable(def)+") AS found")
		if cache := def.Get("cache").Duration(); cache > 0 {
			t.set("lookup.cache", "PARTIAL")
			t.set("lookup.partial-cache.max-rows", "100000")
			t.set("lookup.partial-cache.expire-after-write", fmt.Sprintf("%dms", max(cache.Milliseconds(), 1)))
		}
		o.lookups[state] = o.createTable(state.Name, "state "+state.Name, t)
	}
	taken := o.taken()
	asked := taken.fresh("asked")
	items := []string{"t.*", as("PROCTIME()", asked)}
	for i, c := range key {
		column := taken.fresh("key")
		items, conditions = append(items, as(cast(c.sql, sqlTypes[c.typ]), column)), append(conditions, fmt.Sprintf("s.field_%d = t.%s", i+1, column))
	}
	return fmt.Sprintf("%s AS t\nLEFT JOIN %s FOR SYSTEM_TIME AS OF t.%s AS s ON %s",
		o.helper(items, o.in.view+" AS t"), o.lookups[state], asked, strings.Join(conditions, " AND ")), found
}

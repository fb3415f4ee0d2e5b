package record

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// changeEvents is what a spout of Debezium's events needs beside its fields. Flink's own format for
// them needs the whole old row in each, and would count an event that comes again.
type changeEvents struct {
	key    []int
	oldKey []string // the values in `before`, or nil
	op     string
	// The first keyChecks of the input's checks find events that change nothing. An event that fails a later one removes its key's row.
	keyChecks int
}

// eventReader finds the columns of an event.
type eventReader struct {
	*Input
	event, columns string // JSON: the event without its wrapper, and the schemas of its columns
}

func (in *Input) readEvents() {
	line := in.readObject()
	in.Folders = nil
	isWrapped := "JSON_VALUE(" + line + ", 'lax $.op') IS NULL"
	r := eventReader{Input: in,
		event:   in.Once("event", fmt.Sprintf("CASE WHEN %s THEN COALESCE(JSON_QUERY(%s, 'lax $.payload'), %[2]s) ELSE %[2]s END", isWrapped, line)),
		columns: in.Once("columns", fmt.Sprintf(`JSON_QUERY(%s, 'lax $.schema.fields[?(@.field == "after")].fields[*]')`, line)),
	}
	op := in.Once("op", "JSON_VALUE("+r.event+", 'lax $.op')")
	in.skipped = append(in.skipped, line+" IS NULL", sql.Matching(line, `^\s*null\s*\z`), op+" = 'm'",
		op+" IS NULL AND "+sql.Matching(line, `^\s*\{(?:\s*"schema"\s*:.*,)?\s*"payload"\s*:\s*null\s*\}\s*\z`))
	in.stop(op+" = 't'", "'the table was truncated, and Flink cannot remove every row'")
	in.Reject("("+sql.Matching(op, `^[crud]\z`)+") IS NOT TRUE", in.about("this is not a Debezium change event with an `op` of c, r, u or d"))

	in.changes = &changeEvents{op: op}
	for _, item := range in.Def.Get("key").Items() {
		i := in.Schema.Index(item.Text())
		if i < 0 {
			return // the format has reported it
		}
		before := r.find(i, "before")
		in.changes.key, in.changes.oldKey = append(in.changes.key, i), append(in.changes.oldKey, r.valueOrNil(i, before))
		after := r.find(i, "after")
		r.take(i, found{
			text:  in.Once("key", fmt.Sprintf("CASE WHEN %s = 'd' THEN %s ELSE %s END", op, before.text, after.text)),
			paths: after.paths, encoding: after.encoding,
		})
		in.Reject(in.Values[i]+" IS NULL", sql.Text(fmt.Sprintf("the event has no value for %q; `key` must name the table's primary key", item.Text())))
	}
	in.changes.keyChecks = len(in.checks)
	for i := range in.InOrder {
		if !slices.Contains(in.changes.key, i) {
			r.take(i, r.find(i, "after"))
		}
	}
}

// found is a column in `before` or `after`.
type found struct {
	text     string // its value, with decimals and counts of time spelt out
	paths    []string
	encoding string // the name that the schema gives it, or nil
}

const connectDecimal = "'org.apache.kafka.connect.data.Decimal'"

func (r eventReader) find(i int, row string) found {
	source := r.sources()[i]
	f := found{paths: r.jsonPaths(i, source, "$."+row)}
	schemaOf := func(member string) string {
		path := "$[?(@.field == \"" + strings.ReplaceAll(source, ".", "\")].fields[?(@.field == \"") + "\")]." + member
		return "JSON_QUERY(" + r.columns + ", " + sql.Text("lax "+path) + " RETURNING ARRAY<STRING>)[1]"
	}
	f.text, f.encoding = r.Once(source, jsonAt("JSON_VALUE", r.event, f.paths)), r.Once("encoding", schemaOf("name"))
	switch typ := r.Schema[i].Type; {
	case typ.IsDecimal() || typ == tuple.Float:
		// A numeric with no declared scale is an object that carries its own.
		member := func(name string) string { return jsonAt("JSON_VALUE", r.event, []string{f.paths[0] + "." + name}) }
		scale := fmt.Sprintf("TRY_CAST(CASE WHEN %s IS NULL THEN %s WHEN %s = %s THEN %s END AS INT)", f.text, member("scale"), f.encoding, connectDecimal, schemaOf("parameters.scale"))
		f.text = r.decodeDecimal(r.Once("encoded", fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %[1]s END", f.text, member("value"))), r.Once("scale", scale))
	case typ == tuple.Time:
		f.text = r.Once("time", spellCount(f.text, f.encoding))
	}
	return f
}

// decodeDecimal spells out the base64 of a number in two's complement, if it has a scale.
func (r eventReader) decodeDecimal(encoded, scale string) string {
	const digits, half = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 8 // digits that a BIGINT holds with ease
	r.stop(fmt.Sprintf("%s IS NOT NULL AND (%[1]s < 0 OR NOT %s)", scale, sql.Matching(encoded, `^(?=(?:....){1,4}\z)[A-Za-z0-9+/]+={0,2}\z`)),
		"'Flink cannot read this decimal; use decimal.handling.mode=string: ' || "+encoded)
	isNegative := sql.Matching(encoded, `^[g-z0-9+/]`)
	wide := r.Once("base64", fmt.Sprintf("LPAD(REPLACE(%s, '=', ''), %d, CASE WHEN %s THEN '/' ELSE 'A' END)", encoded, 2*half, isNegative))
	sum := func(from int) string {
		total := "CAST(0 AS BIGINT)"
		for k := range half {
			total = fmt.Sprintf("(%s * 64 + POSITION(SUBSTRING(%s FROM %d FOR 1) IN '%s') - 1)", total, wide, from+k, digits)
		}
		return total
	}
	// Each = stands for two bits of padding.
	padding := fmt.Sprintf("CASE WHEN ENDSWITH(%s, '==') THEN 16 WHEN ENDSWITH(%[1]s, '=') THEN 4 ELSE 1 END", encoded)
	size := r.Once("size", fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN CAST(ABS(CAST(%s - CASE WHEN %s THEN %d ELSE 0 END AS DECIMAL(15)) * CAST(%[4]d / %s AS DECIMAL(15)) + %s / %[5]s) AS STRING) END",
		scale, sum(1), isNegative, 1<<(6*half), padding, sum(half+1)))
	length := fmt.Sprintf("GREATEST(CHAR_LENGTH(%s), %s + 1)", size, scale)
	return r.Once("number", fmt.Sprintf("CASE WHEN %[1]s IS NULL THEN %[2]s ELSE CASE WHEN %[3]s THEN '-' ELSE '+' END || SUBSTRING(%[4]s FROM 1 FOR %[5]s - %[1]s) || '.' || SUBSTRING(%[4]s FROM %[5]s - %[1]s + 1) END",
		scale, encoded, isNegative, "LPAD("+size+", "+length+", '0')", length))
}

// timeEncodings finds the names of the schemas of dates and times.
const timeEncodings = `^(?:io\.debezium\.time\.|org\.apache\.kafka\.connect\.data\.(?:Date|Time))`

// spellCount spells a count of days or of parts of a second in ISO 8601. A date in that form loses its Z.
func spellCount(s, encoding string) string {
	milliseconds := fmt.Sprintf("FLOOR(TRY_CAST(%s AS DECIMAL(19)) * CASE REGEXP_EXTRACT(%s, '[^.]*$', 0) "+
		"WHEN 'Date' THEN 86400000 WHEN 'Timestamp' THEN 1 WHEN 'MicroTimestamp' THEN 0.001 WHEN 'NanoTimestamp' THEN 0.000001 END)", s, encoding)
	return fmt.Sprintf("CASE WHEN %s THEN SUBSTRING(%s FROM 1 FOR 10) WHEN NOT (%s) THEN DATE_FORMAT(%s, 'yyyy-MM-dd HH:mm:ss.SSS') ELSE %[2]s END",
		sql.Matching(s, `^.{10}Z\z`), s, sql.OutsideTimes(milliseconds), sql.FromMilliseconds(milliseconds))
}

func (r eventReader) readingOf(i int, f found) convert.Reading {
	own := r.Input.readingOf(i, f.text)
	if def := r.Field(i); own.Type == tuple.Time && def.Get("format").IsSet() {
		iso, _ := convert.Time(f.text, "", def.Get("zone").Text())
		return convert.Either(sql.Matching(f.encoding, timeEncodings), iso, own)
	}
	return own
}

func (r eventReader) valueOrNil(i int, f found) string {
	if r.Schema[i].Type == tuple.String {
		return f.text
	}
	return r.readingOf(i, f).OrNil()
}

// take gives a field the value of a column.
func (r eventReader) take(i int, f found) {
	field, placeholder := r.Schema[i], []byte(debezium.Placeholder)
	about := func(message string) string { return sql.Text(fmt.Sprintf("field %q: %s", field.Name, message)) }
	r.stop(isOneOf(f.text, []string{debezium.Placeholder, base64.StdEncoding.EncodeToString(placeholder), fmt.Sprintf("%x", placeholder), fmt.Sprintf("{%q:%[1]q}", placeholder)}),
		about("an update leaves out a large value, and Flink cannot keep the old one; set the table's REPLICA IDENTITY to FULL"))
	if field.Type == tuple.Int || field.Type == tuple.String {
		r.stop(sql.Matching(f.encoding, `Decimal\z`), about("on Flink, a numeric column must be read as a decimal or a float"))
	}
	if field.Type == tuple.String {
		r.stop(sql.Matching(f.encoding, timeEncodings)+" AND "+sql.Matching(f.text, `^-?\d+\z`), about("on Flink, a date or a timestamp must be read as a time, and a time of day as an int"))
	}
	r.checkScalar(i, f.text, r.event, f.paths)
	if field.Type.IsNumber() {
		r.Reject(sql.Matching(f.text, `^(?=.*[eE+])(?:[\deE+]{4})+\z`), about("it looks like one of Debezium's encoded decimals, whose scale is only in the schema"))
	}
	if f.text = r.withoutNilValues(i, f.text); field.Type == tuple.String {
		r.Values[i] = f.text
	} else {
		r.Input.take(i, f.text, r.readingOf(i, f))
	}
}

// currentRows writes the view of the last row of each key. Items are the spout's fields, and then perhaps its clock.
func (in *Input) currentRows(s *script.Script, wanted, about, records string, items []string) string {
	c, taken := in.changes, sql.NamesOf(in.Schema)
	gone, arrival, place, isOld := taken.Fresh("gone"), taken.Fresh("arrival"), taken.Fresh("place"), in.Names.Fresh("is_old")
	var columns, key, known, changed []string
	for _, f := range in.Schema {
		columns = append(columns, sql.Name(f.Name))
	}
	columns, items = append(columns, items[len(columns):]...), slices.Clone(items)
	// An update that changes the key is also a delete of the old one.
	for k, i := range c.key {
		items[i] = sql.As(fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", isOld, c.oldKey[k], in.Values[i]), columns[i])
		key, known, changed = append(key, columns[i]), append(known, c.oldKey[k]+" IS NOT NULL"), append(changed, c.oldKey[k]+" <> "+in.Values[i])
	}
	items = append(items, sql.As(fmt.Sprintf("%s OR %s = 'd' OR NOT %s", isOld, c.op, in.passes(in.checks[c.keyChecks:])), gone), sql.As("PROCTIME()", arrival))
	good := s.CreateView(wanted+"_good", about, []string{"*"}, records+in.where(in.checks[:c.keyChecks]))
	events := s.CreateView(wanted+"_events", about, items, fmt.Sprintf("%s\nCROSS JOIN UNNEST(CASE WHEN %s AND (%s) THEN ARRAY[TRUE, FALSE] ELSE ARRAY[FALSE] END) AS k(%s)",
		good, strings.Join(known, " AND "), strings.Join(changed, " OR "), isOld))
	return s.CreateView(wanted, about, columns, sql.LastRows(events, key, arrival, place)+" AND NOT "+gone)
}

package flink

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/tuple"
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
	*input
	event, columns string // JSON: the event without its wrapper, and the schemas of its columns
}

func (in *input) readEvents() {
	line := in.readObject()
	in.folders = nil
	isWrapped := "JSON_VALUE(" + line + ", 'lax $.op') IS NULL"
	r := eventReader{input: in,
		event:   in.once("event", fmt.Sprintf("CASE WHEN %s THEN COALESCE(JSON_QUERY(%s, 'lax $.payload'), %[2]s) ELSE %[2]s END", isWrapped, line)),
		columns: in.once("columns", fmt.Sprintf(`JSON_QUERY(%s, 'lax $.schema.fields[?(@.field == "after")].fields[*]')`, line)),
	}
	op := in.once("op", "JSON_VALUE("+r.event+", 'lax $.op')")
	in.skipped = append(in.skipped, line+" IS NULL", matching(line, `^\s*null\s*\z`), op+" = 'm'",
		op+" IS NULL AND "+matching(line, `^\s*\{(?:\s*"schema"\s*:.*,)?\s*"payload"\s*:\s*null\s*\}\s*\z`))
	in.stop(op+" = 't'", "'the table was truncated, and Flink cannot remove every row'")
	in.reject("("+matching(op, `^[crud]\z`)+") IS NOT TRUE", in.about("this is not a Debezium change event with an `op` of c, r, u or d"))

	in.changes = &changeEvents{op: op}
	for _, item := range in.def.Get("key").Items() {
		i := in.schema.Index(item.Text())
		if i < 0 {
			return // the format has reported it
		}
		before := r.find(i, "before")
		in.changes.key, in.changes.oldKey = append(in.changes.key, i), append(in.changes.oldKey, r.valueOrNil(i, before))
		after := r.find(i, "after")
		r.take(i, found{
			text:  in.once("key", fmt.Sprintf("CASE WHEN %s = 'd' THEN %s ELSE %s END", op, before.text, after.text)),
			paths: after.paths, encoding: after.encoding,
		})
		in.reject(in.values[i]+" IS NULL", text(fmt.Sprintf("the event has no value for %q; `key` must name the table's primary key", item.Text())))
	}
	in.changes.keyChecks = len(in.checks)
	for i := range in.inOrder {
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
		return "JSON_QUERY(" + r.columns + ", " + text("lax "+path) + " RETURNING ARRAY<STRING>)[1]"
	}
	f.text, f.encoding = r.once(source, jsonAt("JSON_VALUE", r.event, f.paths)), r.once("encoding", schemaOf("name"))
	switch typ := r.schema[i].Type; {
	case typ.IsDecimal() || typ == tuple.Float:
		// A numeric with no declared scale is an object that carries its own.
		member := func(name string) string { return jsonAt("JSON_VALUE", r.event, []string{f.paths[0] + "." + name}) }
		scale := fmt.Sprintf("TRY_CAST(CASE WHEN %s IS NULL THEN %s WHEN %s = %s THEN %s END AS INT)", f.text, member("scale"), f.encoding, connectDecimal, schemaOf("parameters.scale"))
		f.text = r.decodeDecimal(r.once("encoded", fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %[1]s END", f.text, member("value"))), r.once("scale", scale))
	case typ == tuple.Time:
		f.text = r.once("time", spellCount(f.text, f.encoding))
	}
	return f
}

// decodeDecimal spells out the base64 of a number in two's complement, if it has a scale.
func (r eventReader) decodeDecimal(encoded, scale string) string {
	const digits, half = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 8 // digits that a BIGINT holds with ease
	r.stop(fmt.Sprintf("%s IS NOT NULL AND (%[1]s < 0 OR NOT %s)", scale, matching(encoded, `^(?=(?:....){1,4}\z)[A-Za-z0-9+/]+={0,2}\z`)),
		"'Flink cannot read this decimal; use decimal.handling.mode=string: ' || "+encoded)
	isNegative := matching(encoded, `^[g-z0-9+/]`)
	wide := r.once("base64", fmt.Sprintf("LPAD(REPLACE(%s, '=', ''), %d, CASE WHEN %s THEN '/' ELSE 'A' END)", encoded, 2*half, isNegative))
	sum := func(from int) string {
		total := "CAST(0 AS BIGINT)"
		for k := range half {
			total = fmt.Sprintf("(%s * 64 + POSITION(SUBSTRING(%s FROM %d FOR 1) IN '%s') - 1)", total, wide, from+k, digits)
		}
		return total
	}
	// Each = stands for two bits of padding.
	padding := fmt.Sprintf("CASE WHEN ENDSWITH(%s, '==') THEN 16 WHEN ENDSWITH(%[1]s, '=') THEN 4 ELSE 1 END", encoded)
	size := r.once("size", fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN CAST(ABS(CAST(%s - CASE WHEN %s THEN %d ELSE 0 END AS DECIMAL(15)) * CAST(%[4]d / %s AS DECIMAL(15)) + %s / %[5]s) AS STRING) END",
		scale, sum(1), isNegative, 1<<(6*half), padding, sum(half+1)))
	length := fmt.Sprintf("GREATEST(CHAR_LENGTH(%s), %s + 1)", size, scale)
	return r.once("number", fmt.Sprintf("CASE WHEN %[1]s IS NULL THEN %[2]s ELSE CASE WHEN %[3]s THEN '-' ELSE '+' END || SUBSTRING(%[4]s FROM 1 FOR %[5]s - %[1]s) || '.' || SUBSTRING(%[4]s FROM %[5]s - %[1]s + 1) END",
		scale, encoded, isNegative, "LPAD("+size+", "+length+", '0')", length))
}

// timeEncodings finds the names of the schemas of dates and times.
const timeEncodings = `^(?:io\.debezium\.time\.|org\.apache\.kafka\.connect\.data\.(?:Date|Time))`

// spellCount spells a count of days or of parts of a second in ISO 8601. A date in that form loses its Z.
func spellCount(s, encoding string) string {
	milliseconds := fmt.Sprintf("FLOOR(TRY_CAST(%s AS DECIMAL(19)) * CASE REGEXP_EXTRACT(%s, '[^.]*$', 0) "+
		"WHEN 'Date' THEN 86400000 WHEN 'Timestamp' THEN 1 WHEN 'MicroTimestamp' THEN 0.001 WHEN 'NanoTimestamp' THEN 0.000001 END)", s, encoding)
	return fmt.Sprintf("CASE WHEN %s THEN SUBSTRING(%s FROM 1 FOR 10) WHEN NOT (%s) THEN DATE_FORMAT(%s, 'yyyy-MM-dd HH:mm:ss.SSS') ELSE %[2]s END",
		matching(s, `^.{10}Z\z`), s, outsideTimes(milliseconds), fromMilliseconds(milliseconds))
}

func (r eventReader) readingOf(i int, f found) reading {
	own := r.input.readingOf(i, f.text)
	if def := r.field(i); own.typ == tuple.Time && def.Get("format").IsSet() {
		iso, _ := readTime(f.text, "", def.Get("zone").Text())
		return either(matching(f.encoding, timeEncodings), iso, own)
	}
	return own
}

func (r eventReader) valueOrNil(i int, f found) string {
	if r.schema[i].Type == tuple.String {
		return f.text
	}
	reading := r.readingOf(i, f)
	return "CASE WHEN " + reading.fits + " THEN " + reading.value + " END"
}

// take gives a field the value of a column.
func (r eventReader) take(i int, f found) {
	field, placeholder := r.schema[i], []byte(debezium.Placeholder)
	about := func(message string) string { return text(fmt.Sprintf("field %q: %s", field.Name, message)) }
	r.stop(isOneOf(f.text, []string{debezium.Placeholder, base64.StdEncoding.EncodeToString(placeholder), fmt.Sprintf("%x", placeholder), fmt.Sprintf("{%q:%[1]q}", placeholder)}),
		about("an update leaves out a large value, and Flink cannot keep the old one; set the table's REPLICA IDENTITY to FULL"))
	if field.Type == tuple.Int || field.Type == tuple.String {
		r.stop(matching(f.encoding, `Decimal\z`), about("on Flink, a numeric column must be read as a decimal or a float"))
	}
	if field.Type == tuple.String {
		r.stop(matching(f.encoding, timeEncodings)+" AND "+matching(f.text, `^-?\d+\z`), about("on Flink, a date or a timestamp must be read as a time, and a time of day as an int"))
	}
	r.checkScalar(i, f.text, r.event, f.paths)
	if field.Type.IsNumber() {
		r.reject(matching(f.text, `^(?=.*[eE+])(?:[\deE+]{4})+\z`), about("it looks like one of Debezium's encoded decimals, whose scale is only in the schema"))
	}
	if f.text = r.withoutNilValues(i, f.text); field.Type == tuple.String {
		r.values[i] = f.text
	} else {
		r.input.take(i, f.text, r.readingOf(i, f))
	}
}

// currentRows writes the view of the last row of each key. Items are the spout's fields, and then perhaps its clock.
func (w *writer) currentRows(wanted, about string, in *input, records string, items []string) string {
	c, taken := in.changes, namesOf(in.schema)
	gone, arrival, place, isOld := taken.fresh("gone"), taken.fresh("arrival"), taken.fresh("place"), in.names.fresh("is_old")
	var columns, key, known, changed []string
	for _, f := range in.schema {
		columns = append(columns, name(f.Name))
	}
	columns, items = append(columns, items[len(columns):]...), slices.Clone(items)
	// An update that changes the key is also a delete of the old one.
	for k, i := range c.key {
		items[i] = as(fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", isOld, c.oldKey[k], in.values[i]), columns[i])
		key, known, changed = append(key, columns[i]), append(known, c.oldKey[k]+" IS NOT NULL"), append(changed, c.oldKey[k]+" <> "+in.values[i])
	}
	items = append(items, as(fmt.Sprintf("%s OR %s = 'd' OR NOT %s", isOld, c.op, in.passes(in.checks[c.keyChecks:])), gone), as("PROCTIME()", arrival))
	good := w.createView(wanted+"_good", about, []string{"*"}, records+in.where(in.checks[:c.keyChecks]))
	events := w.createView(wanted+"_events", about, items, fmt.Sprintf("%s\nCROSS JOIN UNNEST(CASE WHEN %s AND (%s) THEN ARRAY[TRUE, FALSE] ELSE ARRAY[FALSE] END) AS k(%s)",
		good, strings.Join(known, " AND "), strings.Join(changed, " OR "), isOld))
	return w.createView(wanted, about, columns, fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s DESC) AS %s FROM %s)\nWHERE %[3]s = 1 AND NOT %[5]s",
		strings.Join(key, ", "), arrival, place, events, gone))
}

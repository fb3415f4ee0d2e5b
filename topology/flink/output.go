package flink

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

var parquetUnits = map[string]string{"ns": "nanos", "us": "micros", "ms": "millis"}

// encode gives a table a format and a column for each field, and returns their values. Prefix starts the names of the format's options.
func (o *operation) encode(t *table, def config.Value, format, prefix string) []string {
	switch format {
	case "jsonl":
		t.set(prefix+"format", "json")
		if slices.ContainsFunc(o.in.columns, func(c column) bool { return c.typ.Scalar().IsDecimal() }) {
			t.set(prefix+"json.encode.decimal-as-plain-number", "true")
		}
	case "lines":
		t.set(prefix+"format", "raw")
	case "csv", "tsv":
		t.set(prefix+"format", "csv")
		t.set(prefix+"csv.field-delimiter", delimiterOf(def, format))
	case "parquet":
		t.set("format", "parquet")
		t.set("parquet.utc-timezone", "true")
		t.set("parquet.write.int64.timestamp", "true")
		t.set("parquet.timestamp.time.unit", parquetUnits[def.Get("time_unit").Text()])
	case "avro":
		o.writeAvro(t, def, prefix)
	default:
		refuse(def.Get("format"), "use jsonl, csv, parquet or avro", "format %s is not translated to Flink", format)
	}
	var values []string
	for i, c := range o.in.columns {
		value, typ := c.written()
		switch {
		case format == "jsonl":
		case format == "parquet" || format == "avro":
			if value, typ = c.plain().sql, sqlTypes[c.typ]; c.isText {
				value = cast("TRANSLATE("+value+", 'TZ', ' ')", typ)
			}
		case c.typ.IsList():
			refuse(o.args, "make it a string with join, or write jsonl", "Flink cannot write the list %q as %s", o.node.Schema[i].Name, format)
		case format == "lines":
			value, typ = oneLine(c, prefix == ""), "STRING"
		case c.typ == tuple.String && def.Get("escape_formulas").Bool():
			value = "REGEXP_REPLACE(" + value + `, '^(?=[-=+@\t\r\n])', '''')`
		case (c.typ.IsDecimal() || c.typ == tuple.Float) && def.Get("decimal").Text() == ",":
			value, typ = "REPLACE("+c.asText()+", '.', ',')", "STRING"
		case c.typ.IsDecimal():
			value, typ = c.asText(), "STRING" // which keeps its last zeros
		}
		t.columns, values = append(t.columns, name(o.node.Schema[i].Name)+" "+typ), append(values, value)
	}
	return values
}

// oneLine is a column as the format lines writes it. In a file, a line end would make two rows of it.
func oneLine(c column, inFile bool) string {
	value := "COALESCE(" + c.asText() + ", '')"
	if c.typ != tuple.String || !inFile {
		return value
	}
	return fmt.Sprintf(`CASE WHEN REGEXP(%s, '[\r\n]') THEN %s ELSE %s END`, c.sql, failure("a value that is to be a line holds a line end", "STRING"), value)
}

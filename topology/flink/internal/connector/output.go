package connector

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// Output is the tuples that one operation gives a sink.
type Output struct {
	At     config.Value // the operation
	Schema tuple.Schema
	Rows   relation.Relation
	Others int // how many tables the sink has already, for tuples with other fields
}

// Table returns the sink's table, and the value of each of its columns. After a refusal there may be none.
func (o Output) Table(step *topology.Write, def config.Value) (t *script.Table, values []string) {
	t = &script.Table{}
	switch kind := def.Get("type").Text(); kind {
	case "file":
		values = o.fileSink(t, def)
	case "kafka":
		values = o.kafkaSink(t, step, def)
	case "postgres":
		values = o.postgresSink(t, step, def)
	default:
		report.Refuse(o.At, "write to a file, kafka or postgres sink", "Flink has no %s sink", kind)
	}
	return t, values
}

var parquetUnits = map[string]string{"ns": "nanos", "us": "micros", "ms": "millis"}

// encode gives a table a format and a column for each field, and returns their values. Prefix starts the names of the format's options.
func (o Output) encode(t *script.Table, def config.Value, format, prefix string) []string {
	switch format {
	case "jsonl":
		t.Set(prefix+"format", "json")
		if slices.ContainsFunc(o.Rows.Columns, func(c relation.Column) bool { return c.Type.Scalar().IsDecimal() }) {
			t.Set(prefix+"json.encode.decimal-as-plain-number", "true")
		}
	case "lines":
		t.Set(prefix+"format", "raw")
	case "csv", "tsv":
		t.Set(prefix+"format", "csv")
		t.Set(prefix+"csv.field-delimiter", record.DelimiterOf(def, format))
	case "parquet":
		t.Set("format", "parquet")
		t.Set("parquet.utc-timezone", "true")
		t.Set("parquet.write.int64.timestamp", "true")
		t.Set("parquet.timestamp.time.unit", parquetUnits[def.Get("time_unit").Text()])
	case "avro":
		o.writeAvro(t, def, prefix)
	default:
		report.Refuse(def.Get("format"), "use jsonl, csv, parquet or avro", "format %s is not translated to Flink", format)
	}
	var values []string
	for i, c := range o.Rows.Columns {
		value, typ := c.Written()
		switch {
		case format == "jsonl":
		case format == "parquet" || format == "avro":
			value, typ = c.Plain().SQL, sql.Types[c.Type]
		case c.Type.IsList():
			report.Refuse(o.At, "make it a string with join, or write jsonl", "Flink cannot write the list %q as %s", o.Schema[i].Name, format)
		case format == "lines":
			value, typ = oneLine(c, prefix == ""), "STRING"
		case c.Type == tuple.String && def.Get("escape_formulas").Bool():
			value = "REGEXP_REPLACE(" + value + `, '^(?=[-=+@\t\r\n])', '''')`
		case (c.Type.IsDecimal() || c.Type == tuple.Float) && def.Get("decimal").Text() == ",":
			value, typ = "REPLACE("+c.AsText()+", '.', ',')", "STRING"
		case c.Type.IsDecimal():
			value, typ = c.AsText(), "STRING" // which keeps its last zeros
		}
		t.Columns, values = append(t.Columns, sql.Name(o.Schema[i].Name)+" "+typ), append(values, value)
	}
	return values
}

// oneLine is a column as the format lines writes it. In a file, a line end would make two rows of it.
func oneLine(c relation.Column, inFile bool) string {
	value := "COALESCE(" + c.AsText() + ", '')"
	if c.Type != tuple.String || !inFile {
		return value
	}
	return fmt.Sprintf(`CASE WHEN REGEXP(%s, '[\r\n]') THEN %s ELSE %s END`, c.SQL, sql.Failure("a value that is to be a line holds a line end", "STRING"), value)
}

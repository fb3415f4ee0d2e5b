package flink

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/parquet"
	"tridentctl/plugins/tuple"
)

// Schemas returns each version of a subject in the registry that a definition names.
type Schemas func(def config.Value, subject string) ([]string, error)

// storedColumns is the columns of one file or schema. Flink must be told their types, and would
// take a decimal's scale and a time's unit on trust.
type storedColumns struct {
	where  string
	byName map[string]field.Stored
}

func (in *input) readStoredFiles(kind string, files []File) error {
	in.set("format", kind)
	if kind == "parquet" {
		in.set("parquet.utc-timezone", "true")
	}
	var all []storedColumns
	for _, f := range files {
		if err := f.Read(func(content *io.SectionReader) error {
			columns, err := columnsOfFile(kind, content)
			all = append(all, storedColumns{f.Path, columns})
			return err
		}); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	in.readStored(kind, all)
	return nil
}

func columnsOfFile(kind string, content *io.SectionReader) (map[string]field.Stored, error) {
	if kind == "parquet" {
		return parquet.StoredColumns(content)
	}
	const longestHeader = 1 << 20
	head, err := io.ReadAll(io.LimitReader(content, longestHeader))
	if err != nil {
		return nil, err
	}
	schema, err := avro.FileSchema(head)
	if err != nil {
		return nil, err
	}
	return avro.StoredColumns(schema)
}

// readAvroMessages reads by the schemas that the topics' subjects have now.
func (w *writer) readAvroMessages(in *input) {
	registry := in.def.Get("registry")
	w.connectToRegistry(in.table, registry)
	note(registry, "submit the job again before that", "on Flink, a later schema must not change the scale of a decimal or the unit of a time")
	if w.options.Schemas == nil {
		if !w.isOnlyChecked() {
			refuse(registry, "set Options.Schemas", "Flink must be told the types, and the registry was not asked")
		}
		in.readStored("avro", nil)
		return
	}
	var all []storedColumns
	for _, topic := range splitList(in.def.Get("topics")) {
		schemas, err := w.options.Schemas(in.def, topic+"-value")
		for _, schema := range schemas {
			columns, invalid := avro.StoredColumns(schema)
			all, err = append(all, storedColumns{"a schema of " + topic, columns}), cmp.Or(err, invalid)
		}
		if err != nil {
			refuse(registry, "Flink must be told the types, so the subject must have schemas that refer to no others", "%v", err)
			return
		}
	}
	in.readStored("avro", all)
}

// readStored reads Parquet or Avro. With no columns, the job is only checked.
func (in *input) readStored(kind string, all []storedColumns) {
	if v := in.def.Get("envelope"); v.IsSet() && v.Text() != "none" {
		refuse(v, "have Debezium write JSON", "change events in Avro are not translated to Flink")
	}
	if in.skipsBad {
		note(in.def.Get("type"), "", "on Flink, a bad record of %s fails the job, whatever on_error says", kind)
		in.skipsBad = false
	}
	declared := map[string]string{}
	for i, source := range in.inOrder {
		if strings.ContainsAny(source, ".[$") {
			refuse(in.field(i), "write the values as columns of their own", "Flink reads only the columns at the top of %s", kind)
			continue
		}
		heading, stored, err := in.findColumn(kind, i, source, all)
		switch {
		case err != nil:
			refuse(in.field(i), filesAtHand, "%v", err)
		case heading == "":
			in.convert(i, cast("NULL", "STRING"))
		default:
			if declared[heading] == "" {
				in.names[heading], declared[heading] = true, name(heading)
				in.columns = append(in.columns, name(heading)+" "+storedType(kind, stored))
			}
			delete(in.folders, i)
			in.convertStored(i, kind, name(heading), stored)
		}
	}
	if len(declared) == 0 {
		in.column("unused", "STRING") // a table needs one
	}
}

// findColumn returns a field's column, or no name if nothing has it.
func (in *input) findColumn(kind string, i int, source string, all []storedColumns) (heading string, stored field.Stored, err error) {
	var first, lacking string
	for _, columns := range all {
		own := source
		if _, exact := columns.byName[own]; !exact && kind == "parquet" {
			if alike := slices.DeleteFunc(slices.Collect(maps.Keys(columns.byName)), func(n string) bool { return !strings.EqualFold(n, source) }); len(alike) == 1 {
				own = alike[0]
			}
		}
		switch how, found := columns.byName[own]; {
		case !found:
			lacking = columns.where
		case how == field.Stored{}:
			return "", stored, fmt.Errorf("the type that %q has in %s has no translation", own, columns.where)
		case first == "":
			first, heading, stored = columns.where, own, how
		case own != heading || how != stored:
			return "", stored, fmt.Errorf("%s and %s hold %q in different ways", first, columns.where, source)
		}
	}
	switch hasFolder := in.folders[i] != ""; {
	case hasFolder && first != "" && (lacking != "" || kind == "avro"):
		err = fmt.Errorf("%q is both a folder and a column of %s", source, first)
	case lacking != "" && !hasFolder && kind == "parquet" && in.def.Get("missing_columns").Text() != "nil":
		err = fmt.Errorf("%s has no column %q", lacking, source)
	}
	return heading, stored, err
}

// storedType is the type for which Flink's reader has the right decoder.
func storedType(kind string, s field.Stored) string {
	switch {
	case s.Type.IsDecimal() && s.Bits > 0:
		return fmt.Sprintf("DECIMAL(%d, %d)", map[int]int{32: 9, 64: 18}[s.Bits], s.Type.Scale())
	case s.Type == tuple.Time && kind == "parquet" && s.Unit != day:
		return "TIMESTAMP(9)"
	case s.Type == tuple.Float && s.Bits == 32:
		return "FLOAT"
	case s.Bits == 32:
		return "INT"
	case s.Type == tuple.Time:
		return "BIGINT"
	}
	return sqlTypes[s.Type]
}

// convertStored gives a field the value of a column. Where their types differ, it reads the column's text.
func (in *input) convertStored(i int, kind, held string, s field.Stored) {
	f, isThere := in.schema[i], held+" IS NOT NULL"
	hasNils := in.withoutNilValues(i, held) != held
	problem := text(fmt.Sprintf("field %q: cannot read this as %s: ", f.Name, f.Type)) + " || " + cast(held, "STRING")
	switch {
	case (s.Type == tuple.Float || s.Type == tuple.Time) && (f.Type != s.Type || hasNils):
		refuse(in.field(i), fmt.Sprintf("read it as a %s with no nil_values, and convert it with each", s.Type), "Flink would spell this column's values differently")
	case s.Type == tuple.Float:
		in.values[i] = reading{typ: f.Type, fits: "ABS(" + held + ") <= 1.7976931348623157E308", value: cast(held, "DOUBLE")}.orElse(isThere, problem)
	case s.Type == tuple.Time:
		n := milliseconds(held)
		if storedType(kind, s) != "TIMESTAMP(9)" {
			perUnit := map[time.Duration]string{day: "86400000", time.Millisecond: "1", time.Microsecond: "0.001", time.Nanosecond: "0.000001"}
			n = "FLOOR(" + wide(held) + " * " + perUnit[s.Unit] + ")"
		}
		r := reading{typ: f.Type, fits: "NOT (" + outsideTimes(n) + ")", value: fromMilliseconds(n)}
		if s.IsLocal {
			r = r.inZone(r.value, locate(in.field(i).Get("zone").Text()), true)
		}
		in.values[i] = r.orElse(isThere, problem)
	case !hasNils && (f.Type == s.Type || s.Type == tuple.Int && f.Type == tuple.Float):
		in.values[i] = cast(held, sqlTypes[f.Type])
	default:
		in.convert(i, column{sql: held, typ: s.Type}.asText())
	}
}

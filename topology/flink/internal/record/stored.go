package record

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/parquet"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/calendar"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// StoredColumns is the columns of one file or schema. Flink must be told their types, and would
// take a decimal's scale and a time's unit on trust.
type StoredColumns struct {
	Where  string
	ByName map[string]field.Stored
}

func (in *Input) readStoredFiles(kind string, files []File) error {
	in.Set("format", kind)
	if kind == "parquet" {
		in.Set("parquet.utc-timezone", "true")
	}
	var all []StoredColumns
	for _, f := range files {
		if err := f.Read(func(content *io.SectionReader) error {
			columns, err := columnsOfFile(kind, content)
			all = append(all, StoredColumns{f.Path, columns})
			return err
		}); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	in.ReadStored(kind, all)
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

// ReadStored reads Parquet or Avro. With no columns, the job is only checked.
func (in *Input) ReadStored(kind string, all []StoredColumns) {
	if v := in.Def.Get("envelope"); v.IsSet() && v.Text() != "none" {
		report.Refuse(v, "have Debezium write JSON", "change events in Avro are not translated to Flink")
	}
	if in.SkipsBad {
		report.Note(in.Def.Get("type"), "", "on Flink, a bad record of %s fails the job, whatever on_error says", kind)
		in.SkipsBad = false
	}
	declared := map[string]string{}
	for i, source := range in.InOrder {
		if strings.ContainsAny(source, ".[$") {
			report.Refuse(in.Field(i), "write the values as columns of their own", "Flink reads only the columns at the top of %s", kind)
			continue
		}
		heading, stored, err := in.findColumn(kind, i, source, all)
		switch {
		case err != nil:
			report.Refuse(in.Field(i), FilesAtHand, "%v", err)
		case heading == "":
			in.convert(i, sql.Null(tuple.String))
		default:
			if declared[heading] == "" {
				in.Names[heading], declared[heading] = true, sql.Name(heading)
				in.Columns = append(in.Columns, sql.Name(heading)+" "+storedType(kind, stored))
			}
			delete(in.Folders, i)
			in.convertStored(i, kind, sql.Name(heading), stored)
		}
	}
	if len(declared) == 0 {
		in.Column("unused", "STRING") // a table needs one
	}
}

// findColumn returns a field's column, or no name if nothing has it.
func (in *Input) findColumn(kind string, i int, source string, all []StoredColumns) (heading string, stored field.Stored, err error) {
	var first, lacking string
	for _, columns := range all {
		own := source
		if _, exact := columns.ByName[own]; !exact && kind == "parquet" {
			if alike := slices.DeleteFunc(slices.Collect(maps.Keys(columns.ByName)), func(n string) bool { return !strings.EqualFold(n, source) }); len(alike) == 1 {
				own = alike[0]
			}
		}
		switch how, found := columns.ByName[own]; {
		case !found:
			lacking = columns.Where
		case how == field.Stored{}:
			return "", stored, fmt.Errorf("the type that %q has in %s has no translation", own, columns.Where)
		case first == "":
			first, heading, stored = columns.Where, own, how
		case own != heading || how != stored:
			return "", stored, fmt.Errorf("%s and %s hold %q in different ways", first, columns.Where, source)
		}
	}
	switch hasFolder := in.Folders[i] != ""; {
	case hasFolder && first != "" && (lacking != "" || kind == "avro"):
		err = fmt.Errorf("%q is both a folder and a column of %s", source, first)
	case lacking != "" && !hasFolder && kind == "parquet" && in.Def.Get("missing_columns").Text() != "nil":
		err = fmt.Errorf("%s has no column %q", lacking, source)
	}
	return heading, stored, err
}

// storedType is the type for which Flink's reader has the right decoder.
func storedType(kind string, s field.Stored) string {
	switch {
	case s.Type.IsDecimal() && s.Bits > 0:
		return fmt.Sprintf("DECIMAL(%d, %d)", map[int]int{32: 9, 64: 18}[s.Bits], s.Type.Scale())
	case s.Type == tuple.Time && kind == "parquet" && s.Unit != sql.Day:
		return "TIMESTAMP(9)"
	case s.Type == tuple.Float && s.Bits == 32:
		return "FLOAT"
	case s.Bits == 32:
		return "INT"
	case s.Type == tuple.Time:
		return "BIGINT"
	}
	return sql.Types[s.Type]
}

// convertStored gives a field the value of a column. Where their types differ, it reads the column's text.
func (in *Input) convertStored(i int, kind, held string, s field.Stored) {
	f, isThere := in.Schema[i], held+" IS NOT NULL"
	hasNils := in.withoutNilValues(i, held) != held
	problem := sql.Text(fmt.Sprintf("field %q: cannot read this as %s: ", f.Name, f.Type)) + " || " + sql.Cast(held, "STRING")
	switch {
	case (s.Type == tuple.Float || s.Type == tuple.Time) && (f.Type != s.Type || hasNils):
		report.Refuse(in.Field(i), fmt.Sprintf("read it as a %s with no nil_values, and convert it with each", s.Type), "Flink would spell this column's values differently")
	case s.Type == tuple.Float:
		in.Values[i] = convert.Reading{Type: f.Type, Fits: "ABS(" + held + ") <= " + sql.MaxFloat, Value: sql.Cast(held, "DOUBLE")}.OrElse(isThere, problem)
	case s.Type == tuple.Time:
		n := sql.Milliseconds(held)
		if storedType(kind, s) != "TIMESTAMP(9)" {
			perUnit := map[time.Duration]string{sql.Day: "86400000", time.Millisecond: "1", time.Microsecond: "0.001", time.Nanosecond: "0.000001"}
			n = "FLOOR(" + sql.Wide(held) + " * " + perUnit[s.Unit] + ")"
		}
		r := convert.Reading{Type: f.Type, Fits: "NOT (" + sql.OutsideTimes(n) + ")", Value: sql.FromMilliseconds(n)}
		if s.IsLocal {
			r = r.InZone(r.Value, calendar.Locate(in.Field(i).Get("zone").Text()), true)
		}
		in.Values[i] = r.OrElse(isThere, problem)
	case !hasNils && (f.Type == s.Type || s.Type == tuple.Int && f.Type == tuple.Float):
		in.Values[i] = sql.Cast(held, sql.Types[f.Type])
	default:
		in.convert(i, relation.Column{SQL: held, Type: s.Type}.AsText())
	}
}

// FilesAtHand is the hint for input whose columns are not known.
const FilesAtHand = "Flink must be told the columns, so each file must be at hand and have the same ones"

// Package record writes the SQL that takes an input's records apart into fields, in each format,
// and that finds the bad ones.
package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
	"tridentctl/topology/flink/internal/sql"
)

// Input is how a table's records become fields. Flink reads every value as a string, and
// SQL converts it, since Flink's own formats take "yes" for false, and know few times.
type Input struct {
	*script.Table
	Def    config.Value
	Schema tuple.Schema
	prefix string    // of the names of the format's options; only Kafka has one
	Names  sql.Names // of the table's columns, and of the parts
	Values []string  // of each field
	parts  []part
	marks  convert.Marks
	// Folders has the text that a file's path gives each field that it gives one.
	Folders map[int]string

	// skipped holds for a record that gives no tuple, such as a header.
	skipped []string
	checks  []check
	// SkipsBad is set under on_error. A dead letter then has these two values.
	SkipsBad      bool
	Place, record string

	changes *changeEvents // or nil
}

// New refuses the settings that no format has on Flink.
func New(def config.Value, schema tuple.Schema, prefix string, skipsBad bool) *Input {
	in := &Input{Table: &script.Table{}, Def: def, Schema: schema, prefix: prefix, Names: sql.Names{}, Values: make([]string, len(schema)), SkipsBad: skipsBad}
	if v := def.Get("encoding"); v.IsSet() && !strings.EqualFold(strings.ReplaceAll(v.Text(), "-", ""), "utf8") {
		report.Refuse(v, "convert the input to UTF-8 first", "Flink reads only UTF-8")
	}
	for _, option := range [][2]string{{"multiline", ""}, {"escape", "none"}, {"invalid_utf8", "fail"}} {
		if v := def.Get(option[0]); v.IsSet() && (option[1] == "" || v.Text() != option[1]) {
			report.Refuse(v, "convert the input to plain CSV or JSON lines first", "`%s` is not translated to Flink", option[0])
		}
	}
	if v := def.Get("envelope"); v.Text() == "container" {
		report.Refuse(v, "unwrap the lines first", "container logs are not translated to Flink")
	}
	return in
}

func (in *Input) isKafka() bool { return in.prefix != "" }

// Column adds one to the table, and returns its quoted name.
func (in *Input) Column(wanted, typ string) string {
	quoted := in.Names.Fresh(wanted)
	in.Columns = append(in.Columns, quoted+" "+typ)
	return quoted
}

// Field returns a field's definition.
func (in *Input) Field(i int) config.Value { return in.Def.Get("fields").Get(in.Schema[i].Name) }

// sources returns the heading, path or group of each field that is in the record.
func (in *Input) sources() map[int]string {
	sources := map[int]string{}
	for i, f := range in.Schema {
		if !in.Field(i).Get("meta").IsSet() {
			sources[i] = cmp.Or(in.Field(i).Get("from").Text(), f.Name)
		}
	}
	return sources
}

// InOrder visits the fields that are in the record.
func (in *Input) InOrder(yield func(field int, source string) bool) {
	sources := in.sources()
	for _, i := range slices.Sorted(maps.Keys(sources)) {
		if !yield(i, sources[i]) {
			return
		}
	}
}

// convert gives a field the value of a string, or else of a folder in the file's path.
func (in *Input) convert(i int, s string) {
	s = in.withoutNilValues(i, s)
	switch folder := in.withoutNilValues(i, in.Folders[i]); {
	case in.Folders[i] == "":
	case in.Schema[i].Type == tuple.String:
		s = sql.FirstOf(s, folder)
	default:
		s = "CASE WHEN " + isFilled(s) + " THEN " + s + " ELSE " + folder + " END"
	}
	if in.Schema[i].Type == tuple.String {
		in.Values[i] = s
	} else {
		in.take(i, s, in.readingOf(i, s))
	}
}

func (in *Input) withoutNilValues(i int, s string) string {
	own := in.Field(i).Get("nil_values")
	nils := slices.Concat(in.Def.Get("nil_values").Texts(), own.Texts())
	if len(nils) == 0 || own.IsSet() && len(own.Items()) == 0 {
		return s
	}
	return "CASE WHEN " + isOneOf(s, nils) + " THEN NULL ELSE " + s + " END"
}

func isOneOf(s string, texts []string) string {
	var conditions []string
	for _, t := range texts {
		conditions = append(conditions, regex.Literal(t))
	}
	return sql.Matching(s, `^(?:`+strings.Join(conditions, "|")+`)\z`)
}

// readingOf returns how a field that is no string is read from one.
func (in *Input) readingOf(i int, s string) convert.Reading {
	switch typ, def := in.Schema[i].Type, in.Field(i); {
	case typ == tuple.Int:
		return convert.Int(s, in.marks)
	case typ == tuple.Float:
		return convert.Float(s, in.marks)
	case typ.IsDecimal():
		return convert.Decimal(s, in.marks, typ)
	case typ == tuple.Bool:
		return convert.Bool(s)
	case typ == tuple.Time:
		format := def.Get("format")
		r, err := convert.Time(s, format.Text(), def.Get("zone").Text())
		if compiled, invalid := timefmt.New(format.Text(), ""); invalid == nil && compiled.LacksYear() {
			report.Refuse(format, "read the field as a string, and put the year before it", "a time with no year is not translated to Flink")
		} else if err != nil && format.IsValid() {
			report.Refuse(def, convert.ReadableInstead, "%v", err)
		}
		return r
	case typ == tuple.Bytes:
		report.Refuse(def, "read its base64 as a string", "a field of type bytes has no translation")
	default:
		report.Refuse(def, "read each value as a field of its own, with from", "Flink SQL has no values like this %s", typ)
	}
	return convert.Reading{}
}

func isFilled(s string) string { return sql.Matching(s, `[^\s\p{Z}\x85]`) }

// take gives a field the value that a reading finds in a string. A blank string is nil.
func (in *Input) take(i int, s string, r convert.Reading) {
	f := in.Schema[i]
	quoting := func(before, after string) string {
		return sql.Text(fmt.Sprintf(`field %q: %s "`, f.Name, before)) + " || " + s + " || " + sql.Text(`" as `+f.Type.String()+after)
	}
	if !in.SkipsBad {
		in.Values[i] = r.OrElse(isFilled(s), quoting("Flink cannot read", ""))
		return
	}
	in.Values[i] = r.OrNil()
	in.checks = append(in.checks, check{
		when: "CASE WHEN " + r.Fits + " THEN FALSE ELSE " + isFilled(s) + " END", message: quoting("cannot read", ""),
		doubt: r.Rare, doubtMessage: quoting("Flink cannot read", ", and cannot tell that it is none"),
	})
}

// ReadFiles reads files in any format. Unseen is set if their rows could not be looked at.
func (in *Input) ReadFiles(format string, files []File, unseen bool) error {
	switch {
	case format == "parquet" || format == "avro":
		return in.readStoredFiles(format, files)
	case format == "csv" || format == "tsv":
		return in.readCSVFiles(format, files, unseen)
	case format == "jsonl" && !in.Def.Get("envelope").IsSet() && slices.ContainsFunc(files, startsIrregularly):
		in.readJSONText()
	default:
		in.ReadAs(format)
	}
	return nil
}

// HasChanges reports whether the records are change events.
func (in *Input) HasChanges() bool { return in.changes != nil }

// ReadAs reads records in a text format, with no header.
func (in *Input) ReadAs(format string) {
	switch {
	case in.Def.Get("envelope").Text() == debezium.Envelope && format == "jsonl":
		in.readEvents()
	case format == "jsonl":
		in.readJSON()
	case format == "csv" || format == "tsv":
		in.readCells(in.plainLayout(format))
	case format == "lines":
		line := in.readLine(false)
		for i := range in.InOrder {
			in.convert(i, line)
		}
	case format == "regex":
		in.readMatches()
	case format == "logfmt":
		in.readPairs()
	default:
		report.Refuse(in.Def.Get("format"), "use csv, jsonl or regex", "format %s is not translated to Flink", format)
	}
}

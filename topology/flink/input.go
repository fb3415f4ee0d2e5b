package flink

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
)

// input is how a table's records become fields. Flink reads every value as a string, and
// SQL converts it, since Flink's own formats take "yes" for false, and know few times.
type input struct {
	*table
	def    config.Value
	schema tuple.Schema
	prefix string   // of the names of the format's options; only Kafka has one
	names  names    // of the table's columns, and of the parts
	values []string // of each field
	parts  []part
	marks  marks
	// folders has the text that a file's path gives each field that it gives one.
	folders map[int]string

	// skipped holds for a record that gives no tuple, such as a header.
	skipped []string
	checks  []check
	// skipsBad is set under on_error. A dead letter then has these two values.
	skipsBad      bool
	place, record string

	changes *changeEvents // or nil
	headers string        // the column of a message's headers, once a field needs it
}

func (w *writer) newInput(def config.Value, schema tuple.Schema, prefix string) *input {
	in := &input{table: &table{}, def: def, schema: schema, prefix: prefix, names: names{}, values: make([]string, len(schema)), skipsBad: w.onError.Skip}
	if v := def.Get("encoding"); v.IsSet() && !strings.EqualFold(strings.ReplaceAll(v.Text(), "-", ""), "utf8") {
		refuse(v, "convert the input to UTF-8 first", "Flink reads only UTF-8")
	}
	for _, option := range [][2]string{{"multiline", ""}, {"escape", "none"}, {"invalid_utf8", "fail"}} {
		if v := def.Get(option[0]); v.IsSet() && (option[1] == "" || v.Text() != option[1]) {
			refuse(v, "convert the input to plain CSV or JSON lines first", "`%s` is not translated to Flink", option[0])
		}
	}
	if v := def.Get("envelope"); v.Text() == "container" {
		refuse(v, "unwrap the lines first", "container logs are not translated to Flink")
	}
	return in
}

func (in *input) isKafka() bool { return in.prefix != "" }

func (in *input) column(wanted, typ string) string {
	quoted := in.names.fresh(wanted)
	in.columns = append(in.columns, quoted+" "+typ)
	return quoted
}

func (in *input) field(i int) config.Value { return in.def.Get("fields").Get(in.schema[i].Name) }

// sources returns the heading, path or group of each field that is in the record.
func (in *input) sources() map[int]string {
	sources := map[int]string{}
	for i, f := range in.schema {
		if !in.field(i).Get("meta").IsSet() {
			sources[i] = cmp.Or(in.field(i).Get("from").Text(), f.Name)
		}
	}
	return sources
}

// inOrder visits the fields that are in the record.
func (in *input) inOrder(yield func(field int, source string) bool) {
	sources := in.sources()
	for _, i := range slices.Sorted(maps.Keys(sources)) {
		if !yield(i, sources[i]) {
			return
		}
	}
}

// convert gives a field the value of a string, or else of a folder in the file's path.
func (in *input) convert(i int, s string) {
	s = in.withoutNilValues(i, s)
	switch folder := in.withoutNilValues(i, in.folders[i]); {
	case in.folders[i] == "":
	case in.schema[i].Type == tuple.String:
		s = firstOf(s, folder)
	default:
		s = "CASE WHEN " + isFilled(s) + " THEN " + s + " ELSE " + folder + " END"
	}
	if in.schema[i].Type == tuple.String {
		in.values[i] = s
	} else {
		in.take(i, s, in.readingOf(i, s))
	}
}

func (in *input) withoutNilValues(i int, s string) string {
	own := in.field(i).Get("nil_values")
	nils := slices.Concat(in.def.Get("nil_values").Texts(), own.Texts())
	if len(nils) == 0 || own.IsSet() && len(own.Items()) == 0 {
		return s
	}
	return "CASE WHEN " + isOneOf(s, nils) + " THEN NULL ELSE " + s + " END"
}

func isOneOf(s string, texts []string) string {
	var conditions []string
	for _, t := range texts {
		conditions = append(conditions, literalPattern(t))
	}
	return matching(s, `^(?:`+strings.Join(conditions, "|")+`)\z`)
}

// readingOf returns how a field that is no string is read from one.
func (in *input) readingOf(i int, s string) reading {
	switch typ, def := in.schema[i].Type, in.field(i); {
	case typ == tuple.Int:
		return readInt(s, in.marks)
	case typ == tuple.Float:
		return readFloat(s, in.marks)
	case typ.IsDecimal():
		return readDecimal(s, in.marks, typ)
	case typ == tuple.Bool:
		return readBool(s)
	case typ == tuple.Time:
		format := def.Get("format")
		r, err := readTime(s, format.Text(), def.Get("zone").Text())
		if compiled, invalid := timefmt.New(format.Text(), ""); invalid == nil && compiled.LacksYear() {
			refuse(format, "read the field as a string, and put the year before it", "a time with no year is not translated to Flink")
		} else if err != nil && format.IsValid() {
			refuse(def, readableInstead, "%v", err)
		}
		return r
	case typ == tuple.Bytes:
		refuse(def, "read its base64 as a string", "a field of type bytes has no translation")
	default:
		refuse(def, "read each value as a field of its own, with from", "Flink SQL has no values like this %s", typ)
	}
	return reading{}
}

func isFilled(s string) string { return matching(s, `[^\s\p{Z}\x85]`) }

// take gives a field the value that a reading finds in a string. A blank string is nil.
func (in *input) take(i int, s string, r reading) {
	f := in.schema[i]
	quoting := func(before, after string) string {
		return text(fmt.Sprintf(`field %q: %s "`, f.Name, before)) + " || " + s + " || " + text(`" as `+f.Type.String()+after)
	}
	if !in.skipsBad {
		in.values[i] = r.orElse(isFilled(s), quoting("Flink cannot read", ""))
		return
	}
	in.values[i] = r.orNil()
	in.checks = append(in.checks, check{
		when: "CASE WHEN " + r.fits + " THEN FALSE ELSE " + isFilled(s) + " END", message: quoting("cannot read", ""),
		doubt: r.rare, doubtMessage: quoting("Flink cannot read", ", and cannot tell that it is none"),
	})
}

// readAs reads records in a text format other than csv and tsv.
func (in *input) readAs(format string) {
	switch {
	case in.def.Get("envelope").Text() == debezium.Envelope && format == "jsonl":
		in.readEvents()
	case format == "jsonl":
		in.readJSON()
	case format == "lines":
		line := in.readLine(false)
		for i := range in.inOrder {
			in.convert(i, line)
		}
	case format == "regex":
		in.readMatches()
	case format == "logfmt":
		in.readPairs()
	default:
		refuse(in.def.Get("format"), "use csv, jsonl or regex", "format %s is not translated to Flink", format)
	}
}

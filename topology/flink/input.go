package flink

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// input is how a table's records become fields. Flink reads every value as a string, and
// SQL converts it, since Flink's own formats take "yes" for false, and know few times.
type input struct {
	*table
	def    config.Value
	schema tuple.Schema
	names  names    // of the table's columns
	values []string // of each field
	// skipped holds for a record that gives no tuple, such as a header.
	skipped []string
}

func newInput(def config.Value, schema tuple.Schema) *input {
	in := &input{table: &table{}, def: def, schema: schema, names: names{}, values: make([]string, len(schema))}
	for _, key := range []string{"decimal", "thousands"} {
		if v := def.Get(key); v.IsSet() && (key != "decimal" || v.Text() != ".") {
			refuse(v, "read the field as a string, and convert it with replace and float", "Flink reads only plain numbers")
		}
	}
	if v := def.Get("encoding"); !strings.EqualFold(strings.ReplaceAll(v.Text(), "-", ""), "utf8") {
		refuse(v, "convert the input to UTF-8 first", "Flink reads only UTF-8")
	}
	in.refuseTextOptions()
	return in
}

// refuseTextOptions refuses what Flink's formats would not do.
func (in *input) refuseTextOptions() {
	for _, option := range [][2]string{{"nil_values", ""}, {"multiline", ""}, {"escape", "none"}, {"short_rows", "fail"}, {"invalid_utf8", "fail"}} {
		if v := in.def.Get(option[0]); v.IsSet() && (option[1] == "" || v.Text() != option[1]) {
			refuse(v, "convert the input to plain CSV or JSON lines first", "`%s` is not translated to Flink", option[0])
		}
	}
	if v := in.def.Get("envelope"); v.Text() == "container" {
		refuse(v, "unwrap the lines first", "container logs are not translated to Flink")
	}
	for _, e := range in.def.Get("fields").Entries() {
		if v := e.Value.Get("nil_values"); v.IsSet() {
			refuse(v, "read the field as a string, and convert it with `each`", "`nil_values` is not translated to Flink")
		}
		if format, err := timefmt.New(e.Value.Get("format").Text(), ""); err == nil && format.LacksYear() {
			refuse(e.Value.Get("format"), "read the field as a string, and put the year before it", "a time with no year is not translated to Flink")
		}
	}
}

func (in *input) where() string {
	if len(in.skipped) == 0 {
		return ""
	}
	return "\nWHERE NOT " + in.isSkipped()
}

func (in *input) isSkipped() string { return "(" + strings.Join(in.skipped, " OR ") + ")" }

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

// convert gives a field the value of a string.
func (in *input) convert(i int, s string) {
	f, def := in.schema[i], in.field(i)
	if f.Type.IsDecimal() {
		in.values[i] = cast("NULLIF(TRIM("+s+"), '')", sqlTypes[f.Type])
		return
	}
	switch f.Type {
	case tuple.Bytes:
		refuse(def, "read its base64 as a string", "a field of type bytes has no translation")
	case tuple.String:
		in.values[i] = s
	case tuple.Int, tuple.Float, tuple.Bool:
		in.values[i] = cast("NULLIF("+s+", '')", sqlTypes[f.Type])
	case tuple.Time:
		var err error
		if in.values[i], err = readTime("NULLIF(TRIM("+s+"), '')", def.Get("format").Text(), def.Get("zone").Text()); err != nil && def.Get("format").IsValid() {
			refuse(def, directivesInstead, "%v", err)
		}
	default:
		refuse(def, "read each value as a field of its own, with from", "Flink SQL has no values like this %s", f.Type)
	}
}

// readText reads lines or regex. Prefix starts the names of the format's options.
func (in *input) readText(format, prefix string) {
	if format != "lines" && format != "regex" {
		refuse(in.def.Get("format"), "use csv or jsonl", "format %s is not translated to Flink", format)
	}
	in.set(prefix+"format", "raw")
	line := in.column("line", "STRING")
	pattern, err := regexp.Compile(in.def.Get("pattern").Text())
	for i, group := range in.inOrder {
		if format == "lines" || err != nil {
			in.convert(i, line)
			continue
		}
		in.convert(i, fmt.Sprintf("CASE WHEN REGEXP(%s, %s) THEN REGEXP_EXTRACT(%[1]s, %[2]s, %d) ELSE %s END", line, text(javaPattern(pattern.String())),
			pattern.SubexpIndex(group), cast(cast("'a line does not match the pattern: ' || "+line, "INT"), "STRING")))
	}
	if format != "lines" {
		in.skipped = append(in.skipped, "TRIM("+line+") = ''")
	}
}

// member is a part of a JSON record that is read: a value, or an object with members.
type member struct {
	name    string
	members []*member
	isValue bool
}

// add returns the SQL for the value at a path, or "" if another path takes it for an object.
func (m *member) add(path []string) string {
	i := slices.IndexFunc(m.members, func(c *member) bool { return c.name == path[0] })
	if i < 0 {
		i, m.members = len(m.members), append(m.members, &member{name: path[0], isValue: len(path) == 1})
	}
	switch child := m.members[i]; {
	case child.isValue != (len(path) == 1):
		return ""
	case child.isValue:
		return name(path[0])
	default:
		if rest := child.add(path[1:]); rest != "" {
			return name(path[0]) + "." + rest
		}
		return ""
	}
}

func (m *member) declare() []string {
	var columns []string
	for _, c := range m.members {
		if c.isValue {
			columns = append(columns, name(c.name)+" STRING")
		} else {
			columns = append(columns, name(c.name)+" ROW<"+strings.Join(c.declare(), ", ")+">")
		}
	}
	return columns
}

func (in *input) readJSON(prefix string) {
	in.set(prefix+"format", "json")
	record := &member{}
	for i, source := range in.inOrder {
		path := strings.Split(source, ".")
		value := record.add([]string{source})
		if len(path) > 1 && !slices.Contains(path, "") {
			nested := record.add(path)
			value = "COALESCE(" + nested + ", " + value + ")"
			if nested == "" {
				value = ""
			}
		}
		if value == "" || source == "$" || strings.ContainsFunc(source, func(r rune) bool { return r == '[' || isUnprintable(r) }) {
			refuse(in.field(i), "name a member, as in from: user.id", "Flink cannot read the path %q", source)
		}
		in.convert(i, value)
	}
	in.columns = append(in.columns, record.declare()...)
	for _, m := range record.members {
		in.names[m.name] = true
	}
}

// readCells reads csv or tsv, whose columns are the headings, or else the fields.
func (in *input) readCells(prefix, delimiter string, headings []string, places map[int]int) {
	in.set(prefix+"format", "csv")
	if delimiter != "," {
		in.set(prefix+"csv.field-delimiter", delimiter)
	}
	if quote := in.def.Get("quote"); quote.Text() == "none" {
		refuse(quote, "export the data as quoted CSV or JSON lines", "unquoted text is not translated to Flink")
	}
	if comment := in.def.Get("comment"); comment.IsSet() && comment.Text() != "none" {
		refuse(comment, "remove the comment lines first", "comment lines are not translated to Flink")
	}
	var cells []string
	for _, heading := range headings {
		cells = append(cells, in.column(cmp.Or(strings.TrimSpace(heading), "cell"), "STRING"))
	}
	var isHeader []string
	for i, source := range in.inOrder {
		if places == nil {
			cells = append(cells, in.column(source, "STRING"))
			in.convert(i, cells[len(cells)-1])
			continue
		}
		in.convert(i, cells[places[i]])
		isHeader = append(isHeader, cells[places[i]]+" = "+text(headings[places[i]]))
	}
	in.skipped = []string{strings.Join(cells, " = '' AND ") + " = ''"}
	if places != nil {
		in.skipped = append(in.skipped, strings.Join(isHeader, " AND "))
	}
}

// delimiterOf returns the delimiter that a definition gives or its format implies.
func delimiterOf(def config.Value, format string) string {
	switch given := def.Get("delimiter").Text(); {
	case given == `\t`, given == "tab", given == "" && format == "tsv":
		return "\t"
	default:
		return cmp.Or(given, ",")
	}
}

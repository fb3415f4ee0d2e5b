package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/convert"
	"tridentctl/topology/flink/internal/regex"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// layout is the shape that some CSV files, or messages, have in common.
type layout struct {
	delimiter string
	headings  []string    // nil without a header
	places    map[int]int // the column of each field that has one
	width     int
	// above has each line that is a header, or comes before one.
	above []string
	// spansLines names a file in which a quoted cell holds a line end, if any does.
	spansLines string
	isPadded   bool // some cell has spaces round it, outside any quotes
}

// DelimiterOf returns the delimiter that a definition gives or its format implies.
func DelimiterOf(def config.Value, format string) string {
	switch given := def.Get("delimiter").Text(); {
	case given == `\t`, given == "tab", given == "" && format == "tsv":
		return "\t"
	default:
		return cmp.Or(given, ",")
	}
}

// plainLayout has a column for each field.
func (in *Input) plainLayout(format string) layout {
	l := layout{delimiter: DelimiterOf(in.Def, format), places: map[int]int{}}
	for i := range in.InOrder {
		l.places[i], l.width = l.width, l.width+1
	}
	return l
}

func (in *Input) hasQuotes() bool { return in.Def.Get("quote").Text() != "none" }

// readCells reads csv or tsv.
func (in *Input) readCells(l layout) {
	in.marks = convert.Marks{IsCSV: true}
	if v := in.Def.Get("decimal"); v.IsSet() {
		in.marks.Point = v.Text()
	}
	if v := in.Def.Get("thousands"); v.IsSet() && v.Text() != "none" {
		in.marks.Thousands = v.Text()
	}
	var cell func(field, place int) string
	if l.spansLines == "" {
		cell = in.splitLines(l)
	} else {
		cell = in.useCSVFormat(l)
	}
	for i := range in.InOrder {
		if place, found := l.places[i]; found {
			in.convert(i, cell(i, place))
		} else {
			in.convert(i, sql.Null(tuple.String))
		}
	}
}

// splitLines takes each line apart in SQL, since Flink's own format keeps the spaces round a cell, and fails on a blank line.
func (in *Input) splitLines(l layout) func(field, place int) string {
	line := in.Once("text", in.readLine(false))
	delimiter, padding := regex.Literal(l.delimiter), strings.ReplaceAll(` \t`, strings.ReplaceAll(l.delimiter, "\t", `\t`), "")
	pad, inside := "["+padding+"]*+", `(?:[^"]|"")*+`
	trimmed := `(?:` + pad + `[^` + delimiter + padding + `]++)*+`
	cell, content, empty := `[^`+delimiter+`]*+`, "("+trimmed+")", pad
	if in.hasQuotes() {
		cell, content, empty = pad+`(?:"`+inside+`"`+pad+`|(?!")`+cell+`)`, `"?+((?<=")`+inside+`|`+trimmed+`)"?+`, pad+`(?:"")?+`+pad
	}
	in.skipped = append(in.skipped, sql.Matching(line, `^`+empty+`(?:`+delimiter+empty+`)*+\z`))
	in.skipAbove(line, l, pad)

	fewest := l.width - 1
	if in.Def.Get("short_rows").Text() == "pad" {
		fewest = 0
	}
	row := check{
		when:    "NOT " + sql.Matching(line, fmt.Sprintf(`^%s(?:%s%[1]s){%[3]d,%d}+\z`, cell, delimiter, fewest, l.width-1)),
		message: in.about(fmt.Sprintf("a row does not have %d cells, or text follows a closing quote", l.width)),
	}
	if in.hasQuotes() && !in.isKafka() {
		row.doubt, row.doubtMessage = sql.Matching(line, `^(?:`+cell+delimiter+`)*+`+pad+`"`+inside+`\z`), in.about("a quote is not closed on its line")
	}
	in.checks = append(in.checks, row)

	cells := in.Once("cells", sql.AllMatches(line+" || "+sql.Text(l.delimiter), `\G`+pad+content+pad+delimiter, 1))
	return func(field, place int) string {
		found := fmt.Sprintf("%s[%d]", cells, place+1)
		if in.Schema[field].Type != tuple.String || !in.hasQuotes() {
			return found
		}
		isQuoted := sql.Matching(line, fmt.Sprintf(`^(?:%s%s){%d}+%s"`, cell, delimiter, place, pad))
		return fmt.Sprintf(`CASE WHEN POSITION('""' IN %s) > 0 AND %s THEN REPLACE(%[1]s, '""', '"') ELSE %[1]s END`, found, isQuoted)
	}
}

// skipAbove passes over headers, titles and comments, and stops at a line that may be one.
func (in *Input) skipAbove(line string, l layout, pad string) {
	if len(l.above) > 0 {
		in.skipped = append(in.skipped, isOneOf(line, l.above))
	}
	switch comment := in.Def.Get("comment"); {
	case comment.IsSet() && comment.Text() != "none":
		in.skipped = append(in.skipped, sql.Matching(line, "^"+regex.Literal(comment.Text())))
	case !comment.IsSet() && slices.ContainsFunc(l.above, func(title string) bool { return strings.HasPrefix(title, "#") }):
		in.stop(sql.Matching(line, "^#"), in.about("set `comment` to say whether this is a row"))
	}
	if l.headings == nil && !in.isKafka() {
		in.stop(sql.Matching(line, `(?i)^"?sep=."?\z`), in.about("set `delimiter`, and remove this line"))
	}
	if l.headings != nil && len(l.places) > 1 {
		pattern, delimiter := `(?iu)^`, regex.Literal(l.delimiter)
		for i := range in.InOrder {
			if place, found := l.places[i]; found {
				pattern += fmt.Sprintf(`(?=(?:[^%[1]s]*+%[1]s)*?%[2]s"?%[3]s"?%[2]s(?:%[1]s|\z))`, delimiter, pad, regex.Literal(strings.TrimSpace(l.headings[place])))
			}
		}
		in.stop(sql.Matching(line, pattern), in.about("a header differs from the one that its file starts with"))
	}
}

// needsLines returns what Flink's own format could not do for this input, if anything.
func (in *Input) needsLines(l layout) string {
	switch comment := in.Def.Get("comment"); {
	case in.SkipsBad:
		return "pass over bad records"
	case comment.IsSet() && comment.Text() != "none":
		return "skip comments"
	case in.Def.Get("short_rows").Text() == "pad":
		return "pad rows"
	case slices.ContainsFunc(l.above, func(line string) bool { return !strings.EqualFold(line, l.above[0]) }):
		return "skip titles, or headers that are spelt in different ways"
	case compression.Of(l.spansLines) == compression.Zstandard:
		return "decompress it"
	}
	return ""
}

// useCSVFormat leaves the records to Flink's own format, since they are not lines.
func (in *Input) useCSVFormat(l layout) func(field, place int) string {
	if what := in.needsLines(l); what != "" {
		report.Refuse(in.Def.Get("path"), "write the data as jsonl, or take the line ends out", "a quoted cell of %s goes on past its line, and Flink cannot then %s", l.spansLines, what)
	}
	in.Set("format", "csv")
	if l.delimiter != "," {
		in.Set("csv.field-delimiter", l.delimiter)
	}
	var cells, isHeader []string
	for place := range l.width {
		cells = append(cells, in.Column(fmt.Sprintf("cell_%d", place+1), "STRING"))
		if l.headings != nil {
			isHeader = append(isHeader, sql.Matching(cells[place], `(?iu)^\x{FEFF}?"? *`+regex.Literal(l.headings[place])+` *"?\z`))
		}
	}
	in.skipped = append(in.skipped, strings.Join(cells, " = '' AND ")+" = ''")
	if l.headings != nil {
		in.skipped = append(in.skipped, strings.Join(isHeader, " AND "))
	}
	return func(field, place int) string {
		if l.isPadded && in.Schema[field].Type == tuple.String {
			in.stop(sql.Matching(cells[place], `^[ \t]|[ \t]\z`), "'Flink cannot tell whether the spaces round this cell were quoted: ' || "+cells[place])
		}
		return cells[place]
	}
}

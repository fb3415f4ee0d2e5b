package infer

import (
	"fmt"
	"slices"
	"strings"
)

var totalLike = lazily(`(?i)^(grand )?(totals?|sum):?$`)

func (t *table) layout(partial bool) *Layout {
	l := &Layout{hasLoneQuotes: t.plainQuotes && t.hasLoneQuotes()}
	switch t.delimiter {
	case '\t':
		l.set("format", "tsv")
	case ',':
		l.set("format", "csv")
	default:
		l.set("format", "csv")
		l.set("delimiter", string(t.delimiter))
	}
	if t.plainQuotes {
		l.set("quote", "none")
		l.notef("some cells start with a quote that does not close, so quotes are read as plain text")
	}
	if t.escapes {
		l.set("escape", `\`)
		l.notef("a backslash is read as an escape, as in MySQL's exports")
	}
	if slices.ContainsFunc(t.rows, func(row []string) bool { return slices.Contains(row, databaseNil) }) {
		l.NilValues = []string{databaseNil}
	}
	if l.misfits = t.padded; t.padded > 0 {
		l.set("short_rows", "pad")
		l.notef("%d row(s) lack their last cells, which are read as nil; check that they are data", t.padded)
	}
	if t.comment != 0 {
		l.set("comment", "#")
		l.notef("lines that start with # are passed over as comments")
	} else if slices.ContainsFunc(t.titles, func(row []string) bool { return strings.HasPrefix(row[0], "#") }) {
		l.set("comment", "none")
	}
	if t.headings == nil {
		l.set("header", "false")
		l.notef("the first row looks like data, not headings, so the columns are numbered; rename them")
	} else if len(t.titles) > 0 {
		l.notef("%d row(s) above the headings are passed over, starting with %s", len(t.titles), excerpt(strings.Join(t.titles[0], " ")))
	}
	if n := len(t.rows); n > 1 && slices.ContainsFunc(t.rows[n-1], totalLike().MatchString) {
		l.notef("the last row looks like a total, which would be counted again; remove it, or leave it out with filter")
	}
	columns := make([][]string, t.width)
	for i := range columns {
		columns[i] = t.column(i)
	}
	style := findNumberStyle(columns, t.delimiter)
	if style.decimal == "," {
		l.set("decimal", style.decimal)
	}
	if style.thousands != "" {
		l.set("thousands", style.thousands)
	}
	repeated := t.repeatedHeadings()
	for i, cells := range columns {
		f := Field{From: fmt.Sprintf("column_%d", i+1)}
		if t.headings != nil {
			f.From = t.headings[i]
		}
		switch {
		case f.From == "" && len(cells) == 0:
		case repeated[f.From]:
			l.notef("column %d is left out, since another also has the heading %s; rename one in the file to read them", i+1, excerpt(f.From))
		default:
			f.typeCells(cells, style, partial)
			l.Fields = append(l.Fields, f)
		}
	}
	return l
}

func (t *table) repeatedHeadings() map[string]bool {
	repeated := map[string]bool{}
	for _, heading := range t.headings {
		_, repeated[heading] = repeated[heading]
	}
	return repeated
}

// typeCells picks the type of a CSV column, in which everything is text.
func (f *Field) typeCells(cells []string, style numberStyle, partial bool) {
	f.typeWithNils(cells, func(f *Field, cells []string) { f.typeValues(cells, style, partial) })
}

func (f *Field) typeValues(cells []string, style numberStyle, partial bool) {
	f.Type = "string"
	switch {
	case len(cells) == 0:
		f.Note = "the sample has no value"
	case !slices.ContainsFunc(cells, func(v string) bool { return !strings.EqualFold(v, "true") && !strings.EqualFold(v, "false") }):
		f.Type = "bool"
	default:
		f.typeNumbers(cells, style)
	}
	// A code that looks like a number here may have a leading zero further on, and version 1.10 is not 1.1.
	if isCode(f.From) && (f.Type == "float" || f.Type == "decimal" || f.Type == "int" && partial) {
		f.Type, f.Amount, f.Note = "string", false, "a code, to judge by its heading"
	}
	if f.Type == "string" {
		f.typeTexts(cells)
	}
}

package infer

import (
	"bytes"
	"encoding/csv"
	"math"
	"slices"
	"strings"

	"tridentctl/plugins/format/field"
)

// leadRows is how many rows decide the delimiter and the header.
const leadRows = 200

// These are noncharacters, which Unicode sets aside for a program's own use.
const (
	hiddenQuote     = "\ufdd0"
	hiddenDelimiter = "\ufdd2"
)

// dialect is the characters that give a table its structure.
type dialect struct {
	delimiter   rune
	comment     rune // 0 for none
	plainQuotes bool
	escapes     bool // with a backslash
}

// table is a sample cut into cells.
type table struct {
	dialect
	titles   [][]string // the rows above the header
	headings []string   // nil if there is no header
	rows     [][]string // those as wide as the header, or padded to that
	padded   int
	width    int
}

var sepLine = lazily(`^"?(?i:sep)=([^"\n])"?\n`)

// findTable returns nil for text that has no columns.
func findTable(s *sample, d dialect) *table {
	t := findTableIn(s, d)
	if bytes.HasPrefix(s.text, []byte("#")) || bytes.Contains(s.text, []byte("\n#")) {
		d.comment = '#'
		if rest := findTableIn(s, d); rest != nil && rest.hasComments(s.text) {
			return rest
		}
	}
	return t
}

// hasComments reports whether the lines that start with # are no part of a table that was read without them.
func (t *table) hasComments(text []byte) bool {
	d := t.dialect
	d.comment = 0
	isAbove, isProven, rowLike := true, false, 0
	for _, row := range d.splitRows(text, math.MaxInt) {
		isHeading := func(cell string) bool { return cell != "" && slices.Contains(t.headings, cell) }
		switch {
		case !strings.HasPrefix(row[0], "#"):
			isAbove = false
		case len(row) != t.width, t.width == 1 && strings.HasPrefix(row[0], "# "), isAbove && slices.ContainsFunc(row, isHeading):
			isProven = true
		default:
			rowLike++
		}
	}
	return isProven && rowLike < max(1, len(t.rows))
}

func findTableIn(s *sample, d dialect) *table {
	text, delimiters := s.text, "\t;|," // a comma is the likeliest to be mere text, so it loses a tie
	named := s.isNamedTable()
	if found := sepLine().FindSubmatch(text); found != nil {
		text, delimiters, named = text[len(found[0]):], string(found[1]), true
	}
	d.delimiter = ','
	t, best := &table{dialect: d, width: 1}, 0.0
	for _, d.delimiter = range delimiters {
		if width, share := usualWidth(d.splitRows(text, leadRows)); width > 1 && share > best {
			t.delimiter, t.width, best = d.delimiter, width, share
		}
	}
	if !named && (best < 0.8 || s.extension == ".log") {
		return nil
	}
	t.width = max(t.width, headerWidth(t.splitRows(text, leadRows)))
	if t.cut(text); t.width == 1 || t.headings == nil && len(t.titles) == 1 && len(t.titles[0]) == 1 {
		// One column, whose values may hold commas.
		d.delimiter = absentDelimiter(text)
		t = &table{dialect: d, width: 1}
		t.cut(text)
	}
	return t
}

// headerWidth returns the width of the first row if that looks like a header above rows that are mostly shorter, or else 0.
func headerWidth(rows [][]string) int {
	if len(rows) == 0 || countFilled(rows[0]) < len(rows[0]) || slices.ContainsFunc(rows[0], valueLike().MatchString) {
		return 0
	}
	width := len(rows[0])
	if slices.ContainsFunc(rows, func(row []string) bool { return len(row) > width }) ||
		!slices.ContainsFunc(rows[1:], func(row []string) bool { return len(row) == width }) {
		return 0
	}
	return width
}

func absentDelimiter(text []byte) rune {
	for _, delimiter := range ",;\t|" {
		if !bytes.ContainsRune(text, delimiter) {
			return delimiter
		}
	}
	return ','
}

// splitRows leaves out rows of empty cells, as the spout does.
func (d dialect) splitRows(text []byte, most int) (rows [][]string) {
	if d.escapes {
		text = []byte(strings.NewReplacer(`\\`, `\`, `\"`, hiddenQuote, `\`+string(d.delimiter), hiddenDelimiter, "\\\n", " ").Replace(string(text)))
	}
	if d.plainQuotes {
		// encoding/csv has no such mode, so the quotes are hidden from it.
		text = bytes.ReplaceAll(text, []byte(`"`), []byte(hiddenQuote))
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = d.delimiter, true, -1, d.delimiter > ' '
	reader.Comment = d.comment
	for len(rows) < most {
		row, err := reader.Read()
		if err != nil {
			break
		}
		for i, cell := range row {
			row[i] = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(cell), hiddenQuote, `"`), hiddenDelimiter, string(d.delimiter))
		}
		if countFilled(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func countFilled(row []string) (filled int) {
	for _, cell := range row {
		if cell != "" {
			filled++
		}
	}
	return filled
}

// usualWidth returns the width that holds the most cells, and its share of the rows.
func usualWidth(rows [][]string) (width int, share float64) {
	counts := map[int]int{}
	for _, row := range rows {
		if counts[len(row)]++; counts[len(row)]*len(row) > counts[width]*width {
			width = len(row)
		}
	}
	return width, float64(counts[width]) / float64(max(1, len(rows)))
}

// cut parts the rows into titles, a header and data.
func (t *table) cut(text []byte) {
	rows := t.splitRows(text, math.MaxInt)
	fullest := 0
	for _, row := range rows[:min(len(rows), leadRows)] {
		if len(row) == t.width {
			fullest = max(fullest, countFilled(row))
		}
	}
	// A spreadsheet pads a title with empty cells to the table's width.
	first := slices.IndexFunc(rows, func(row []string) bool {
		filled := countFilled(row)
		return len(row) == t.width && 2*filled >= fullest && (filled > 1 || fullest == 1 || row[0] == "")
	})
	if first < 0 {
		return
	}
	t.titles, t.headings = rows[:first], rows[first]
	t.pad(rows[first+1:])
	t.rows = slices.DeleteFunc(slices.Clone(rows[first+1:]), func(row []string) bool { return len(row) != t.width })
	if t.startsWithData() {
		t.rows, t.headings = slices.Insert(t.rows, 0, t.headings), nil
	} else {
		t.rows = slices.DeleteFunc(t.rows, func(row []string) bool { return slices.Equal(row, t.headings) })
	}
}

// pad fills up short rows, unless they are only a footer, or the last of a file that was cut off.
func (t *table) pad(rows [][]string) {
	isShort := func(row []string) bool { return len(row) < t.width && !strings.HasPrefix(row[0], "#") }
	footer := len(rows)
	for footer > 0 && len(rows[footer-1]) == 1 {
		footer--
	}
	if first := slices.IndexFunc(rows, isShort); first < 0 || first >= min(footer, len(rows)-1) {
		return
	}
	for i, row := range rows {
		if isShort(row) {
			rows[i], t.padded = append(row, make([]string, t.width-len(row))...), t.padded+1
		}
	}
}

var (
	valueLike = lazily(`^[-+$€£]?[0-9][-0-9.,:/ +TZ%]*$|^\S+@\S+\.\S+$|^https?://`)
	yearLike  = lazily(`^(19|20)\d\d$`)
)

// startsWithData reports whether the row taken for the header holds values, and no word that heads a column of them.
func (t *table) startsWithData() bool {
	values, years := 0, 0
	for i, cell := range t.headings {
		below := t.column(i)
		switch {
		case yearLike().MatchString(cell) && len(below) > 0 && !yearLike().MatchString(below[0]):
			years++
		case valueLike().MatchString(cell), cell == databaseNil:
			values++
		case field.LooksNil([]byte(cell)): // NA may be a heading or a value.
		case cell != "" && len(below) > 0 && !slices.ContainsFunc(below, func(v string) bool { return !valueLike().MatchString(v) }):
			return false
		}
	}
	return values > 0 || years == 1
}

// hasLoneQuotes reports whether quotes open more cells than they enclose.
func (t *table) hasLoneQuotes() bool {
	lone, enclosed := 0, 0
	for _, cell := range slices.Concat(t.headings, slices.Concat(t.rows...)) {
		if inside, isOpened := strings.CutPrefix(cell, `"`); isOpened && strings.HasSuffix(inside, `"`) {
			enclosed++
		} else if isOpened {
			lone++
		}
	}
	return lone > 0 && lone >= enclosed
}

// column returns the cells of a column that have a value.
func (t *table) column(i int) (cells []string) {
	for _, row := range t.rows {
		if row[i] != "" && row[i] != databaseNil {
			cells = append(cells, row[i])
		}
	}
	return cells
}

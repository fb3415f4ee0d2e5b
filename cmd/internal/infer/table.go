package infer

import (
	"bytes"
	"encoding/csv"
	"math"
	"slices"
	"strings"
)

// leadRows is how many rows decide the delimiter and the header.
const leadRows = 200

// table is a sample cut into cells.
type table struct {
	delimiter rune
	titles    [][]string // the rows above the header
	headings  []string   // nil if there is no header
	rows      [][]string // those as wide as the header
	width     int
}

var sepLine = lazily(`^"?(?i:sep)=([^"\n])"?\n`)

// findTable returns nil for text that has no columns.
func findTable(s *sample) *table {
	text, delimiters := s.text, "\t;|," // a comma is the likeliest to be mere text, so it loses a tie
	named := slices.Contains([]string{".csv", ".tsv", ".tab"}, s.extension)
	if found := sepLine().FindSubmatch(text); found != nil {
		text, delimiters, named = text[len(found[0]):], string(found[1]), true
	}
	t, best := &table{delimiter: ',', width: 1}, 0.0
	for _, delimiter := range delimiters {
		if width, share := usualWidth(splitRows(text, delimiter, leadRows)); width > 1 && share > best {
			t.delimiter, t.width, best = delimiter, width, share
		}
	}
	if !named && (best < 0.8 || s.extension == ".log") {
		return nil
	}
	if t.cut(text); t.width == 1 || t.headings == nil && len(t.titles) == 1 && len(t.titles[0]) == 1 {
		// One column, whose values may hold commas.
		t = &table{delimiter: absentDelimiter(text), width: 1}
		t.cut(text)
	}
	return t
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
func splitRows(text []byte, delimiter rune, most int) (rows [][]string) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, true, -1, delimiter > ' '
	for len(rows) < most {
		row, err := reader.Read()
		if err != nil {
			break
		}
		for i, cell := range row {
			row[i] = strings.TrimSpace(cell)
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
	rows := splitRows(text, t.delimiter, math.MaxInt)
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
	t.rows = slices.DeleteFunc(slices.Clone(rows[first+1:]), func(row []string) bool { return len(row) != t.width })
	if t.startsWithData() {
		t.rows, t.headings = slices.Insert(t.rows, 0, t.headings), nil
	} else {
		t.rows = slices.DeleteFunc(t.rows, func(row []string) bool { return slices.Equal(row, t.headings) })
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
		case valueLike().MatchString(cell):
			values++
		case cell != "" && len(below) > 0 && !slices.ContainsFunc(below, func(v string) bool { return !valueLike().MatchString(v) }):
			return false
		}
	}
	return values > 0 || years == 1
}

// column returns the cells of a column that are not empty.
func (t *table) column(i int) (cells []string) {
	for _, row := range t.rows {
		if row[i] != "" {
			cells = append(cells, row[i])
		}
	}
	return cells
}

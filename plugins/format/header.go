package format

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"tridentctl/plugins/config"
)

const (
	mostTitleRows   = 100
	leastTitleBytes = 64 << 10 // searched for a header, however small max_record_bytes is
)

// table is the shape of one CSV stream.
type table struct {
	delimiter byte
	headings  []string // nil if there is no header
	keys      []string // the headings as they are compared
	width     int
	columns   []int // for each field, or -1 for a meta field
}

// headingKey ignores case, spacing, and how accents are encoded.
func headingKey(heading string) string {
	return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(strings.TrimPrefix(heading, "\ufeff")), " ")))
}

func headingKeys(cells []string) []string {
	keys := make([]string, len(cells))
	for i, cell := range cells {
		keys[i] = headingKey(cell)
	}
	return keys
}

// begin starts reading a table that has these headings.
func (r *Reader) begin(delimiter byte, headings []string) error {
	t, err := r.input.newTable(delimiter, headings)
	if err == nil {
		r.table, r.scanner.delimiter, r.searches = t, delimiter, nil
	}
	return err
}

func (in *Input) newTable(delimiter byte, headings []string) (*table, error) {
	t := &table{delimiter: delimiter, headings: headings, keys: headingKeys(headings), width: len(headings)}
	for _, f := range in.fields.list {
		column := -1
		switch {
		case !f.inRecord():
		case in.hasHeader:
			var err error
			if column, err = t.find(f.from); err != nil {
				return nil, err
			}
		default:
			column = t.width
			t.width++
		}
		t.columns = append(t.columns, column)
	}
	return t, nil
}

func (t *table) find(heading string) (int, error) {
	key := headingKey(heading)
	first := slices.Index(t.keys, key)
	if first < 0 {
		return 0, missingHeading(heading, t.headings)
	}
	second := slices.Index(t.keys[first+1:], key)
	if second < 0 {
		return first, nil
	}
	if exact := slices.Index(t.headings, heading); exact >= 0 && !slices.Contains(t.headings[exact+1:], heading) {
		return exact, nil
	}
	return 0, fmt.Errorf("columns %d and %d both have the heading %q; rename one", first+1, first+second+2, heading)
}

func missingHeading(heading string, found []string) error {
	all := strings.Join(found, "")
	if !utf8.ValidString(all) || strings.Contains(all, "\x00") {
		return fmt.Errorf("no column has the heading %q: %w", heading, errNotUTF8)
	}
	quoted := make([]string, len(found))
	for i, cell := range found {
		quoted[i] = shorten([]byte(cell))
	}
	hint := config.Suggest(heading, found)
	if hint == "" {
		hint = "; name the column with `from`, or set `delimiter` or `header: false`"
	}
	return fmt.Errorf("no column has the heading %q; found %s%s", heading, config.Listing(quoted), hint)
}

// headerSearch looks for the header under one delimiter.
type headerSearch struct {
	scanner recordScanner
	at      int // the start of the row being scanned, or of the header
	end     int // after the header, once it is found
	rows    int

	best    []string // the header, or the row most like it
	matches int
	tabular bool // a later row is as wide as best
}

// findHeader sets r.table and r.lead, if the pending text is enough to tell.
func (r *Reader) findHeader(ended bool) error {
	text := r.pending()[r.lead:]
	if err := NotText(text); err != nil {
		return err
	}
	declared, size, known := sepLine(text, ended)
	if !known {
		return nil
	}
	text, delimiter := text[size:], cmp.Or(r.input.delimiter, declared)
	if !r.input.hasHeader {
		r.lead += size
		return r.begin(cmp.Or(delimiter, defaultDelimiter(r.input.format)), nil)
	}
	if r.searches == nil {
		r.searches = newSearches(delimiter, defaultDelimiter(r.input.format))
	}
	most := max(r.input.recordBytes, leastTitleBytes)
	var found *headerSearch
	for i, before := 0, most; i < len(r.searches); i++ {
		if s := &r.searches[i]; s.advance(text, before, most, r.input.wanted, ended) {
			found, before = s, s.at
		}
	}
	if found == nil {
		return r.withoutHeader(len(text) > most, ended)
	}
	r.lead += size + found.end
	return r.begin(found.scanner.delimiter, found.best)
}

func newSearches(given, usual byte) []headerSearch {
	searches := []headerSearch{{scanner: recordScanner{delimiter: cmp.Or(given, usual)}}}
	for _, other := range []byte(",;\t|") {
		if given == 0 && other != usual {
			searches = append(searches, headerSearch{scanner: recordScanner{delimiter: other}})
		}
	}
	return searches
}

// advance reports whether a row that starts before the given place is the header.
func (s *headerSearch) advance(text []byte, before, most int, wanted []string, ended bool) bool {
	for s.at < before && s.rows <= mostTitleRows {
		end, next := s.scanner.find(text[s.at:], most, ended)
		if next == 0 {
			break
		}
		if row := text[s.at : s.at+end]; !isBlank(row, s.scanner.delimiter) {
			if s.consider(splitCells(row, s.scanner.delimiter), wanted); s.matches == len(wanted) {
				s.end = s.at + next
				return true
			}
		}
		s.at, s.scanner = s.at+next, recordScanner{delimiter: s.scanner.delimiter}
	}
	return false
}

func (s *headerSearch) consider(cells, wanted []string) {
	s.rows++
	keys, matches := headingKeys(cells), 0
	for _, key := range wanted {
		if slices.Contains(keys, key) {
			matches++
		}
	}
	if cmp.Or(matches-s.matches, len(cells)-len(s.best)) > 0 {
		s.best, s.matches, s.tabular = cells, matches, false
	} else if len(cells) == len(s.best) {
		s.tabular = true
	}
}

// withoutHeader returns an error unless the header may yet come.
func (r *Reader) withoutHeader(tooFar, ended bool) error {
	s := slices.MaxFunc(r.searches, func(a, b headerSearch) int {
		return cmp.Or(a.matches-b.matches, len(a.best)-len(b.best))
	})
	// A growing file is not waited for once it plainly holds a table of other columns.
	isOtherTable := r.halt != nil && s.tabular && (s.matches > 0 || len(s.best) >= len(r.input.wanted))
	switch {
	case s.best == nil && tooFar:
		return fmt.Errorf("the header is longer than max_record_bytes (%d)", r.input.recordBytes)
	case s.best == nil && ended:
		r.lead, r.searches = len(r.pending()), nil
	case ended || tooFar || isOtherTable || s.rows > mostTitleRows:
		return r.begin(s.scanner.delimiter, s.best)
	}
	return nil
}

// sepLine reads the first line by which a file tells a spreadsheet its delimiter.
func sepLine(text []byte, ended bool) (delimiter byte, size int, known bool) {
	const longest = len(`"sep=;"`)
	var scanner recordScanner
	end, next := scanner.find(text, longest+1, ended)
	if next == 0 {
		return 0, 0, ended || end > longest
	}
	line := bytes.Trim(text[:end], `"`)
	if len(line) == len("sep=;") && strings.EqualFold(string(line[:4]), "sep=") && isDelimiter(line[4]) {
		return line[4], next, true
	}
	return 0, 0, true
}

// repeats reports whether a record is the header again, as where exports were
// joined. A header with its columns moved is an error: the rows below it would be misread.
func (t *table) repeats(record []byte) (bool, error) {
	if t.headings == nil {
		return false, nil
	}
	keys := headingKeys(splitCells(bytes.TrimPrefix(record, byteOrderMark), t.delimiter))
	if slices.Equal(keys, t.keys) {
		return true, nil
	}
	for _, key := range t.keys {
		if countFilled(t.keys) < 2 || key != "" && !slices.Contains(keys, key) {
			return false, nil
		}
	}
	return false, fmt.Errorf("a second header, %s, has other columns than the first; read the parts as separate files",
		shorten(record))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

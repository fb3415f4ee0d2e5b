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
	mostTitleRows = 100
	// rowsBelowTitle is how far a better header is looked for below a doubtful one.
	rowsBelowTitle  = 5
	leastTitleBytes = 64 << 10 // searched for a header, however small max_record_bytes is
)

// table is the shape of one CSV stream.
type table struct {
	dialect
	input       *Input
	hasComments bool     // a line above the header starts with #
	headings    []string // nil if there is no header
	keys        []string // the headings as they are compared
	width       int
	columns     []int // for each field, or -1 for a meta field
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
func (r *Reader) begin(delimiter byte, headings []string, hasComments bool) error {
	t, err := r.input.newTable(delimiter, headings)
	if err == nil {
		t.hasComments = hasComments
		r.table, r.scanner.dialect, r.searches = t, t.dialect, nil
	}
	return err
}

func (in *Input) newTable(delimiter byte, headings []string) (*table, error) {
	t := &table{dialect: in.dialect(delimiter), input: in, headings: headings, keys: headingKeys(headings), width: len(headings)}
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
	scanner     recordScanner
	at          int // the start of the row being scanned, or of the header
	rows        int
	hasComments bool

	header candidate
	// doubtful has every wanted heading, but looks like a comment or a title. It is
	// the header unless a better one follows.
	doubtful candidate
	below    int // rows after doubtful that are not comments

	best    []string // the row most like a header
	matches int
	tabular bool // a later row is as wide as best
}

// candidate is a row that has every wanted heading.
type candidate struct {
	cells       []string
	end         int
	isComment   bool
	hasComments bool // above it
}

// findHeader sets r.table and r.lead, if the pending text is enough to tell.
func (r *Reader) findHeader(ended bool) error {
	text := r.pending()[r.lead:]
	declared, size, known := sepLine(text, ended)
	if !known {
		return nil
	}
	text, delimiter := text[size:], cmp.Or(r.input.delimiter, declared)
	if !r.input.hasHeader {
		r.lead += size
		return r.begin(cmp.Or(delimiter, defaultDelimiter(r.input.format)), nil, false)
	}
	if r.searches == nil {
		r.searches = r.input.newSearches(delimiter)
	}
	most := max(r.input.recordBytes, leastTitleBytes)
	var found *headerSearch
	for i, before := 0, most; i < len(r.searches); i++ {
		if s := &r.searches[i]; s.advance(text, before, most, r.input.wanted, ended) {
			found, before = s, s.at
		}
	}
	if found != nil {
		if found.hasEarlierTable() {
			return fmt.Errorf("the file joins tables with different headers; read the parts as separate files. In the first, %w",
				r.begin(found.scanner.delimiter, found.best, false))
		}
		return r.beginAfter(size, found.scanner.delimiter, found.header)
	}
	for i := range r.searches {
		if s := &r.searches[i]; s.doubtful.cells != nil && (found == nil || s.doubtful.end < found.doubtful.end) {
			found = s
		}
	}
	isLast := ended || len(text) > most
	switch {
	case found == nil:
		return r.withoutHeader(len(text) > most, ended)
	case isLast || !found.goesOn():
	case found.doubtful.isComment && found.below == 0, r.origin.Stored && r.halt == nil:
		return nil // the rows below it are still to come
	}
	return r.beginAfter(size, found.scanner.delimiter, found.doubtful)
}

func (r *Reader) beginAfter(sepLineSize int, delimiter byte, header candidate) error {
	r.lead += sepLineSize + header.end
	return r.begin(delimiter, header.cells, header.hasComments)
}

func (in *Input) newSearches(given byte) []headerSearch {
	usual := defaultDelimiter(in.format)
	searches := []headerSearch{{scanner: recordScanner{dialect: in.dialect(cmp.Or(given, usual))}}}
	for _, other := range []byte(",;\t|") {
		if given == 0 && other != usual && other != in.comment {
			searches = append(searches, headerSearch{scanner: recordScanner{dialect: in.dialect(other)}})
		}
	}
	return searches
}

func (s *headerSearch) goesOn() bool { return s.rows <= mostTitleRows && s.below < rowsBelowTitle }

// advance reports whether a row that starts before the given place is the header.
func (s *headerSearch) advance(text []byte, before, most int, wanted []string, ended bool) bool {
	for s.at < before && s.goesOn() {
		end, next := s.scanner.find(text[s.at:], most, ended)
		if next == 0 {
			break
		}
		if row := text[s.at : s.at+end]; !s.scanner.isBlank(row) {
			s.consider(row, s.at+next, wanted)
		}
		if s.header.cells != nil {
			return true
		}
		s.at, s.scanner = s.at+next, recordScanner{dialect: s.scanner.dialect}
	}
	return false
}

func (s *headerSearch) consider(row []byte, end int, wanted []string) {
	s.rows++
	cells := s.scanner.splitCells(row)
	keys := headingKeys(cells)
	matches := countIn(wanted, keys)
	isComment := looksLikeComment(row) && keys[0] != "#" && !slices.Contains(wanted, keys[0])
	isTitle := countFilled(cells) == 1 && !s.doubtful.isComment
	this := candidate{cells: cells, end: end, isComment: isComment, hasComments: s.hasComments}
	s.hasComments = s.hasComments || row[0] == '#'
	switch {
	case matches == len(wanted) && !isComment && !isTitle:
		s.header = this
	case matches == len(wanted) && s.doubtful.cells == nil:
		s.doubtful = this
	case isComment && s.best != nil:
	case s.doubtful.isComment && !isComment && len(cells) == len(s.doubtful.cells):
		s.below = rowsBelowTitle // the data has begun
	case s.doubtful.cells != nil && !isComment:
		s.below++
	case cmp.Or(matches-s.matches, len(cells)-len(s.best)) > 0:
		s.best, s.matches, s.tabular = cells, matches, false
	case len(cells) == len(s.best):
		s.tabular = true
	}
}

func looksLikeComment(row []byte) bool {
	return slices.ContainsFunc([]string{"#", "//", "--", "%", "/*"}, func(mark string) bool { return bytes.HasPrefix(row, []byte(mark)) })
}

// hasEarlierTable reports whether the rows above the header are no titles, but data
// under an older header, from before a column was added or renamed.
func (s *headerSearch) hasEarlierTable() bool {
	keys := distinctKeys(headingKeys(s.best))
	filled, shared := len(keys), countIn(keys, headingKeys(s.header.cells))
	isRenamed := len(s.best) == len(s.header.cells) && 2*shared > filled
	return s.tabular && shared >= 2 && (shared == filled || isRenamed) && !looksLikeComment([]byte(s.best[0]))
}

// countIn returns how many of the keys are among the others.
func countIn(keys, others []string) (n int) {
	for _, key := range keys {
		if slices.Contains(others, key) {
			n++
		}
	}
	return n
}

// distinctKeys returns each key that is not empty, once.
func distinctKeys(keys []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(keys))), func(key string) bool { return key == "" })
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
		return r.begin(s.scanner.delimiter, s.best, false)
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
	keys := headingKeys(t.splitCells(bytes.TrimPrefix(record, byteOrderMark)))
	if slices.Equal(keys, t.keys) {
		return true, nil
	}
	own, wanted := distinctKeys(t.keys), distinctKeys(t.input.wanted)
	shared := countIn(own, keys)
	hasWanted := len(wanted) >= 2 && countIn(wanted, keys) == len(wanted)
	// A comment may list the columns. It heads no rows unless it is as wide as they are.
	isRemark := looksLikeComment(record) && len(keys) != t.width
	if shared < 2 || 2*shared <= len(own) && !hasWanted || isRemark {
		return false, nil
	}
	if len(keys) == t.width && !slices.ContainsFunc(t.columns, func(c int) bool { return c >= 0 && keys[c] != t.keys[c] }) {
		return true, nil
	}
	return false, fmt.Errorf("a second header, %s, has other columns than the first, %s; read the parts as separate files, "+
		"or if one of the two is a title or a comment, remove it or set `comment`",
		shorten(record), shorten([]byte(strings.Join(t.headings, string(t.delimiter)))))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

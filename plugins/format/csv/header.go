package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
)

const (
	mostTitleRows = 100
	// rowsBelowTitle is how far a better header is looked for below a doubtful one.
	rowsBelowTitle  = 5
	leastTitleBytes = 64 << 10 // searched for a header, however small max_record_bytes is
)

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

// findHeader sets the table if the unread text is enough to tell, and returns the size
// of what is no part of it.
func (r *stream) findHeader(unread plugins.Unread) (int, error) {
	data, ended := unread.Data, unread.Ended
	declared, size, known := sepLine(data, ended)
	if !known {
		return 0, nil
	}
	data, delimiter := data[size:], cmp.Or(r.options.delimiter, declared)
	if !r.options.hasHeader {
		return size, r.begin(cmp.Or(delimiter, r.options.usualDelimiter), nil, false)
	}
	if r.searches == nil {
		r.searches = r.options.newSearches(delimiter)
	}
	most := max(r.options.recordBytes, leastTitleBytes)
	var found *headerSearch
	for i, before := 0, most; i < len(r.searches); i++ {
		if s := &r.searches[i]; s.advance(data, before, most, r.options.wanted, ended) {
			found, before = s, s.at
		}
	}
	if found != nil {
		if found.hasEarlierTable() {
			return 0, fmt.Errorf("the file joins tables with different headers; read the parts as separate files. In the first, %w",
				r.begin(found.scanner.delimiter, found.best, false))
		}
		return size + found.header.end, r.begin(found.scanner.delimiter, found.header.cells, found.header.hasComments)
	}
	for i := range r.searches {
		if s := &r.searches[i]; s.doubtful.cells != nil && (found == nil || s.doubtful.end < found.doubtful.end) {
			found = s
		}
	}
	isLast := ended || len(data) > most
	switch {
	case found == nil:
		return r.withoutHeader(unread, len(data) > most)
	case isLast || !found.goesOn():
	case found.doubtful.isComment && found.below == 0, unread.MoreAtHand:
		return 0, nil // the rows below it are still to come
	}
	return size + found.doubtful.end, r.begin(found.scanner.delimiter, found.doubtful.cells, found.doubtful.hasComments)
}

func (o *options) newSearches(given byte) []headerSearch {
	usual := o.usualDelimiter
	searches := []headerSearch{{scanner: recordScanner{dialect: o.dialect(cmp.Or(given, usual))}}}
	for _, other := range []byte(",;\t|") {
		if given == 0 && other != usual && other != o.comment && other != o.escape {
			searches = append(searches, headerSearch{scanner: recordScanner{dialect: o.dialect(other)}})
		}
	}
	return searches
}

func (s *headerSearch) goesOn() bool { return s.rows <= mostTitleRows && s.below < rowsBelowTitle }

// advance reports whether a row that starts before the given place is the header.
func (s *headerSearch) advance(data []byte, before, most int, wanted []string, ended bool) bool {
	for s.at < before && s.goesOn() {
		end, next := s.scanner.find(data[s.at:], most, ended)
		if next == 0 {
			break
		}
		if row := data[s.at : s.at+end]; !s.scanner.isBlank(row) {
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
	if !s.tabular {
		return false
	}
	keys := distinctKeys(headingKeys(s.best))
	filled, shared := len(keys), countIn(keys, headingKeys(s.header.cells))
	isRenamed := len(s.best) == len(s.header.cells) && 2*shared > filled
	return shared >= 2 && (shared == filled || isRenamed) && !looksLikeComment([]byte(s.best[0]))
}

// withoutHeader returns an error unless the header may yet come.
func (r *stream) withoutHeader(unread plugins.Unread, tooFar bool) (int, error) {
	s := slices.MaxFunc(r.searches, func(a, b headerSearch) int {
		return cmp.Or(a.matches-b.matches, len(a.best)-len(b.best))
	})
	// A growing file is not waited for once it plainly holds a table of other columns.
	isOtherTable := unread.Drained && s.tabular && (s.matches > 0 || len(s.best) >= len(r.options.wanted))
	switch {
	case s.best == nil && tooFar:
		return 0, fmt.Errorf("the header is longer than max_record_bytes (%d)", r.options.recordBytes)
	case s.best == nil && unread.Ended:
		r.searches = nil
		return len(unread.Data), nil
	case unread.Ended || tooFar || isOtherTable || s.rows > mostTitleRows:
		return 0, r.begin(s.scanner.delimiter, s.best, false)
	}
	return 0, nil
}

// sepLine reads the first line by which a file tells a spreadsheet its delimiter.
func sepLine(data []byte, ended bool) (delimiter byte, size int, known bool) {
	const longest = len(`"sep=;"`)
	var scanner recordScanner
	end, next := scanner.find(data, longest+1, ended)
	if next == 0 {
		return 0, 0, ended || end > longest
	}
	line := bytes.Trim(data[:end], `"`)
	if len(line) == len("sep=;") && strings.EqualFold(string(line[:4]), "sep=") && isDelimiter(line[4]) {
		return line[4], next, true
	}
	return 0, 0, true
}

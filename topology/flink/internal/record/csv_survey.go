package record

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"tridentctl/plugins/format"
)

const (
	mostTitleLines = 100 // above one header, as on the local engine
	// mostLinesAbove bounds the different titles and headers of all files, each of which the script lists.
	mostLinesAbove = 1000
)

// survey reads CSV files to their ends, and returns the layout that they share.
func (in *Input) survey(files []File, kind string) (shared layout, err error) {
	first := ""
	for _, f := range files {
		file, l := f.Path, layout{}
		if err := f.readText(func(text *bufio.Reader) error {
			l, err = in.surveyFile(text, kind)
			return err
		}); err != nil {
			return shared, fmt.Errorf("%s: %w", file, err)
		}
		if l.spansLines != "" {
			l.spansLines = file
		}
		switch {
		case l.width == 0: // it is empty
		case first == "":
			first, shared = file, l
		case l.delimiter != shared.delimiter || l.width != shared.width || !maps.Equal(l.places, shared.places):
			return shared, fmt.Errorf("%s and %s have different columns", first, file)
		default:
			shared.above = slices.Compact(slices.Sorted(slices.Values(append(shared.above, l.above...))))
			shared.spansLines, shared.isPadded = cmp.Or(shared.spansLines, l.spansLines), shared.isPadded || l.isPadded
		}
		if len(shared.above) > mostLinesAbove {
			return shared, fmt.Errorf("the files have more than %d different titles and headers", mostLinesAbove)
		}
	}
	if first == "" {
		return in.plainLayout(kind), nil
	}
	return shared, nil
}

func (in *Input) surveyFile(text *bufio.Reader, kind string) (l layout, err error) {
	if l = in.plainLayout(kind); in.Def.Get("header").Bool() {
		if l, err = in.findHeader(text, kind); err != nil || l.width == 0 {
			return l, err
		}
	}
	if !in.hasQuotes() {
		return l, nil
	}
	scanner := &cellScanner{layout: &l, atStart: true, atLineStart: true}
	if comment := in.Def.Get("comment").Text(); len(comment) == 1 {
		scanner.comment = comment[0]
	}
	_, err = text.WriteTo(scanner)
	return l, err
}

// findHeader reads up to the first line that has each field's heading. It returns no layout for a file that is blank.
func (in *Input) findHeader(text *bufio.Reader, kind string) (layout, error) {
	delimiters := []string{DelimiterOf(in.Def, kind)}
	if !in.Def.Get("delimiter").IsSet() {
		delimiters = append(delimiters, ",", ";", "\t", "|")
	}
	var above []string
	for range mostTitleLines + 1 {
		read, err := text.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return layout{}, err
		}
		if line := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(string(read), "\ufeff"), "\n"), "\r"); strings.TrimSpace(line) != "" {
			above = append(above, line)
			if l, isHeader := in.asHeader(line, delimiters); isHeader {
				if l.above = above; l.width == 1 && len(above) > 1 {
					return l, fmt.Errorf("it is not certain that its header is %q", line)
				}
				return l, nil
			}
		}
		if err != nil && above == nil {
			return layout{}, nil
		}
	}
	return layout{}, errors.New("none of its first lines has each field's heading once")
}

func (in *Input) asHeader(line string, delimiters []string) (layout, bool) {
	for _, delimiter := range delimiters {
		l := layout{delimiter: delimiter, headings: strings.Split(line, delimiter), places: map[int]int{}}
		if in.hasQuotes() {
			reader := csv.NewReader(strings.NewReader(line))
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(delimiter[0]), true, delimiter != "\t" && delimiter != " "
			l.headings, _ = reader.Read() // a line that is no row has no headings
		}
		isHeader := true
		for i, heading := range in.InOrder {
			if place, err := format.FindHeading(l.headings, heading); err == nil {
				l.places[i] = place
			} else if in.Folders[i] == "" {
				isHeader = false
			}
		}
		if l.width = len(l.headings); isHeader && len(l.places) > 0 {
			return l, true
		}
	}
	return layout{}, false
}

// cellScanner follows CSV text, and notes on a layout what it finds.
type cellScanner struct {
	*layout
	comment byte // or 0

	inQuotes, inComment  bool
	atStart, atLineStart bool // of a cell, padding aside; of a line
	afterQuote           bool // which closed a cell, unless another follows
	afterPadding         bool
}

func (s *cellScanner) Write(text []byte) (int, error) {
	for _, c := range text {
		isEnd := c == '\n' || c == '\r'
		switch {
		case s.inComment, s.atLineStart && c == s.comment && c != 0:
			s.inComment = !isEnd
		case s.inQuotes:
			if s.inQuotes, s.afterQuote = c != '"', c == '"'; isEnd {
				s.spansLines = "a file"
			}
		case isEnd || c == s.delimiter[0]:
			s.isPadded = s.isPadded || s.afterPadding
			s.atStart, s.afterQuote, s.afterPadding = true, false, false
		case c == ' ' || c == '\t':
			s.isPadded = s.isPadded || s.atStart
			s.afterQuote, s.afterPadding = false, true
		default:
			s.inQuotes = c == '"' && (s.atStart || s.afterQuote)
			s.atStart, s.afterQuote, s.afterPadding = false, false, false
		}
		s.atLineStart = isEnd && !s.inQuotes
	}
	return len(text), nil
}

func (in *Input) readCSVFiles(kind string, files []File, unseen bool) error {
	l, err := in.survey(files, kind)
	if err != nil {
		return err
	}
	if unseen && in.hasQuotes() && in.needsLines(l) == "" {
		l.spansLines = "a file" // for all that is known
	}
	in.readCells(l)
	return nil
}

package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
)

// table is the shape of one CSV stream.
type table struct {
	dialect
	options     *options
	hasComments bool     // a line above the header starts with #
	headings    []string // nil if there is no header
	keys        []string // the headings as they are compared
	width       int
	columns     []int // for each field, or -1 if it has none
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

func (o *options) newTable(delimiter byte, headings []string) (*table, error) {
	t := &table{dialect: o.dialect(delimiter), options: o, headings: headings, keys: headingKeys(headings), width: len(headings)}
	for _, f := range o.fields {
		column := -1
		switch {
		case !f.InRecord():
		case o.hasHeader && f.HasFolder(o.fileName) && !slices.Contains(t.keys, headingKey(f.From)):
		case o.hasHeader:
			var err error
			if column, err = t.find(f.From); err != nil {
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

// FindHeading returns the column that a field's heading names.
func FindHeading(headings []string, heading string) (int, error) {
	return (&table{headings: headings, keys: headingKeys(headings)}).find(heading)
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
		return fmt.Errorf("no column has the heading %q: %w", heading, text.ErrNotUTF8)
	}
	quoted := make([]string, len(found))
	for i, cell := range found {
		quoted[i] = field.Excerpt([]byte(cell))
	}
	hint := config.Suggest(heading, found)
	if hint == "" {
		hint = "; name the column with `from`, or set `delimiter` or `header: false`"
	}
	return fmt.Errorf("no column has the heading %q; found %s%s", heading, config.Listing(quoted), hint)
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

// repeats reports whether a record is the header again, as where exports were
// joined. A header with its columns moved is an error: the rows below it would be misread.
func (t *table) repeats(record []byte) (bool, error) {
	if t.headings == nil {
		return false, nil
	}
	keys := headingKeys(t.splitCells(bytes.TrimPrefix(record, text.ByteOrderMark)))
	if slices.Equal(keys, t.keys) {
		return true, nil
	}
	own, wanted := distinctKeys(t.keys), distinctKeys(t.options.wanted)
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
		field.Excerpt(record), field.Excerpt([]byte(strings.Join(t.headings, string(t.delimiter)))))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Package infer works out a file spout's format and fields from a sample of its file.
// A column gets a type only if that keeps every value; in doubt it stays a string.
package infer

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"tridentctl/plugins/format/avro"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/parquet"
)

const maxFields = 4096 // as in a topology

// Layout is how a file is read.
type Layout struct {
	Options []Option // `format` and its options
	// NilValues are nil in every field.
	NilValues []string
	Fields    []Field
	// Notes tell of guesses, and of anything that will not be read.
	Notes []string

	misfits       int  // records in the sample that are bad, or short
	caseMatters   bool // in the names that fields are read from
	hasLoneQuotes bool
}

// Option is a key of the spout with its value, before any quoting.
type Option struct{ Key, Value string }

// Field is one entry of `fields`.
type Field struct {
	Name   string // an identifier
	Type   string
	From   string // the heading or path
	Format string
	Scale  int    // of a decimal
	Note   string // why the type is not the one that the values suggest

	NilValues []string
	IsMeta    bool // From names a fact about the record
	Renamed   bool // Name alone would not find From
	// Label is set for a string with few values, and Amount for a number worth adding up.
	Label, Amount bool
}

// File reads the start of a file, and returns its layout.
func File(path string) (*Layout, error) {
	raw, extension, err := readStart(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(raw, []byte(avro.Magic)) {
		return avroLayout(path, raw)
	}
	if bytes.HasPrefix(raw, []byte(parquet.Magic+"\x15")) { // and not a heading that starts so
		return parquetLayout(path)
	}
	s, err := newSample(path, raw, extension)
	if err != nil {
		return nil, err
	}
	l, err := s.layoutWithEscapesIfBetter(dialect{})
	if (err != nil || l.misfits > 0) && bytes.Contains(s.text, []byte(`"`)) {
		plain, plainErr := s.layoutWithEscapesIfBetter(dialect{plainQuotes: true})
		if plainErr == nil && plain.hasLoneQuotes && (err != nil || plain.misfits < l.misfits) {
			return plain, nil
		}
	}
	return l, err
}

func (s *sample) layoutWithEscapesIfBetter(d dialect) (*Layout, error) {
	l, err := s.checkedLayout(d)
	if !hasEscapes(s.text) {
		return l, err
	}
	d.escapes = true
	escaped, escapedErr := s.checkedLayout(d)
	if escapedErr == nil && (err != nil || escaped.misfits < l.misfits || escaped.misfits == l.misfits && escaped.isDatabaseExport(s.text)) {
		return escaped, nil
	}
	return l, err
}

func (s *sample) checkedLayout(d dialect) (*Layout, error) {
	l, err := s.layout(d)
	if err != nil {
		return nil, err
	}
	if err := l.checkFieldCount(); err != nil {
		return nil, err
	}
	if s.encoding != "" {
		l.set("encoding", s.encoding)
		l.notef("the file is not UTF-8; %s is a guess, so check an accented letter", s.encoding)
	}
	if s.hasStrayBytes {
		l.set("invalid_utf8", "replace")
		l.notef("a few bytes are not valid UTF-8, and are read as U+FFFD")
	}
	if s.partial {
		l.notef("the types fit the first %d MiB of the file; check them against the rest", sampleBytes>>20)
	}
	nameFields(l.Fields, l.caseMatters)
	return l, l.try(s)
}

// layout takes from d how a table would use quotes and escapes.
func (s *sample) layout(d dialect) (*Layout, error) {
	switch start := bytes.TrimSpace(s.text); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case mostFit(s.lead(), container.IsLine):
		return s.containerLayout()
	case isJSON(start), slices.Contains([]string{".json", ".jsonl", ".ndjson"}, s.extension), mostFit(s.lead(), isJSON):
		return s.jsonLayout()
	}
	if !s.isNamedTable() {
		if l := s.logLayout(); l != nil {
			return l, nil
		}
	}
	if t := findTable(s, d); t != nil {
		return t.layout(s.partial), nil
	}
	return s.linesLayout(), nil
}

func (l *Layout) set(key, value string) { l.Options = append(l.Options, Option{key, value}) }

func (l *Layout) notef(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// excerpt quotes a value for a note.
func excerpt(value string) string {
	if runes := []rune(value); len(runes) > 40 {
		value = string(runes[:40]) + "…"
	}
	return strconv.Quote(value)
}

// lazily compiles a pattern when it is first used, so that other commands start sooner.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

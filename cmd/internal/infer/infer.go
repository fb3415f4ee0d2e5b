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
)

const maxFields = 4096 // as in a topology

// Layout is how a file is read.
type Layout struct {
	Options []Option // `format` and its options
	Fields  []Field
	// Notes tell of guesses, and of anything that will not be read.
	Notes []string

	refused       int // bad records in the sample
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
	Note   string // why the type is not the one that the values suggest

	Renamed bool // Name alone would not find From
	// Label is set for a string with few values, and Amount for a number worth adding up.
	Label, Amount bool
}

// File reads the start of a file, and returns its layout.
func File(path string) (*Layout, error) {
	s, err := readSample(path)
	if err != nil {
		return nil, err
	}
	l, err := s.checkedLayout(path, false)
	if (err != nil || l.refused > 0) && bytes.Contains(s.text, []byte(`"`)) {
		plain, plainErr := s.checkedLayout(path, true)
		if plainErr == nil && plain.hasLoneQuotes && (err != nil || plain.refused < l.refused) {
			return plain, nil
		}
	}
	return l, err
}

func (s *sample) checkedLayout(path string, plainQuotes bool) (*Layout, error) {
	l, err := s.layout(plainQuotes)
	if err != nil {
		return nil, err
	}
	switch {
	case len(l.Fields) == 0:
		return nil, errors.New("it has no column or member that can be read")
	case len(l.Fields) > maxFields:
		return nil, fmt.Errorf("it has more fields than the limit of %d", maxFields)
	}
	if s.encoding != "" {
		l.set("encoding", s.encoding)
		l.notef("the file is not UTF-8; %s is a guess, so check an accented letter", s.encoding)
	}
	if s.partial {
		l.notef("the types fit the first %d MiB of the file; check them against the rest", sampleBytes>>20)
	}
	nameFields(l.Fields, slices.Contains(l.Options, Option{"format", "jsonl"}))
	return l, l.try(path, s)
}

func (s *sample) layout(plainQuotes bool) (*Layout, error) {
	switch start := bytes.TrimSpace(s.text); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case isJSON(start), slices.Contains([]string{".json", ".jsonl", ".ndjson"}, s.extension):
		return s.jsonLayout()
	}
	if t := findTable(s, plainQuotes); t != nil {
		return t.layout(s.partial), nil
	}
	return &Layout{
		Options: []Option{{"format", "lines"}},
		Fields:  []Field{{From: "line", Type: "string", Label: true}},
		Notes:   []string{"found no columns, so each line is one field; format: regex can take lines apart"},
	}, nil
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

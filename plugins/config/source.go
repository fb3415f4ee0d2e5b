package config

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// place is where a node starts.
type place struct{ line, column int }

func placeOf(n *yaml.Node) place { return place{n.Line, n.Column} }

// source is a file's text, addressed as the YAML parser addresses it.
type source struct {
	text   []rune
	starts []int // of each line
}

func newSource(text string) *source {
	s := &source{text: []rune(text), starts: []int{0}}
	for i, r := range s.text {
		if isBreak(r) {
			s.starts = append(s.starts, i+1)
		}
	}
	return s
}

func isBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }

// line returns a line without its break.
func (s *source) line(number int) []rune {
	switch {
	case number < 1 || number > len(s.starts):
		return nil
	case number == len(s.starts):
		return s.text[s.starts[number-1]:]
	}
	return s.text[s.starts[number-1] : s.starts[number]-1]
}

// index returns the offset in text of a place.
func (s *source) index(p place) int {
	if p.line < 1 || p.line > len(s.starts) {
		return len(s.text)
	}
	return min(s.starts[p.line-1]+max(p.column, 1)-1, len(s.text))
}

// at returns the character at an offset, or 0 outside the text.
func (s *source) at(i int) rune {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

var lineEnds = regexp.MustCompile(`\r+\n|\r`)

// decode sets the document's source, unless the bytes are too many or not text.
func (d *Document) decode(raw []byte) bool {
	start := Position{Line: 1, Column: 1}
	if len(raw) > MaxFileBytes {
		d.fail(start, "limit", "the file is larger than the limit of 4 MiB", "keep data in files of its own, and read them with a file spout or a table")
		return false
	}
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		d.fail(start, "encoding", "the file is not text: "+err.Error(), "save it as UTF-8")
		return false
	}
	text := lineEnds.ReplaceAllLiteralString(string(decoded), "\n")
	d.source = newSource(text)
	i := 0
	for offset, r := range text {
		invalid := r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError))
		if invalid || r == 0 {
			d.fail(d.source.span(i, i+1), "encoding", "the file is not UTF-8 text", "save it as UTF-8")
			return false
		}
		if unicode.IsControl(r) && r != '\t' && !isBreak(r) {
			d.fail(d.source.span(i, i+1), "encoding", "YAML does not allow this control character", `remove it, or write it as an escape such as "\x1f"`)
			return false
		}
		i++
	}
	return true
}

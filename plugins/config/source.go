package config

import (
	"regexp"
	"sort"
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
	// effort is how much further guesses at what was meant may read. They look ahead
	// and come back, which a hostile file could otherwise make quadratic.
	effort int
}

func newSource(text string) *source {
	s := &source{text: []rune(text), starts: []int{0}, effort: 1<<16 + 8*len(text)}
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

func (s *source) placeAt(i int) place {
	line := sort.SearchInts(s.starts, i+1)
	return place{line, i - s.starts[line-1] + 1}
}

func (s *source) slice(start, end int) string {
	end = min(end, len(s.text))
	return string(s.text[min(start, end):end])
}

func (s *source) spend() bool {
	s.effort--
	return s.effort >= 0
}

// lineEnd returns the offset of the break that ends the line of offset i.
func (s *source) lineEnd(i int) int {
	if line := sort.SearchInts(s.starts, i+1); line < len(s.starts) {
		return s.starts[line] - 1
	}
	return len(s.text)
}

func (s *source) indentation(line int) int {
	start := s.index(place{line, 1})
	return s.skipBlanks(start) - start
}

func (s *source) skipBlanks(i int) int {
	for s.at(i) == ' ' || s.at(i) == '\t' {
		i++
	}
	return i
}

// trim returns end, moved back over white space.
func (s *source) trim(start, end int) int {
	for end = min(end, len(s.text)); end > start && s.isGap(end-1); {
		end--
	}
	return end
}

// nameEnd steps over the characters that an anchor's name may have.
func (s *source) nameEnd(i int) int {
	for r := s.at(i); r == '_' || r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)); r = s.at(i) {
		i++
	}
	return i
}

// isGap reports whether offset i is white space, or outside the text.
func (s *source) isGap(i int) bool {
	r := s.at(i)
	return r == 0 || r == ' ' || r == '\t' || isBreak(r)
}

func (s *source) isComment(i int) bool { return s.at(i) == '#' && s.isGap(i-1) }

// endsLine reports whether at most a comment is left of the line at offset i.
func (s *source) endsLine(i int) bool { return s.at(i) == 0 || s.at(i) == '#' || isBreak(s.at(i)) }

var (
	lineEnds = regexp.MustCompile(`\r+\n|\r`)
	// layout is where a no-break space, pasted from a web page, can only stand for a space.
	layout = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\pL\d_-]+:[ \x{a0}]+)?|[ \x{a0}]+$`)
)

// decode sets the document's source, unless the bytes are too many or not text.
func (d *Document) decode(raw []byte) bool {
	start := Position{Line: 1, Column: 1}
	if len(raw) > MaxFileBytes {
		d.fail(start, "limit", "the file is larger than the limit of 4 MiB", elsewhere)
		return false
	}
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		d.fail(start, "encoding", "the file is not text: "+err.Error(), "save it as UTF-8")
		return false
	}
	text := lineEnds.ReplaceAllLiteralString(string(decoded), "\n")
	if strings.Contains(text, "\u00a0") {
		text = layout.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
	}
	d.source = newSource(text)
	i := 0
	for offset, r := range text {
		invalid := r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError))
		if invalid || r == 0 {
			d.fail(d.source.span(i, i+1), "encoding", "the file is not UTF-8 text", "save it as UTF-8")
			return false
		}
		if unicode.IsControl(r) && r != '\t' && !isBreak(r) || r == 0xfffe || r == 0xffff {
			d.fail(d.source.span(i, i+1), "encoding", "YAML does not allow this control character", `remove it, or write it as an escape such as "\x1f"`)
			return false
		}
		i++
	}
	return true
}

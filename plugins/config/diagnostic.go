package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Severity says whether a diagnostic stops a topology from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	// Note is a remark that does not fail `validate --strict`.
	Note Severity = "note"
)

// Position is a stretch of one line. Lines and columns count from 1, and columns
// and lengths are in characters.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Length int    `json:"length"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Diagnostic is one mistake, or one likely mistake, in a file.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Position
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Rule    string `json:"rule"` // a stable name for this kind of mistake, such as "unknown-key"

	// Excerpt is the source line with secrets hidden, cut short if it is long.
	// The position starts after ExcerptOffset of its characters.
	Excerpt       string `json:"source,omitempty"`
	ExcerptOffset int    `json:"-"`

	// quote is source that the hint starts by showing in quotes, once it is known
	// which parts of it are secret.
	quote stretch
}

// String renders the diagnostic with its source line underlined, in several lines
// of which the last has no line break.
func (d Diagnostic) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s: %s", d.Position, d.Severity, printable(d.Message))
	number := fmt.Sprintf("%5d", d.Line)
	margin := strings.Repeat(" ", len(number))
	if d.Excerpt != "" {
		line := []rune(printable(d.Excerpt))
		start := min(d.ExcerptOffset, len(line))
		end := min(start+d.Length, len(line))
		fmt.Fprintf(&b, "\n%s | %s", number, string(line))
		fmt.Fprintf(&b, "\n%s | %s%s", margin, strings.Repeat(" ", cells(line[:start])),
			strings.Repeat("^", max(1, cells(line[start:end]))))
	}
	if d.Hint != "" {
		fmt.Fprintf(&b, "\n%s = %s", margin, printable(d.Hint))
	}
	return b.String()
}

// HasErrors reports whether any of the diagnostics is an error.
func HasErrors(diagnostics []Diagnostic) bool {
	return slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.Severity == Error })
}

func byPosition(a, b Diagnostic) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// printable keeps a file's control characters from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// cells returns how many terminal columns the text takes.
func cells(text []rune) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

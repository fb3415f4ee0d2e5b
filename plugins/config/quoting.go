package config

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// stretch is the characters of a source from start up to end.
type stretch struct{ start, end int }

// trap is a value that YAML would not read as its author meant it.
type trap struct {
	stretch
	node    int // where the parser starts the value, which is at its anchor if it has one
	message string
	advice  string // follows the quoted form
	bare    bool   // quotes are not the cure, so advice is the whole hint
	silent  bool   // YAML may accept it, and read something else
	splits  bool   // what it reads is several values
}

func startsWith(r rune) string {
	if r == '"' || r == '\'' {
		return "this value needs quotes round all of it, because it starts with a quote"
	}
	return fmt.Sprintf("this value needs quotes, because it starts with %c", r)
}

func holds(text string, inFlow bool) string {
	if inFlow {
		return fmt.Sprintf("this value needs quotes, because it holds %q inside {…} or […]", text)
	}
	return fmt.Sprintf("this value needs quotes, because it holds %q", text)
}

func (t trap) diagnostic(s *source) Diagnostic {
	d := Diagnostic{Severity: Error, Position: s.span(t.start, t.end), Rule: "quotes", Message: t.message, Hint: t.advice}
	if !t.bare {
		d.quote = t.stretch
	}
	return d
}

var lineBreaks = regexp.MustCompile(`\s*\n\s*`)

// quoted writes text as a YAML scalar, in whichever quotes leave it unchanged.
func quoted(text string) string {
	text = lineBreaks.ReplaceAllString(text, " ")
	if strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func (n *node) rejectTrap(t trap) {
	Value{n}.Report(t.diagnostic(n.doc.source))
	n.broken = true
}

// rejectCollection reports a list or a map that stands where text must, if it is
// written so that quotes would make it text.
func (n *node) rejectCollection(shape Shape) bool {
	s := n.doc.source
	start := s.skipProperties(s.index(placeOf(n.yaml)))
	end, _ := s.meant(start, false)
	t := trap{stretch: stretch{start, end}}
	switch {
	case shape.Kind != ExpressionKind && shape.Kind != StringKind && shape.Kind != PathKind:
		return false
	case n.yaml.Style&yaml.FlowStyle != 0 && strings.ContainsRune("[{", s.at(start)):
		t.end, _ = s.meant(start, true)
		t.message = startsWith(s.at(start))
		if shape.Kind != ExpressionKind {
			t.message = n.mismatchMessage(shape.describe())
			t.advice = ", with the quotes, if that is the text; otherwise give one value"
		}
	case n.kind == yaml.MappingNode && len(n.yaml.Content) == 2 && n.yaml.Content[1].Line == n.yaml.Line:
		t.end, _ = s.meant(start, n.yaml.Style&yaml.FlowStyle != 0)
		t.message = holds(": ", false)
	default:
		return false
	}
	n.rejectTrap(t)
	return true
}

// swallowed returns a plain scalar together with the comment that follows it on its line.
func (n *node) swallowed() (whole stretch, hash int, found bool) {
	if n.yaml == nil || !isPlain(n.yaml) {
		return whole, 0, false
	}
	s := n.doc.source
	start, end := s.extent(n.yaml)
	hash = s.skipBlanks(end)
	if s.at(hash) != '#' {
		return whole, 0, false
	}
	if start == end {
		start = hash
	}
	return stretch{start, s.trim(start, s.lineEnd(hash))}, hash, true
}

// rejectCutExpression reports an expression whose brackets or string close only
// after a " #", which YAML took for the start of a comment.
func (n *node) rejectCutExpression() {
	whole, hash, found := n.swallowed()
	if !found {
		return
	}
	if end, balanced := n.doc.source.meant(whole.start, false); balanced && end > hash {
		n.rejectTrap(trap{stretch: stretch{whole.start, end}, message: holds(" #", false)})
	}
}

// warnOfCutText reports text that runs straight into what does not look like a comment, as in "part #1.csv".
func (n *node) warnOfCutText() {
	s := n.doc.source
	whole, hash, found := n.swallowed()
	if next := s.at(hash + 1); found && !s.isGap(hash-2) && !s.isGap(hash+1) && next != '#' && !unicode.IsLetter(next) {
		Value{n}.Report(Diagnostic{
			Severity: Warning, Rule: "quotes", Position: s.span(hash, whole.end), Message: "YAML takes this for a comment; a value that holds \" #\" needs quotes",
			quote: whole, Hint: ", or put a space after the #",
		})
	}
}

// explainCut adds to an error in a value that a comment with no space after its # cuts short.
func (n *node) explainCut(d *Diagnostic) {
	whole, hash, found := n.swallowed()
	if next := n.doc.source.at(hash + 1); found && (next != 0 && !unicode.IsSpace(next) || whole.end == whole.start+1) {
		d.quote, d.Hint = whole, " if the # belongs to the value, which then needs quotes"
	}
}

var closers = map[rune]rune{'(': ')', '[': ']', '{': '}'}

// meant returns where a person would say that an unquoted value ends: brackets and
// strings inside it hold together. It is not balanced if one of them never closes.
func (s *source) meant(start int, inFlow bool) (end int, balanced bool) {
	var open []rune
	i := start
	for ; i < len(s.text) && s.spend(); i++ {
		r := s.text[i]
		switch {
		case isBreak(r) && (len(open) == 0 || !inFlow):
			return s.trim(start, i), len(open) == 0
		case len(open) == 0 && (s.isComment(i) || inFlow && i > start && strings.ContainsRune(",]}", r)):
			return s.trim(start, i), true
		case strings.ContainsRune("\"'`", r) && !isWordly(s.at(i-1)):
			i = s.stringEnd(i)
		case closers[r] != 0:
			open = append(open, closers[r])
		case len(open) > 0 && r == open[len(open)-1]:
			open = open[:len(open)-1]
		case len(open) > 0 && inFlow && strings.ContainsRune("]}", r):
			return s.trim(start, i), false
		}
	}
	return s.trim(start, i), len(open) == 0 && i >= len(s.text)
}

func isWordly(r rune) bool { return r == '\\' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// stringEnd returns the quote that closes the one at start on its line, or else start.
func (s *source) stringEnd(start int) int {
	for i := start + 1; i < len(s.text) && !isBreak(s.text[i]) && s.spend(); i++ {
		if s.text[i] == s.text[start] {
			return i
		}
		if s.text[i] == '\\' && s.text[start] != '`' {
			i++
		}
	}
	return start
}

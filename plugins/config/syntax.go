package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// parse returns the file's tree, or nil. A value that lacks its quotes is replaced by
// a stand-in of the same size, so that the rest of the file can still be checked.
func (d *Document) parse() *yaml.Node {
	if at, crowded := d.source.crowdedAt(); crowded {
		d.fail(d.source.span(at, at+1), "limit", tooMany, elsewhere)
		return nil
	}
	if first := d.source.skipBlanks(0); d.source.slice(first, first+3) == "```" {
		d.fail(d.source.span(first, first+3), "syntax", "this is a Markdown code fence, not YAML", "remove this line, and the ``` at the end")
		return nil
	}
	traps := findTraps(d.source)
	if len(traps) > maxTraps {
		for _, t := range traps {
			d.report(t.diagnostic(d.source))
		}
		return nil
	}
	text := d.source.forParser()
	root, failure := parseYAML(text)
	if failure == nil {
		traps = slices.DeleteFunc(traps, func(t trap) bool { return !t.silent })
	}
	if len(traps) > 0 && failure != nil || slices.ContainsFunc(traps, func(t trap) bool { return t.splits }) {
		root, failure = parseYAML(withStandIns(text, traps))
	}
	for _, t := range traps {
		d.traps[d.source.placeAt(t.node)] = t
		// A silent one waits until it is read, since it may be under a key that is ignored.
		if !t.silent || failure != nil {
			d.report(t.diagnostic(d.source))
		}
	}
	if failure != nil {
		d.report(d.source.explain(failure))
		return nil
	}
	return root
}

// crowdedAt counts the punctuation that can start a value, since the parser would
// take 160 bytes for each before they could be counted exactly.
func (s *source) crowdedAt() (int, bool) {
	count := 0
	for i, r := range s.text {
		switch {
		case r == '?':
			count += 2
		case r == ',' || r == '[' || r == '{' || r == ':' || r == '-' && s.isGap(i+1):
			count++
		}
		if count > maxValues {
			return i, true
		}
	}
	return 0, false
}

func withStandIns(text []rune, traps []trap) []rune {
	text = slices.Clone(text)
	for _, t := range traps {
		indentation := false
		for i := t.start; i < t.end; i++ {
			if indentation = isBreak(text[i]) || indentation && text[i] == ' '; !indentation {
				text[i] = 'x'
			}
		}
	}
	return text
}

var versionDirective = regexp.MustCompile(`^%YAML[ \t]+1\.2\b`)

// forParser rewrites, character for character, what YAML 1.2 allows and the parser
// does not: the version itself, and tabs on a line that holds no value.
func (s *source) forParser() []rune {
	text := slices.Clone(s.text)
	for _, start := range s.starts {
		if first := s.skipBlanks(start); s.endsLine(first) {
			for i := start; i < first; i++ {
				text[i] = ' '
			}
		} else if s.at(start) == '%' && versionDirective.MatchString(s.slice(start, s.lineEnd(start))) {
			text[start] = '#'
		}
	}
	return text
}

// syntaxError is the parser's complaint, made at one place while it was reading
// something that began at another.
type syntaxError struct {
	problem   string
	at, began place
}

const (
	secondDocument = "second document"
	noKey          = "expected key: value on this line"
	noKeyHint      = "put a colon and a space after the key, or a dash and a space before an item of a list"
)

func parseYAML(text []rune) (*yaml.Node, *syntaxError) {
	decoder := yaml.NewDecoder(strings.NewReader(string(text)))
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}
	for found := false; ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			problem := errorPrefix.ReplaceAllString(err.Error(), "")
			return nil, &syntaxError{problem, parserMark(decoder, "problem_mark"), parserMark(decoder, "context_mark")}
		case isPlain(doc.Content[0]) && doc.Content[0].Value == "":
		case found:
			return nil, &syntaxError{problem: secondDocument, at: placeOf(&doc)}
		default:
			root, found = doc.Content[0], true
		}
	}
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// parserMark reads a position that yaml.v3 keeps to itself. Its error has no column,
// and often gives the line where the enclosing map began.
func parserMark(decoder *yaml.Decoder, name string) place {
	mark := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem().FieldByName("parser").FieldByName(name)
	return place{int(mark.FieldByName("line").Int()) + 1, int(mark.FieldByName("column").Int()) + 1}
}

// explain puts the parser's complaint in the words of someone who writes YAML.
func (s *source) explain(e *syntaxError) Diagnostic {
	at, began := s.index(e.at), s.index(e.began)
	lineStart := s.index(place{e.at.line, 1})
	first := s.skipBlanks(lineStart)
	say := func(i int, message, hint string) Diagnostic {
		return Diagnostic{Severity: Error, Position: s.span(i, max(i+1, s.nameEnd(i))), Rule: "syntax", Message: message, Hint: hint}
	}
	has := func(part string) bool { return strings.Contains(e.problem, part) }
	switch {
	case e.problem == secondDocument:
		return say(at, "a second document starts here", "a file holds one; remove the ---, or move what follows to a file of its own")
	case has("exceeded max depth"):
		d := say(at, tooDeep, "")
		d.Rule = "limit"
		return d
	case s.at(at) == '\t' || has("tab character"):
		return say(at, "YAML does not allow a tab here", "indent with spaces")
	case has("unknown escape"), has("hexdecimal"), has("Unicode character escape"):
		return say(at, "a backslash in double quotes starts an escape, and this is not one", "use single quotes, which keep backslashes")
	case has("expected ',' or"):
		closer := closers[s.at(began)]
		if e.at.line > e.began.line && (at >= len(s.text) || first-lineStart <= s.indentation(e.began.line) || s.at(at) == ':') {
			return say(began, fmt.Sprintf("this %c is never closed", s.at(began)), fmt.Sprintf("add the %c, or a comma that is missing before line %d", closer, e.at.line))
		}
		return say(at, fmt.Sprintf("expected a comma or %c here", closer),
			fmt.Sprintf("the %c at %d:%d is still open; inside it, a value that holds any of , ? [ ] { } needs quotes", s.at(began), e.began.line, e.began.column))
	case has("could not find expected ':'"):
		return say(began, noKey, noKeyHint)
	case has("mapping values are not allowed"):
		above := s.placeAt(s.trim(0, lineStart)).line
		if !strings.Contains(string(s.line(above)), ": ") {
			return say(s.skipBlanks(s.index(place{above, 1})), noKey, noKeyHint)
		}
		return say(first, "this key is indented further than the one above it, which already has a value", "line it up with the other keys of its map")
	case has("sequence entries are not allowed"):
		return say(at, "a list cannot start on the line of its key", "start a new line for each dash, or write [a, b]")
	case at == first && has("expected '-'") && e.at.column == e.began.column:
		return say(at, "this line is in a list, but has no dash", `start it with "- "`)
	case at == first && has("expected key") && e.at.column == e.began.column:
		return say(at, noKey, "a map and a list cannot share one level; indent the list under a key")
	case at == first && (has("expected key") || has("expected '-'")):
		return say(at, "this line does not line up with any above it", "indent it exactly like the other keys of its map, or the other dashes of its list")
	case has("expected key"), has("expected '-'"), has("expected node content"), has("cannot start any token"):
		if at >= len(s.text) {
			return say(s.trim(0, at), "the file ends in the middle of a value", "close each { and [")
		}
		return say(at, fmt.Sprintf("unexpected %q", string(s.at(at))), "remove it, or put quotes round the whole value")
	}
	return say(at, "this is not YAML: "+e.problem, "")
}

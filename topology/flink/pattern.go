package flink

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// javaPattern rewrites a sound RE2 pattern for Java, where the same text may mean
// something else: `$`, `.`, `\s`, `[[:alpha:]]` and `(?i)` all do. Groups keep their numbers.
func javaPattern(pattern string) string {
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	var out strings.Builder
	writePattern(&out, parsed)
	return out.String()
}

const (
	wordBoundary   = `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))` // Java's \b is not only for ASCII
	noWordBoundary = `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`
)

var simplePatterns = map[syntax.Op]string{
	syntax.OpNoMatch: `(?!)`, syntax.OpEmptyMatch: `(?:)`, syntax.OpAnyCharNotNL: `[^\n]`, syntax.OpAnyChar: `(?s:.)`,
	syntax.OpBeginLine: `(?<![^\n])`, syntax.OpEndLine: `(?![^\n])`, syntax.OpBeginText: `^`, syntax.OpEndText: `\z`,
	syntax.OpWordBoundary: wordBoundary, syntax.OpNoWordBoundary: noWordBoundary,
}

func writePattern(out *strings.Builder, re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if re.Flags&syntax.FoldCase == 0 || unicode.SimpleFold(r) == r {
				out.WriteString(patternRune(r))
				continue
			}
			out.WriteString("[" + patternRune(r))
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				out.WriteString(patternRune(other))
			}
			out.WriteString("]")
		}
	case syntax.OpCharClass:
		writeClass(out, re.Rune)
	case syntax.OpCapture:
		writeGroup(out, "(", re.Sub)
	case syntax.OpAlternate:
		writeGroup(out, "(?:", re.Sub)
	case syntax.OpConcat:
		for _, part := range re.Sub {
			writePattern(out, part)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		writeRepeat(out, re)
	default:
		out.WriteString(simplePatterns[re.Op])
	}
}

func writeGroup(out *strings.Builder, opening string, choices []*syntax.Regexp) {
	for _, choice := range choices {
		out.WriteString(opening)
		writePattern(out, choice)
		opening = "|"
	}
	out.WriteString(")")
}

func writeRepeat(out *strings.Builder, re *syntax.Regexp) {
	switch part := re.Sub[0]; {
	case part.Op == syntax.OpCharClass, part.Op == syntax.OpAnyCharNotNL, part.Op == syntax.OpCapture, part.Op == syntax.OpLiteral && len(part.Rune) == 1:
		writePattern(out, part)
	default:
		writeGroup(out, "(?:", re.Sub)
	}
	switch {
	case re.Op != syntax.OpRepeat:
		out.WriteString(map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[re.Op])
	case re.Max < 0:
		fmt.Fprintf(out, "{%d,}", re.Min)
	default:
		fmt.Fprintf(out, "{%d,%d}", re.Min, re.Max)
	}
	if re.Flags&syntax.NonGreedy != 0 {
		out.WriteString("?")
	}
}

func writeClass(out *strings.Builder, bounds []rune) {
	if len(bounds) == 0 {
		out.WriteString(simplePatterns[syntax.OpNoMatch])
		return
	}
	out.WriteString("[")
	for i := 0; i < len(bounds); i += 2 {
		if out.WriteString(patternRune(bounds[i])); bounds[i+1] != bounds[i] {
			out.WriteString("-" + patternRune(bounds[i+1]))
		}
	}
	out.WriteString("]")
}

// patternRune spells a character so that it is itself, inside a class or out.
func patternRune(r rune) string {
	switch {
	case r < ' ' || r > '~':
		return fmt.Sprintf(`\x{%X}`, r)
	case strings.ContainsRune(`\.+*?()|[]{}^$&-`, r):
		return `\` + string(r)
	}
	return string(r)
}

// Package regex rewrites RE2 patterns, globs and plain texts as Java's regular expressions.
package regex

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// Java rewrites a sound RE2 pattern for Java, where the same text may mean
// something else: `$`, `.`, `\s`, `[[:alpha:]]` and `(?i)` all do. Groups keep their numbers.
func Java(pattern string) string { return JavaWithin(pattern, "") }

// JavaWithin takes each of some characters for an end of the text.
func JavaWithin(pattern, ends string) string {
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	out := &patternWriter{ends: ends}
	out.write(parsed)
	return out.String()
}

type patternWriter struct {
	strings.Builder
	ends string
}

// NoneOf is the class of all other characters.
func NoneOf(characters string) string {
	class := "[^"
	for _, r := range characters {
		class += Rune(r)
	}
	return class + "]"
}

const (
	wordBoundary   = `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))` // Java's \b is not only for ASCII
	noWordBoundary = `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`
)

func (out *patternWriter) simple(op syntax.Op) string {
	inLine := NoneOf("\n" + out.ends)
	patterns := map[syntax.Op]string{
		syntax.OpNoMatch: `(?!)`, syntax.OpEmptyMatch: `(?:)`, syntax.OpAnyCharNotNL: inLine, syntax.OpAnyChar: `(?s:.)`,
		syntax.OpBeginLine: "(?<!" + inLine + ")", syntax.OpEndLine: "(?!" + inLine + ")", syntax.OpBeginText: `^`, syntax.OpEndText: `\z`,
		syntax.OpWordBoundary: wordBoundary, syntax.OpNoWordBoundary: noWordBoundary,
	}
	if inText := NoneOf(out.ends); out.ends != "" {
		patterns[syntax.OpAnyChar], patterns[syntax.OpBeginText], patterns[syntax.OpEndText] = inText, "(?<!"+inText+")", "(?!"+inText+")"
	}
	return patterns[op]
}

func (out *patternWriter) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if strings.ContainsRune(out.ends, r) {
				out.WriteString(out.simple(syntax.OpNoMatch))
				continue
			}
			if re.Flags&syntax.FoldCase == 0 || unicode.SimpleFold(r) == r {
				out.WriteString(Rune(r))
				continue
			}
			out.WriteString("[" + Rune(r))
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				out.WriteString(Rune(other))
			}
			out.WriteString("]")
		}
	case syntax.OpCharClass:
		out.writeClass(re.Rune)
	case syntax.OpCapture:
		out.writeGroup("(", re.Sub)
	case syntax.OpAlternate:
		out.writeGroup("(?:", re.Sub)
	case syntax.OpConcat:
		for _, part := range re.Sub {
			out.write(part)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		out.writeRepeat(re)
	default:
		out.WriteString(out.simple(re.Op))
	}
}

func (out *patternWriter) writeGroup(opening string, choices []*syntax.Regexp) {
	for _, choice := range choices {
		out.WriteString(opening)
		out.write(choice)
		opening = "|"
	}
	out.WriteString(")")
}

func (out *patternWriter) writeRepeat(re *syntax.Regexp) {
	switch part := re.Sub[0]; {
	case part.Op == syntax.OpCharClass, part.Op == syntax.OpAnyCharNotNL, part.Op == syntax.OpCapture, part.Op == syntax.OpLiteral && len(part.Rune) == 1:
		out.write(part)
	default:
		out.writeGroup("(?:", re.Sub)
	}
	switch {
	case re.Op != syntax.OpRepeat:
		out.WriteString(map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[re.Op])
	case re.Max < 0:
		fmt.Fprintf(&out.Builder, "{%d,}", re.Min)
	default:
		fmt.Fprintf(&out.Builder, "{%d,%d}", re.Min, re.Max)
	}
	if re.Flags&syntax.NonGreedy != 0 {
		out.WriteString("?")
	}
}

func (out *patternWriter) writeClass(bounds []rune) {
	if len(bounds) == 0 {
		out.WriteString(out.simple(syntax.OpNoMatch))
		return
	}
	out.WriteString("[")
	for i := 0; i < len(bounds); i += 2 {
		if out.WriteString(Rune(bounds[i])); bounds[i+1] != bounds[i] {
			out.WriteString("-" + Rune(bounds[i+1]))
		}
	}
	if out.ends != "" {
		out.WriteString("&&" + NoneOf(out.ends))
	}
	out.WriteString("]")
}

// Rune spells a character so that it is itself, inside a class or out.
func Rune(r rune) string {
	switch {
	case r < ' ' || r > '~':
		return fmt.Sprintf(`\x{%X}`, r)
	case strings.ContainsRune(`\.+*?()|[]{}^$&-`, r):
		return `\` + string(r)
	}
	return string(r)
}

// Literal is the pattern that matches a text as it is.
func Literal(s string) string {
	var pattern strings.Builder
	for _, r := range s {
		pattern.WriteString(Rune(r))
	}
	return pattern.String()
}

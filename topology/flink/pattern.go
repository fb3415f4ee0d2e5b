package flink

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// javaPattern rewrites a sound RE2 pattern for Java, where the same text may mean
// something else: `$`, `.`, `\s`, `[[:alpha:]]` and `(?i)` all do. Groups keep their numbers.
func javaPattern(pattern string) string { return javaPatternWithin(pattern, "") }

// javaPatternWithin takes each of some characters for an end of the text.
func javaPatternWithin(pattern, ends string) string {
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	out := &patternWriter{ends: ends}
	out.write(parsed)
	return out.String()
}

type patternWriter struct {
	strings.Builder
	ends string
}

// noneOf is the class of all other characters.
func noneOf(characters string) string {
	class := "[^"
	for _, r := range characters {
		class += patternRune(r)
	}
	return class + "]"
}

const (
	wordBoundary   = `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))` // Java's \b is not only for ASCII
	noWordBoundary = `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`
)

func (out *patternWriter) simple(op syntax.Op) string {
	inLine := noneOf("\n" + out.ends)
	patterns := map[syntax.Op]string{
		syntax.OpNoMatch: `(?!)`, syntax.OpEmptyMatch: `(?:)`, syntax.OpAnyCharNotNL: inLine, syntax.OpAnyChar: `(?s:.)`,
		syntax.OpBeginLine: "(?<!" + inLine + ")", syntax.OpEndLine: "(?!" + inLine + ")", syntax.OpBeginText: `^`, syntax.OpEndText: `\z`,
		syntax.OpWordBoundary: wordBoundary, syntax.OpNoWordBoundary: noWordBoundary,
	}
	if inText := noneOf(out.ends); out.ends != "" {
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
		if out.WriteString(patternRune(bounds[i])); bounds[i+1] != bounds[i] {
			out.WriteString("-" + patternRune(bounds[i+1]))
		}
	}
	if out.ends != "" {
		out.WriteString("&&" + noneOf(out.ends))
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

package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// trapFinder reads just enough YAML to find each value that lacks its quotes. The
// parser stops at the first of them, cannot say where it began, and accepts some.
type trapFinder struct {
	*source
	i       int
	indent  int // of the key or dash that the next value belongs to
	anchors map[string]bool
	traps   []trap
}

const maxTraps = 10_000

func findTraps(s *source) []trap {
	f := &trapFinder{source: s, indent: -1, anchors: map[string]bool{}}
	for f.i < len(f.text) && len(f.traps) <= maxTraps {
		f.blockLine()
		f.i = f.lineEnd(f.i) + 1
	}
	return f.traps
}

// giveUp leaves the rest of the file to the parser.
func (f *trapFinder) giveUp() { f.i = len(f.text) }

func (f *trapFinder) blockLine() {
	lineStart := f.i
	if f.at(f.i) == '%' {
		return
	}
	if marker := f.slice(f.i, f.i+3); (marker == "---" || marker == "...") && f.isGap(f.i+3) {
		f.i, f.indent = f.i+3, -1
	}
	for f.i = f.skipBlanks(f.i); strings.ContainsRune("-?:", f.at(f.i)) && f.isGap(f.i+1); f.i = f.skipBlanks(f.i + 1) {
		f.indent = f.i - lineStart
	}
	node := f.i
	f.skipProperties()
	if colon := f.keyEnd(f.i, false); colon >= 0 {
		f.indent, f.i = node-lineStart, f.skipBlanks(colon+1)
		node = f.i
		f.skipProperties()
	}
	if !f.endsLine(f.i) {
		f.blockValue(node)
	}
}

var standardTags = strings.Fields("!!str !!int !!float !!bool !!null !!timestamp !!map !!seq !!merge")

// skipProperties steps over an anchor, and over a tag that YAML itself defines.
func (f *trapFinder) skipProperties() {
	for f.at(f.i) == '&' || f.at(f.i) == '!' {
		end := f.nameEnd(f.i + 1)
		if f.at(f.i) == '!' {
			end = f.nameEnd(f.i + 2)
		}
		switch word := f.slice(f.i, end); {
		case !f.isGap(end):
			return
		case word[0] == '&' && len(word) > 1:
			f.anchors[word[1:]] = true
		case !slices.Contains(standardTags, word):
			return
		}
		f.i = f.skipBlanks(end)
	}
}

// keyEnd returns the colon of the key that starts at start, or -1 if none does.
func (f *trapFinder) keyEnd(start int, inFlow bool) int {
	switch r := f.at(start); {
	case r == '"' || r == '\'':
		if end := f.quoteEnd(start, true); end >= 0 && f.at(f.skipBlanks(end)) == ':' {
			return f.skipBlanks(end)
		}
	case !strings.ContainsRune("#[{|>!%@`", r):
		if end := f.plainEnd(start, inFlow); f.at(end) == ':' {
			return end
		}
	}
	return -1
}

// plainEnd returns where YAML ends an unquoted value, or its first line.
func (f *trapFinder) plainEnd(i int, inFlow bool) int {
	for ; i < len(f.text); i++ {
		r := f.text[i]
		if isBreak(r) || f.isComment(i) || r == ':' && f.isGap(i+1) || inFlow && strings.ContainsRune(",?[]{}", r) {
			break
		}
	}
	return i
}

// quoteEnd returns the offset after a quoted scalar, or -1 if it is never closed.
func (f *trapFinder) quoteEnd(start int, oneLine bool) int {
	quote := f.text[start]
	for i := start + 1; i < len(f.text) && (!oneLine || !isBreak(f.text[i])); i++ {
		switch r := f.text[i]; {
		case r == '\\' && quote == '"', r == '\'' && quote == '\'' && f.at(i+1) == '\'':
			i++
		case r == quote:
			return i + 1
		}
	}
	return -1
}

var (
	blockHeader  = regexp.MustCompile(`^[|>][0-9+-]{0,2}$`)
	leadingKey   = regexp.MustCompile(`^["']?[\pL_][\pL\d_.-]*["']?:(\s|$)`)
	missingComma = regexp.MustCompile(`^\S+\s+([\pL_][\pL\d_]*):\s`)
)

func (f *trapFinder) blockValue(node int) {
	start, found := f.i, len(f.traps)
	switch r := f.text[start]; {
	case r == '"' || r == '\'':
		f.quotedValue(node, false)
	case r == '[' || r == '{':
		f.flow(1)
		if next := f.skipBlanks(f.i); !f.endsLine(next) && !strings.ContainsRune(",:]}", f.at(next)) && f.i <= f.lineEnd(start) {
			f.traps = f.traps[:found]
			f.add(trap{node: node, message: startsWith(r)}, start, false)
		}
	case blockHeader.MatchString(f.slice(start, min(start+4, f.trim(start, f.plainEnd(start, false))))):
		if f.skipIndented(); f.i == f.lineEnd(start) && f.endsLine(f.skipBlanks(start+1)) {
			f.add(trap{node: node, message: startsWith(r), advice: ", or indent the text below it", silent: true}, start, false)
		}
	case !f.oddStart(node, false):
		f.plainBlockValue(node)
	}
}

// skipIndented moves to the end of the last of the following lines that belong to a value.
func (f *trapFinder) skipIndented() {
	f.i = f.lineEnd(f.i)
	for end := f.i; end < len(f.text); {
		first := f.skipBlanks(end + 1)
		if !isBreak(f.at(first)) && (first >= len(f.text) || first-end-1 <= f.indent) {
			return
		}
		if end = f.lineEnd(first); end > first {
			f.i = end
		}
	}
}

func (f *trapFinder) plainBlockValue(node int) {
	start, firstEnd := f.i, f.lineEnd(f.i)
	if f.at(f.plainEnd(start, false)) == ':' {
		t := trap{node: node, message: holds(": ", false)}
		switch text := f.slice(start, min(firstEnd, start+80)); {
		case strings.HasPrefix(text, "- "):
			return
		case leadingKey.MatchString(text) && !strings.HasSuffix(text, ":"):
			t.advice = "; if it is a map, put it in {…} or on a line of its own"
		}
		f.add(t, start, false)
		return
	}
	f.skipIndented()
	for i := firstEnd; i < f.i; i = f.lineEnd(i) {
		i = f.skipBlanks(i + 1)
		if text := f.slice(i, min(f.lineEnd(i), i+80)); f.at(i) == '#' || leadingKey.MatchString(strings.TrimPrefix(text, "- ")) {
			f.i = i - 1 // a line that is indented too far, which the parser reports
			return
		}
		if f.at(f.plainEnd(i, false)) == ':' {
			f.traps = append(f.traps, trap{stretch: stretch{start, f.trim(start, f.i)}, node: node, message: holds(": ", false)})
			return
		}
	}
}

// oddStart steps over an alias, or a value whose first character YAML would act on.
func (f *trapFinder) oddStart(node int, inFlow bool) bool {
	start, r := f.i, f.text[f.i]
	t := trap{node: node, message: startsWith(r)}
	switch {
	case r == '*':
		end := f.nameEnd(start + 1)
		name := f.slice(start+1, end)
		if name == "" || !f.endsValue(end, inFlow) {
			break
		}
		if f.anchors[name] {
			f.i = end
			return true
		}
		t.advice = "; as an alias, it needs its &anchor earlier in the file"
	case r == '!':
		t.silent = true
	case strings.ContainsRune("“”„‘’«", r):
		t.silent, t.bare = true, true
		t.message, t.advice = "YAML does not take curly quotes for quotes", `type straight ones, " or ', or put those round the curly ones to keep them`
	case r == '-' && f.isGap(start+1) && f.endsValue(start+1, inFlow), r == '?' && (inFlow || f.isGap(start+1)):
	case !strings.ContainsRune("%@`&|>,]}", r):
		return false
	}
	f.add(t, start, inFlow)
	return true
}

func (f *trapFinder) quotedValue(node int, inFlow bool) {
	start, quote := f.i, f.text[f.i]
	end := f.quoteEnd(start, false)
	switch {
	case end >= 0 && (f.endsValue(end, inFlow) || f.at(f.skipBlanks(end)) == ':'):
		f.i = end
	case f.quoteEnd(start, true) < 0:
		f.add(trap{node: node, message: fmt.Sprintf("this %c is never closed", quote), advice: "end the value with another " + string(quote), bare: true}, start, inFlow)
	case inFlow && leadingKey.MatchString(f.slice(f.skipBlanks(end), end+80)):
		f.giveUp()
	default:
		f.add(trap{node: node, message: startsWith(quote)}, start, inFlow)
	}
}

// add records a trap that reaches as far as its author meant, and steps over it.
func (f *trapFinder) add(t trap, start int, inFlow bool) {
	end, _ := f.meant(start, inFlow)
	t.stretch = stretch{start, max(end, start+1)}
	f.traps, f.i = append(f.traps, t), t.end
}

func (f *trapFinder) endsValue(i int, inFlow bool) bool {
	i = f.skipBlanks(i)
	return f.endsLine(i) || inFlow && strings.ContainsRune(",]}", f.at(i))
}

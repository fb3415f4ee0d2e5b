package config

import (
	"fmt"
	"regexp"
	"strings"
)

// flow steps over a {…} or […].
func (f *trapFinder) flow(depth int) {
	if depth > maxDepth {
		f.giveUp()
		return
	}
	closer := closers[f.text[f.i]]
	for f.i++; f.i < len(f.text) && len(f.traps) <= maxTraps; f.i++ {
		f.flowEntry(depth, closer == '}')
		if f.skipSpace(); f.at(f.i) == closer {
			f.i++
			return
		}
		if f.at(f.i) != ',' {
			break
		}
	}
	f.giveUp()
}

// skipSpace steps over white space, line breaks and comments.
func (f *trapFinder) skipSpace() {
	for f.i = f.skipBlanks(f.i); f.i < len(f.text) && f.endsLine(f.i); {
		f.i = f.skipBlanks(f.lineEnd(f.i) + 1)
	}
}

func (f *trapFinder) flowEntry(depth int, inMap bool) {
	f.skipSpace()
	node := f.i
	f.skipProperties()
	colon := f.keyEnd(f.i, true)
	if colon >= 0 {
		f.i = colon + 1
		f.skipSpace()
		node = f.i
		f.skipProperties()
	}
	f.skipSpace()
	start, found := f.i, len(f.traps)
	switch r := f.at(start); {
	case start >= len(f.text) || r == ']' || r == '}':
		return
	case r == ',':
		if colon >= 0 && strings.ContainsRune(",}", f.at(f.skipBlanks(start+1))) {
			f.traps = append(f.traps, trap{stretch: stretch{start, start + 1}, node: node, message: holds(",", true), silent: true, splits: true})
			f.i++
		}
		return
	case r == '"' || r == '\'':
		if f.quotedValue(node, true); len(f.traps) == found {
			return
		}
	case r == '[' || r == '{':
		f.flow(depth + 1)
		if next := f.skipBlanks(f.i); !f.endsValue(next, true) && !startsEntry.MatchString(f.slice(next-1, next+80)) {
			f.traps = f.traps[:found]
			f.add(trap{node: node, message: startsWith(r)}, start, true)
		}
		return
	case f.oddStart(node, true):
		if len(f.traps) == found {
			return
		}
	default:
		f.plainFlowValue(node)
	}
	if inMap && colon >= 0 {
		f.takeInCommas(trap{stretch: stretch{start, f.i}, node: node}, found)
	}
}

// startsEntry matches what follows a value whose comma was forgotten.
var startsEntry = regexp.MustCompile(`^\s(["']?[\pL\d_]+["']?:\s|[\[{])`)

func (f *trapFinder) plainFlowValue(node int) {
	start, stop := f.i, f.plainEnd(f.i, true)
	end, balanced := f.meant(start, true)
	if r := f.at(stop); end > stop && (balanced || strings.ContainsRune("?[{:", r)) {
		t := trap{node: node, message: holds(string(r), true), silent: r == ',', splits: r == ','}
		switch r {
		case '#':
			t.message = holds(" #", false)
		case ':':
			t.message = holds(": ", false)
			if m := missingComma.FindStringSubmatch(f.slice(start, min(end, start+80))); m != nil {
				t.advice = fmt.Sprintf("; or, if %s is a key, put a comma before it", m[1])
			}
		}
		f.add(t, start, true)
		return
	}
	for f.i = stop; isBreak(f.at(f.i)); {
		f.i = f.plainEnd(f.i+1, true)
	}
}

// takeInCommas extends a map's value over each comma that no key follows, as in
// {format: %b %d, %Y}. YAML would make keys without values of those parts.
func (f *trapFinder) takeInCommas(t trap, found int) {
	end := t.end
	for comma := f.skipBlanks(end); f.at(comma) == ',' && !f.keyFollows(comma); comma = f.skipBlanks(end) {
		end, _ = f.meant(comma, true)
		end = max(end, comma+1)
	}
	switch {
	case end == t.end:
		return
	case len(f.traps) > found:
		f.traps[found].end = end
	default:
		t.end, t.message, t.silent, t.splits = end, holds(",", true), true, true
		t.advice = ", or give what follows the comma a value"
		f.traps = append(f.traps, t)
	}
	f.i = end
}

func (f *trapFinder) keyFollows(comma int) bool {
	next := f.skipBlanks(comma + 1)
	if f.endsLine(next) || strings.ContainsRune(`}"'&*?`, f.at(next)) {
		return true
	}
	// A key that lacks the space after its colon is left to the check of keys.
	return f.keyEnd(next, true) >= 0 || next > comma+1 && f.at(f.nameEnd(next)) == ':'
}

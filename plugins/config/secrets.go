package config

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	excerptBefore = 80 // characters kept before the position in a long line
	excerptLength = 160
)

// secrets is what diagnostics must not show.
type secrets struct {
	nodes map[*yaml.Node]bool
	texts map[string]bool
}

const secretWord = `(?:pass?w(?:or)?d|passphrase|secret|token|authorization|api[_-]?key)`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWord + `|(^|_)(pass|pw)$`)
	// likelySecret finds passwords that no declaration vouches for, as when the file
	// does not parse. The last group that matched is the secret.
	likelySecret = regexp.MustCompile(`(?i)://[^/\s:@]*:(\S+)@|` +
		`(?:--` + secretWord + `["']?,?[ \t]+|` + secretWord + `["']?(?:[ \t]*:[ \t]*|:-|=))` +
		`("(?:[^"\\]|\\.)*"(?:[\s,}\]]|$)|'(?:[^']|'')*'(?:[\s,}\]]|$)|[^\s=].*)`)
	// afterSecret finds where an unquoted secret has surely ended.
	afterSecret = regexp.MustCompile(`, +[\w-]+: |[\s}\]]*$`)
)

func (s *secrets) addText(text string) {
	if text != "" {
		s.texts[text] = true
	}
}

// notice remembers a scalar with a password in it that no search of the source line
// would find in a message: one from a variable, or one that the message may cut short.
func (s *secrets) notice(n *node) {
	if (len(n.fills) > 0 && !n.broken || len(n.text) > 60) && len(n.text) < 4096 && strings.ContainsAny(n.text, "@=") && likelySecret.MatchString(n.text) {
		s.addText(n.text)
		s.maskLikely([]rune(n.text))
	}
}

// hide marks a Raw value and all its parts as secret.
func (d *Document) hide(v Value) {
	if y := v.n.yaml; v.n.kind == yaml.ScalarNode && v.Text() != "" {
		d.secrets.addText(v.Text())
		d.secrets.nodes[y] = !onlyVariable.MatchString(y.Value)
	}
	for _, item := range v.Items() {
		d.hide(item)
	}
	for _, e := range v.Entries() {
		d.hide(e.Value)
	}
}

// masked returns the source with the values that are declared secret starred out.
func (d *Document) masked() *source {
	masked := &source{text: slices.Clone(d.source.text), starts: d.source.starts}
	for n, hidden := range d.secrets.nodes {
		start, end := d.source.locate(n, 0, len(n.Value))
		if t, trapped := d.traps[placeOf(n)]; trapped {
			start, end = t.start, t.end
		}
		for i := start; i < end && hidden; i++ {
			masked.text[i] = '*'
		}
	}
	return masked
}

// addExcerpts gives each diagnostic its source line, and takes secrets out of both.
func (d *Document) addExcerpts(diagnostics []Diagnostic) {
	if len(diagnostics) == 0 {
		return
	}
	masked, searched := d.masked(), map[int]bool{}
	for _, diagnostic := range diagnostics {
		for line := diagnostic.Line; line <= max(diagnostic.Line, d.source.placeAt(diagnostic.quote.end).line); line++ {
			if !searched[line] {
				d.secrets.maskLikely(masked.line(line))
			}
			searched[line] = true
		}
	}
	redactor := d.secrets.redactor()
	for i := range diagnostics {
		diagnostic := &diagnostics[i]
		diagnostic.Excerpt, diagnostic.ExcerptOffset = excerpt(masked.line(diagnostic.Line), diagnostic.Column-1)
		diagnostic.Message = maskURLs(redactor.Replace(diagnostic.Message))
		diagnostic.Hint = maskURLs(redactor.Replace(diagnostic.Hint))
		if q := diagnostic.quote; q.end > q.start {
			text, _ := excerpt(masked.text[q.start:q.end], 0)
			diagnostic.Hint = "write " + quoted(text) + diagnostic.Hint
		}
	}
}

// redactor replaces secrets, also as messages quote them. A very short one is
// replaced only in quotes, or it would eat letters of ordinary words.
func (s secrets) redactor() *strings.Replacer {
	var pairs []string
	// The longest go first, since one secret may start with another.
	for _, text := range slices.SortedFunc(maps.Keys(s.texts), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, strconv.Quote(text), `"***"`, quoteShort(text), `"***"`)
		if len(text) >= 6 {
			pairs = append(pairs, text, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}

func quoteShort(text string) string {
	runes := []rune(text)
	return strconv.Quote(string(runes[:min(len(runes), 60)]))
}

// maskLikely stars out what looks like a secret in a line, and remembers it.
func (s *secrets) maskLikely(line []rune) {
	const most = 64 // then the rest of the line goes, since each search may read all of it
	rest := string(line)
	for found := 0; ; found++ {
		match := likelySecret.FindStringSubmatchIndex(rest)
		if match == nil {
			return
		}
		start, end := max(match[2], match[4]), max(match[3], match[5])
		if found == most || len(rest) > 1<<16 {
			end = len(rest)
		} else if quote := rest[start]; match[4] >= 0 && quote != '"' && quote != '\'' {
			end = start + afterSecret.FindStringIndex(rest[start:end])[0]
		} else if match[4] >= 0 {
			end = start + len(strings.TrimRight(rest[start:end], " \t,}]"))
		}
		line = line[utf8.RuneCountInString(rest[:start]):]
		length := utf8.RuneCountInString(rest[start:end])
		if !harmless.MatchString(rest[start:]) || end == len(rest) && len(rest) > 1<<16 {
			s.addText(strings.Trim(rest[start:end], `"'*`))
			copy(line, slices.Repeat([]rune{'*'}, length))
		}
		line, rest = line[length:], rest[end:]
	}
}

var (
	onlyVariable = regexp.MustCompile(`^\$\{\w+\}$`)
	// harmless matches a variable, or a field's type or function, under a key such as token.
	harmless    = regexp.MustCompile(`^(["']?\$\{\w+\}["']?|string|int|json|[a-z_]+\([a-z_]+\))(@|, |[\s}\]]*$)`)
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^\s$][^\s]*@`)
)

func maskURLs(text string) string { return urlPassword.ReplaceAllString(text, "$1***@") }

// excerpt cuts a long line down to the part round an offset.
func excerpt(line []rune, offset int) (string, int) {
	if len(line) <= excerptLength {
		return strings.TrimRight(string(line), " \t"), offset
	}
	start := max(0, min(offset, len(line))-excerptBefore)
	end := min(len(line), start+excerptLength)
	text := string(line[start:end])
	if end < len(line) {
		text += "…"
	}
	if start > 0 {
		return "…" + text, offset - start + 1
	}
	return text, offset
}

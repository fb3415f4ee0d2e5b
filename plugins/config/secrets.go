package config

import (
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

// likelySecret finds passwords that no declaration vouches for, as when the file
// does not parse. The last group that matched is the secret.
var likelySecret = regexp.MustCompile(`(?i)://[^/\s:@]*:([^\s]+)@|` +
	`(?:pass?w(?:or)?d|secret|authorization|api[_-]?key)["']?(?::[ \t]*|=)("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^\s=].*)`)

// hide marks a Raw value and all its parts as secret.
func (d *Document) hide(v Value) {
	if d.secrets.nodes == nil {
		d.secrets = secrets{map[*yaml.Node]bool{}, map[string]bool{}}
	}
	if v.n.kind == yaml.ScalarNode && v.Text() != "" {
		d.secrets.texts[v.Text()] = true
		if match := variable.FindStringSubmatch(v.n.yaml.Value); match == nil || match[0] != v.n.yaml.Value || match[2] != "" {
			d.secrets.nodes[v.n.yaml] = true
		}
	}
	for _, item := range v.Items() {
		d.hide(item)
	}
	for _, e := range v.Entries() {
		d.hide(e.Value)
	}
}

// addExcerpts gives each diagnostic its source line, and takes secrets out of both.
func (d *Document) addExcerpts(diagnostics []Diagnostic) {
	if len(diagnostics) == 0 {
		return
	}
	masked := &source{text: slices.Clone(d.source.text), starts: d.source.starts}
	for n := range d.secrets.nodes {
		start, end := d.source.locate(n, 0, len(n.Value))
		for i := start; i < end; i++ {
			masked.text[i] = '*'
		}
	}
	redactor := d.secrets.redactor()
	lines := map[int][]rune{}
	for i := range diagnostics {
		diagnostic := &diagnostics[i]
		if lines[diagnostic.Line] == nil {
			lines[diagnostic.Line] = []rune(maskLikelySecrets(string(masked.line(diagnostic.Line))))
		}
		diagnostic.Excerpt, diagnostic.ExcerptOffset = excerpt(lines[diagnostic.Line], diagnostic.Column-1)
		diagnostic.Message = maskURLs(redactor.Replace(diagnostic.Message))
		diagnostic.Hint = maskURLs(redactor.Replace(diagnostic.Hint))
	}
}

// redactor replaces secrets, also as messages quote them. A very short one is
// replaced only in quotes, or it would eat letters of ordinary words.
func (s secrets) redactor() *strings.Replacer {
	var pairs []string
	for text := range s.texts {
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

func maskLikelySecrets(line string) string {
	for _, match := range slices.Backward(likelySecret.FindAllStringSubmatchIndex(line, 64)) {
		start, end := max(match[2], match[4]), max(match[3], match[5])
		if secret := line[start:end]; !onlyVariable.MatchString(secret) {
			line = line[:start] + strings.Repeat("*", utf8.RuneCountInString(secret)) + line[end:]
		}
	}
	return line
}

var (
	onlyVariable = regexp.MustCompile(`^["']?\$\{\w+\}["']?[\s}\]]*$`)
	urlPassword  = regexp.MustCompile(`(://[^/\s:@]*:)[^\s$][^\s]*@`)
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

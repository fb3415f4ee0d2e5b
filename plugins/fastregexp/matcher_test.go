package fastregexp

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRandomPatternsMatchAsInRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var pattern func(depth int) string
	pattern = func(depth int) (source string) {
		for range random.IntN(4) {
			atom := []string{"a", "b", ".", "[ab]", "[^a]", "^", "$", "ab", "(?:bc)"}[random.IntN(9)]
			if depth > 0 && random.IntN(2) == 0 {
				atom = "(" + pattern(depth-1) + []string{"", "|"}[random.IntN(2)] + pattern(depth-1) + ")"
			}
			source += atom + []string{"", "", "*", "*", "+", "?", "*?", "{1,2}"}[random.IntN(8)]
		}
		return source
	}
	for range 10_000 {
		compiled := regexp.MustCompile(pattern(2))
		line := make([]byte, random.IntN(9))
		for i := range line {
			line[i] = "aabbc\n"[random.IntN(6)]
		}
		checkMatch(t, compiled, string(line))
	}
}

func FuzzPattern(f *testing.F) {
	for _, source := range []string{
		`^(\S+) (.*?)"(.*)"$`, `(a|ab)(c|bcd)?(d*)`, `(?i)(B{1,2}?)(x)??(\w{2})`, `(.*)(.*)(.*)(.*)x`, `(?:(a)x|a)(b)+\b`, `(é|.)$`,
		`"((?:[^"\\]|\\.)*)"`, `(?:(a)|(b))*(b|c)`, `(a|b*)*c`, `(?s)^a|d.$`,
	} {
		for _, line := range []string{"", `a b "c" "d"`, "abcd abcd", "abbxé", "x" + strings.Repeat("ab", 50)} {
			f.Add(source, line)
		}
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		if compiled, err := regexp.Compile(source); err == nil {
			checkMatch(t, compiled, line)
		}
	})
}

func checkMatch(t *testing.T, compiled *regexp.Regexp, line string) {
	got, want := New(compiled).NewMatcher().Find([]byte(line)), compiled.FindStringSubmatchIndex(line)
	if len(got) != len(want) || want != nil && !slices.Equal(got[2:], want[2:]) {
		t.Fatalf("%s in %q: got %v, want %v", compiled, line, got, want)
	}
}

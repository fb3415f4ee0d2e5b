package regex

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzPattern(f *testing.F) {
	for _, source := range []string{
		`^(\S+) (.*?)"(.*)"$`, `(a|ab)(c|bcd)?(d*)`, `(?i)(B{1,2}?)(x)??(\w{2})`, `(.*)(.*)(.*)(.*)x`, `(?:(a)x|a)(b)+\b`, `(é|.)$`,
	} {
		for _, line := range []string{"", `a b "c" "d"`, "abcd abcd", "abbxé", "x" + strings.Repeat("ab", 50)} {
			f.Add(source, line)
		}
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		compiled, err := regexp.Compile(source)
		if err != nil || strings.Contains(line, "\n") {
			return
		}
		got := newSplitter(&pattern{regexp: compiled, program: compile(source)}).find([]byte(line))
		want := compiled.FindStringSubmatchIndex(line)
		if len(got) != len(want) || want != nil && !slices.Equal(got[2:], want[2:]) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

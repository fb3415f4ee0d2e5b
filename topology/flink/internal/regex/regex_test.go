package regex

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// Apart from its look-arounds, a rewritten pattern is RE2 too, and must find the same.
func FuzzJavaPattern(f *testing.F) {
	for _, pattern := range []string{`^(?i)é[[:alpha:]&]+$`, `(a|b|)(?:cd)*?\.{2,}(?P<n>\d{1,3})?`, `[^\s-]+.(?s).`, `(?U)(k+)+\\`} {
		f.Add(pattern, "Éab&\ncdcd..12 kk\\")
	}
	f.Fuzz(func(t *testing.T, pattern, subject string) {
		original, err := regexp.Compile(pattern)
		if err != nil {
			return
		}
		rewritten := Java(pattern)
		if strings.Contains(rewritten, "(?<") || strings.Contains(rewritten, "(?!") {
			return
		}
		got, want := regexp.MustCompile(rewritten).FindStringSubmatchIndex(subject), original.FindStringSubmatchIndex(subject)
		if !slices.Equal(got, want) {
			t.Errorf("%s finds %v in %q, but %s finds %v", pattern, want, subject, rewritten, got)
		}
	})
}

func TestGlobPatternMatchesWhatTheGlobDoes(t *testing.T) {
	paths := []string{"a.csv", "b.csv", "ab.csv", "x/a.csv", "x/y/a.csv", "a,b", "a.tsv", "*.csv", "é.csv", "a(1).csv"}
	for _, glob := range []string{"*.csv", "**/a.csv", "x/**", "x**.csv", "?.csv", "[ab].csv", "[!a].csv", "{a,x/*}.{csv,tsv}", "a,?", `\*.csv`, "a(?).csv"} {
		pattern := regexp.MustCompile("^(?:" + OfGlob(glob) + ")$")
		for _, path := range paths {
			if got, want := pattern.MatchString(path), doublestar.MatchUnvalidated(glob, path); got != want {
				t.Errorf("%s, as %s, gives %t for %s", glob, pattern, got, path)
			}
		}
	}
}

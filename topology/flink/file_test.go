package flink

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestGlobPatternMatchesWhatTheGlobDoes(t *testing.T) {
	paths := []string{"a.csv", "b.csv", "ab.csv", "x/a.csv", "x/y/a.csv", "a,b", "a.tsv", "*.csv", "é.csv", "a(1).csv"}
	for _, glob := range []string{"*.csv", "**/a.csv", "x/**", "x**.csv", "?.csv", "[ab].csv", "[!a].csv", "{a,x/*}.{csv,tsv}", "a,?", `\*.csv`, "a(?).csv"} {
		pattern := regexp.MustCompile("^(?:" + globPattern(glob) + ")$")
		for _, path := range paths {
			if got, want := pattern.MatchString(path), doublestar.MatchUnvalidated(glob, path); got != want {
				t.Errorf("%s, as %s, gives %t for %s", glob, pattern, got, path)
			}
		}
	}
}

func TestIrregularJSONIsReadAsText(t *testing.T) {
	const line = `{"n":1}`
	for content, want := range map[string]bool{
		"\ufeff" + line + "\r\n\r\n" + line: false, "[" + line + "]\n": false, strings.Repeat(line+" \n", 10_000): false,
		line + "\n \n": true, line + line: true, strings.Repeat(line+"\r", 10_000): true,
	} {
		file := File{Read: func(use func(*io.SectionReader) error) error {
			return use(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
		}}
		job, _ := translateWith(`
spouts: {in: {type: file, path: a.jsonl, fields: {n: int}}}
sinks: {out: {type: file, path: b.jsonl}}
streams: {copy: {from: in, operations: [sink: out]}}`, Options{Files: func(string, string) ([]File, error) { return []File{file}, nil }})
		if got := strings.Contains(job.Script(), "JSON_VALUE"); got != want {
			t.Errorf("%.40q is read as text: %t", content, got)
		}
	}
}

func TestCellScanner(t *testing.T) {
	for text, want := range map[string][2]bool{
		"a,\"b, \"\" \"\n5\" pipe,c\r\n": {false, false},
		"a,\"b\"\"\nc\"\n":               {true, false},
		"a, \"b\nc\"\n":                  {true, true},
		"a ,b\n":                         {false, true},
		"#,\"open\na,b\n":                {false, false},
	} {
		l := layout{delimiter: ","}
		scanner := cellScanner{layout: &l, comment: '#', atStart: true, atLineStart: true}
		for i := range len(text) {
			_, _ = scanner.Write([]byte{text[i]})
		}
		if got := [2]bool{l.spansLines != "", l.isPadded}; got != want {
			t.Errorf("%q: line ends and padding are %v, want %v", text, got, want)
		}
	}
}

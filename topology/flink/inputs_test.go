package flink

import (
	"io"
	"strings"
	"testing"
)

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

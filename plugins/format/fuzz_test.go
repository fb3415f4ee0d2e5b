package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tridentctl/plugins/tuple"
)

func quote(text string) string { return string(tuple.QuoteJSON(nil, []byte(text))) }

var zerosBeforeLine = regexp.MustCompile(`\n\x00+`)

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n", "\x00a,\x00\n\x00", "\"a\"\"\n,\",b\n,\n1,2", "\"a\"b,c\n", "a,\"b", "a\"b,c\r\n\" \" , x", strings.Repeat("\"xx,\"\"\",y\n", 20)} {
		f.Add(seed)
	}
	in, withQuotes := mustInput(f, pairs+", header: false"), mustInput(f, pairs+`, header: false, quote: '"'`)
	f.Fuzz(func(t *testing.T, text string) {
		text = "x,y\n" + text
		got := readAll(in, text)
		if got.err != nil && strings.Contains(got.err.Error(), "also read as rows") {
			got = readAll(withQuotes, text) // as that error advises
		}
		// Padding and CR are read in our own way, and encoding/csv checks no UTF-8.
		if strings.ContainsAny(text, " \t\r") || !utf8.ValidString(text) {
			return
		}
		// Zero bytes before a record are skipped. With quotes, only a parser knows where one starts.
		if strings.Contains(text, "\n\x00") && strings.Contains(text, `"`) {
			return
		}
		reader := csv.NewReader(strings.NewReader(zerosBeforeLine.ReplaceAllString(text, "\n")))
		reader.FieldsPerRecord = -1
		records, err := reader.ReadAll()
		if err != nil {
			if !strings.Contains(err.Error(), csv.ErrBareQuote.Error()) && len(got.bad) == 0 {
				t.Fatalf("accepted, but encoding/csv says %v", err)
			}
			return
		}
		var want []string
		bad := 0
		for _, cells := range records {
			switch {
			case strings.Join(cells, "") == "":
			case len(cells) == 2:
				want = append(want, "["+quote(cells[0])+","+quote(cells[1])+"]")
			case strings.Contains(strings.Join(cells, ""), "\n"):
				// A closing quote may be missing, so its lines may be read one by one.
				if len(got.bad) == 0 {
					t.Fatalf("accepted a record of %d cells", len(cells))
				}
				return
			default:
				bad++
			}
		}
		if !slices.Equal(got.rows, want) || len(got.bad) != bad {
			t.Fatalf("got %v, want %v and %d bad", got, want, bad)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"s":"a\n\u00e9\ud83d\ude00\ud83d","j":[1, -0.5e+3,{"a":null}],"o":{"j":true}}`, `{ "\u0073" : 12 , "o":{"j":1},"o":2}`,
		`{"s":01}`, `{"x":"\x"}`, `{"x":tru}`, `{"x":[1,]}`, `{"":1.}`, `{"s":{}}`, `{"s":"` + strings.Repeat("long ", 30) + `"}`,
	} {
		f.Add(seed)
	}
	in := mustInput(f, `fields: {s: string, j: json, inner: {type: json, from: "$.o.j"}}`)
	f.Fuzz(func(t *testing.T, line string) {
		got := readAll(in, "{}\n"+line)
		got.rows = got.rows[1:]
		if strings.ContainsAny(line, "\r\n\ufeff$") || strings.Trim(line, " \t") == "" || strings.Count(line, "[")+strings.Count(line, "{") > 256 {
			return
		}
		// These are read in our own way.
		if strings.HasPrefix(line, "\x00") || strings.Contains(line, "NaN") || strings.Contains(line, "Infinity") {
			return
		}
		want := referenceJSON(line)
		if !slices.Equal(got.rows, want) || len(got.bad) != 1-len(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// An object reads the same on a line, in an array and indented.
func FuzzJSONDocuments(f *testing.F) {
	f.Add(`{"s":"]}\"\\","j":[{"a":[]},{}]}`)
	f.Add(`{}`)
	in := mustInput(f, `fields: {all: {type: json, from: $}}`)
	f.Fuzz(func(t *testing.T, object string) {
		var line, indented bytes.Buffer
		if !strings.HasPrefix(object, "{") || json.Compact(&line, []byte(object)) != nil || json.Indent(&indented, line.Bytes(), "", " ") != nil {
			return
		}
		want := readAll(in, line.String()+"\n"+line.String())
		for _, text := range []string{"[" + object + "," + object + "]", indented.String() + "\n" + indented.String()} {
			if got := readAll(in, text); !slices.Equal(got.rows, want.rows) || len(got.bad) != len(want.bad) || got.err != nil {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
		}
	})
}

func referenceJSON(line string) []string {
	var record, inner map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &record) != nil || record == nil || !utf8.ValidString(line) {
		return nil
	}
	_ = json.Unmarshal(record["o"], &inner) // anything but an object has no members
	compact := func(value json.RawMessage) string {
		var text bytes.Buffer
		if json.Compact(&text, value) != nil {
			return "null"
		}
		return text.String()
	}
	s := compact(record["s"])
	switch s[0] {
	case '{', '[':
		return nil
	case '"':
		_ = json.Unmarshal(record["s"], &s)
		s = quote(s)
	case 'n':
	default:
		s = quote(s)
	}
	return []string{"[" + s + "," + compact(record["j"]) + "," + compact(inner["j"]) + "]"}
}

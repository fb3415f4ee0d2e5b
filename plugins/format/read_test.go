package format

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const (
	people     = "format: csv, fields: {name: string, age: int}"
	pairs      = "format: csv, fields: {a: string, b: string}"
	events     = "fields: {id: int, user: {type: string, from: user.id}}"
	loneQuotes = "name\tage\na\t1\n\"b\t2\nc\t4\n12\"\t8\n"
	annBob     = `["Ann",31] ["Bob",4]`
)

func TestRead(t *testing.T) {
	deep := func(n int) string { return `{"x":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}" }
	checkReads(t, []readCase{
		{"lines", "", "\ufeffa b\r\n\nc\rd", `["a b"] [""] ["c"] ["d"]`, ""},
		{"meta", "format: lines, fields: {line: string, at: {meta: offset}, in: {meta: path}}", "\ufeffa\nb\n", `["a",3,"f"] ["b",5,"f"]`, ""},
		{"invalid UTF-8", "", "a\ncaf\xe9\nb\n", `["a"] ["b"]`, "f:2: the text is not valid UTF-8; set `encoding`"},
		{"invalid UTF-8 after a mark", "encoding: latin1", "\ufeffcaf\xe9\n", "", "`encoding`"},
		{"windows-1252", "encoding: windows-1252", "caf\xe9\n", `["café"]`, ""},
		{"UTF-16", "", "\xff\xfe\xe9\x00\n\x00", `["é"]`, ""},
		{"long record", "max_record_bytes: 3", "abc\nabcdefghij\r\nx\n\xff\n", `["abc"] ["x"]`, "f:2: the record is longer than max_record_bytes (3)\nf:4: "},

		{"mark and CRLF", people, "\ufeffname,age\r\nAnn,31\r\nBob,4", annBob, ""},
		{"bare CR", people, "name,age\rAnn,31\rBob,4\r", annBob, ""},
		{"semicolons", people, "x;Age ; NAME\n1,5;31;Ann\n;4;Bob\n", annBob, ""},
		{"tabs", people, "name\tage\nAnn\t31\nBob\t4\n", annBob, ""},
		{"sep line", people, "sep=:\r\nname:age\nAnn:31\nBob:4\n", annBob, ""},
		{"titles and blanks", people, "Report, 2026\n\nname,age\n,\nAnn,31\n  \n\"\",\"\"\n,,,\nBob,4\n\n", annBob, ""},
		{"padding", people, "name, age\n Ann , 31\n \"Bob\" ,\t\"4\"\n", annBob, ""},
		{"heading of two lines", people, "name;\"a\nb\";age\nAnn;;31\nBob;;4\n", annBob, ""},
		{"no header", people + ", header: false", "Ann,31\nBob,4\n", annBob, ""},
		{"repeated header", people, "name,age\nAnn,31\n\ufeff\"Name\",age\nBob,4\n", annBob, ""},
		{"repeated header of text", pairs, "a,b\nb,b\nA,B\n1,2\n", `["b","b"] ["1","2"]`, ""},
		{"a value like its heading", "format: csv, fields: {a: string}", "a\na\n", `["a"]`, ""},
		{"moved columns", pairs, "a,b\n1,2\nb,a\n2,1\n", "", "stop: f:3: a second header"},
		{"quotes", pairs, "a,b\n\"x,\"\"y\"\"\nz\",\" q \"\n5\" pipe,\"\"\n1,2\n", `["x,\"y\"\nz"," q "] ["5\" pipe",""] ["1","2"]`, ""},
		{"empty cells", people, "name,age\n,1\nx,\n", `["",1] ["x",null]`, ""},
		{"header only", people, "name,age", "", ""},
		{"nothing", people, "\n\n", "", ""},
		{"missing heading", people, "Title\nnames,age\nAnn,31\n", "", `stop: f: no column has the heading "name"; found "names", "age"; did you mean "names"?`},
		{"duplicate heading", people, "name,age,name\n", "", `stop: f: columns 1 and 3 both have the heading "name"`},
		{"headings apart by case", people, "Name,age,name\nx,31,Ann\n", `["Ann",31]`, ""},
		{"cell count", people, "name,age\n\"A\nn\",1\nx,1,2\ny\nBob,4\n", `["A\nn",1] ["Bob",4]`, "f:4: the row has 3 cells, but the header has 2; a value that holds ',' needs quotes\nf:5: the row has 1 cell"},
		{"closing delimiter", people, "name,age\nAnn,31,\n", "", "if every row ends with ',', end the header with one too"},
		{"closing delimiter in the header too", people, "name,age,\nAnn,31,\nBob,4,\n", annBob, ""},
		{"text after a quote", people, "name,x,age\nAnn,\"a\"b,1\nBob,,4\n", `["Bob",4]`, "f:2: text follows a closing quote"},
		{"open quote", people, "name,age\nAnn,31\n\"Bob,4\n", `["Ann",31]`, "f:3: a quoted cell has no closing quote"},
		{"long quoted record", people + ", max_record_bytes: 9", "name,age\n\"a\nbbbbbbbbb\nb\",1\nBob,4\nx,y\n", `["Bob",4]`, "quote may be missing\nf:6: "},
		{"bad value", people, "name,age\nAnn,31\nx,old\nBob,4\n", annBob, `f:3: field "age": cannot read "old" as int`},
		{"decimal comma", "format: csv, fields: {x: float}", "x;y\n1,5;\n", "", "`decimal`"},
		{"marks", `format: csv, decimal: ",", thousands: ".", fields: {x: float}`, "x;y\n1,5;\n1.234,5;\n1.5;\n", "[1.5] [1234.5]", "f:4: "},
		{"spaced thousands", `format: csv, thousands: " ", fields: {x: int}`, "x\n\u22121\u00a0234\n12 34 567\n1 23\n", "[-1234] [1234567]", "f:4: "},
		{"both marks", "format: csv, fields: {x: float}", "x;y\n-1.234,50;\n", "", `set decimal: "," and thousands: "."`},
		{"either mark", "format: csv, fields: {x: float}", "x;y\n1,234;\n", "", `set decimal: "." and thousands: ",", or decimal: ","`},
		{"marks that no setting fits", "format: csv, fields: {x: float}", "x\n10.0.0.1\n", "", "it is not a number"},
		{"open quote above rows", people, "name,age\n\"Ann,31\nBob,4\nCy,5\n", `["Bob",4] ["Cy",5]`, "f:2: a quoted cell has no closing quote; if quotes are plain text in this input, set quote: none"},
		{"open quote above prose", people, "name,age\n\"Ann\nand\nBob\n", "", "f:2: a quoted cell has no closing quote; this one record runs over 3 lines, all that is left"},
		{"open quote above more rows than a record holds", people + ", max_record_bytes: 14", "name,age\n\"x\nAnn,31\nBob,4\nCy,5\n", annBob + ` ["Cy",5]`, "f:2: a quoted cell has no"},
		{"open quote above a quote", people, "name,age\n\"Ann,31\n\"Cy\",5\nBob,4\n", `["Cy",5] ["Bob",4]`, "f:2: a quoted cell has no closing quote"},
		{"text after a cell of two lines", people, "name,age\n\"A\nn\"n,31\nBob,4\n", `["Bob",4]`, "runs over 2 lines, so a closing quote may be missing"},
		{"lone quotes", people, loneQuotes, `["a",1]`, "stop: f:3: a quoted cell runs over 3 lines that also read as rows; set quote: none"},
		{"lone quotes as text", people + ", quote: none", loneQuotes, `["a",1] ["\"b",2] ["c",4] ["12\"",8]`, ""},
		{"lone quotes as quotes", people + `, quote: '"'`, loneQuotes, `["a",1] ["b\t2\nc\t4\n12",8]`, ""},
		{"ditto marks", pairs, "a,b\r\n1,\"\r\n2,\"\r\n", "", "stop: f:2: a quoted cell runs over 2 lines"},
		{"lone quotes in two columns", pairs, "a,b\n\"1,x\n2,y\n3,z\"\n", `["2","y"] ["3","z\""]`, "f:2: a quoted cell has no"},
		{"an address", pairs, "a,b\nAnn,\"1 High St\nLeeds, UK\"\n", `["Ann","1 High St\nLeeds, UK"]`, ""},
		{"lines that fit no field", people, "age,name\n1,\"a\nb,c\"\n", `["a\nb,c",1]`, ""},
		{"comment that lists the columns", pairs, "# columns: id,a,b\na,b,id\n1,2,3\n", `["1","2"]`, ""},
		{"comment with another delimiter", pairs, "// x;a;b\n// y\na,b\n1,2\n", `["1","2"]`, ""},
		{"header that looks like a comment", pairs, "#id,a,b\n0,1,2\n", `["1","2"]`, ""},
		{"title that lists the columns", pairs, "Columns: id,a,b\na,b,id\n1,2,3\n", "", "stop: f:2: a second header"},
		{"title that is a heading", "format: csv, fields: {sales: string}", "Sales,\nQ1,\nregion,sales\nx,1\n", `["1"]`, ""},
		{"comments", people + ", comment: '#'", "# x,\"y\nname,age\nAnn,31\n#,\"z\n#c,40\n\"#\n#\",1\n# end", `["Ann",31] ["#\n#",1]`, ""},
		{"comment without the option", people, "name,age\n# restarted\n#1,4\n", `["#1",4]`, "if the line is a comment, set comment: '#'"},
		{"comment or row", people, "# logger\nname,age\n#c,40\n", "", "stop: f:3: the line starts with #"},
		{"no comments", people + ", comment: none", "# logger\nname,age\n#c,40\n", `["#c",40]`, ""},
		{"second header with another unread column", pairs, "a,b,c\n1,2,3\na,b,d\n4,5,6\n", `["1","2"] ["4","5"]`, ""},
		{"second header with fewer columns", people, "name,age,x\nname,age\nBob,4\n", "", "stop: f:2: a second header"},
		{"second header with a new column first", pairs, "a,b,c\nz,a,b\n1,2,3\n", "", "stop: f:2: a second header"},
		{"repeated heading that is a number", `format: csv, fields: {a: string, "2026": int}`, "a,2026\nx,1\na,2026\n", `["x",1]`, ""},
		{"first part lacks a column", people, "id,name\n1,Ann\nid,name,age\n2,Bob,4\n", "", `In the first, no column has the heading "age"`},
		{"pairs above the header", people, "Name,Staff\nYear,2026\nname,age\nAnn,31\nBob,4\n", annBob, ""},
		{"spreadsheet", people, "PK\x03\x04\x14\x00\xff\n", "", "stop: f: it is a zip archive or a spreadsheet"},
		{"gzip", events, "\x1f\x8b\x08\n", "", "stop: f: it is compressed with gzip"},
		{"one or a thousand", people, "name,age\nx,1.000\n", "", "`thousands`"},

		{"objects", events, "{\"id\":1,\"user\":{\"id\":\"a\\u00e9\\ud83d\\ude00\"}}\r\n\n { \"user.id\" : 18446744073709551615, \"\\u0069d\":\"2\" } \n{\"user\":7,\"id\":null}", `[1,"aé😀"] [2,"18446744073709551615"] [null,null]`, ""},
		{"the last member counts", events, `{"user":{"id":"a"},"id":1,"user":{},"id":2}`, "[2,null]", ""},
		{"compact", `fields: {j: json, l: list, e: {type: int, from: "l[0]"}}`, `{"j": {"a b": [1, "\" ,]"]}, "l": [ 1, null, [ ], {"a": 2} ]}` + "\n" + `{"l":[ ]}`, `[{"a b":[1,"\" ,]"]},[1,null,[],{"a":2}],1] [null,[],null]`, ""},
		{"unix time", "fields: {t: {type: time, format: unix_ms}}", "{\"t\":1500}\n{\"t\":1767225600000000}\n{\"t\":\"7\"}", `["1970-01-01T00:00:01.5Z"] ["1970-01-01T00:00:00.007Z"]`, `f:2: field "t"`},
		{"object for a string", events, `{"user":{"id":{}}}`, "", `field "user": cannot read "{}" as string`},
		{"array above objects", events, "[{\"id\":1}]\n{\"id\":2}\n", "[2,null]", "f:1: this is a JSON array"},
		{"first line cut short", events, "{\n{\"id\":2}\n", "[2,null]", "f:1: "},
		{"rubbish", events, `{"id":1},`, "", "column 9"},
		{"deepest", events, deep(255), "[null,null]", ""},
		{"too deep", events, deep(256), "", "limit of 256"},

		{"groups", `pattern: '^(?P<a>\w+)(?: (?P<b>\d+))?$'`, "x 1\n\ny\n!\n", `["x","1"] ["y",null]`, "f:4: the line \"!\" does not match"},
		{"typed groups", `pattern: '(?P<n>\d+)|none', fields: {size: {type: int, from: n}}`, "is 12\nnone\n", "[12] [null]", ""},
	})
}

// readCase is a text, with the rows and a part of the messages that it gives.
type readCase struct{ name, options, text, rows, message string }

func checkReads(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			in := mustInput(t, c.options)
			got := readAll(in, c.text)
			if rows := strings.Join(got.rows, " "); rows != c.rows {
				t.Errorf("rows are %s, want %s", rows, c.rows)
			}
			if message := got.messages(); !strings.Contains(message, c.message) || (message == "") != (c.message == "") {
				t.Errorf("message is %q, want %q", message, c.message)
			}
			unread := readAll(in, c.text, make([]bool, len(in.Schema()))...)
			if len(unread.rows) != len(got.rows) || unread.messages() != got.messages() {
				t.Errorf("with no field needed: %d rows and %q", len(unread.rows), unread.messages())
			}
		})
	}
}

// stopper takes rows until the first bad record, as a run does by default.
type stopper struct{ result }

func (*stopper) Reject(bad *plugins.BadRecord) error { return bad }

func TestNoLaterRowComesBeforeTheFirstBadRecord(t *testing.T) {
	var out stopper
	text := strings.NewReader("name,age\nAnn,31\nname,age\nBob,4\nx,old\nCy,5\ny\n")
	err := drain(mustInput(t, people).NewReader(text, Cursor{}, Origin{Name: "f"}), &out)
	if rows := strings.Join(out.rows, " "); rows != annBob || err == nil || !strings.HasPrefix(err.Error(), "f:5: ") {
		t.Errorf("got %s and %v", rows, err)
	}
}

func TestAMisspeltMemberIsWarnedOfOnce(t *testing.T) {
	for text, want := range map[string]string{
		`{"userId":1}`:                      "from: userId}",
		`{"User":{"ID":1}}`:                 "from: User.ID}",
		`{"user_id":null}`:                  "",
		`{"n":2,"rows":[{"user_id":1},{}]}`: "elements of its array",
		`{"user":{"age":1}}`:                "",
	} {
		var log strings.Builder
		in, origin := mustInput(t, "fields: {user_id: int}"), Origin{Log: slog.New(slog.NewTextHandler(&log, nil))}
		for range 2 {
			if err := drain(in.NewReader(strings.NewReader(text), Cursor{}, origin), &result{}); err != nil {
				t.Fatal(err)
			}
		}
		if got := log.String(); !strings.Contains(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
			t.Errorf("%s: logged %q, want %q", text, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	for kind, cases := range map[string]map[string]string{
		"int": {
			"42": "42", "42.0": "42", "+7": "7", "007": "7", "1e3": "1000", "1.2345E+4": "12345", "-0.0": "0", "": "null",
			"9223372036854775807": "9223372036854775807", "-9223372036854775808": "-9223372036854775808",
			"9223372036854775808": "", "42.5": "", "1.23E+18": "", "1e99999999999": "", "1e-2": "", "0x10": "", "1_0": "", "-": "",
		},
		"float": {"0.1": "0.1", ".5": "0.5", "5.": "5", "-1e-2": "-0.01", "NaN": "", "inf": "", "1e999": "", "0x1p2": "", ".": "", "1e": ""},
		"bool":  {"TRUE": "true", "No": "false", "1": "true", "2": ""},
		"time":  {"2026-01-02 03:04:05+01:00": `"2026-01-02T02:04:05Z"`, "01/02/2026": ""},
		"list":  {`[1, "a"]`: `[1,"a"]`, "1": "", "[": ""},
		"json":  {"null": "null", `{"a": 1}`: `{"a":1}`, "a": ""},
	} {
		def, _ := define(FieldOptions, "fields: {x: "+kind+"}")
		fields := NewFields(def)
		for text, want := range cases {
			out, got := tuple.NewVector(fields.Schema()[0].Type), ""
			if err := fields.Parse(0, []byte(text), out); err == nil || out.Len() > 0 {
				got = string(out.FormatJSON(nil, 0))
			}
			if got != want {
				t.Errorf("%q as %s is %q, want %q", text, kind, got, want)
			}
		}
	}
}

func TestMistakesInOptions(t *testing.T) {
	for options, want := range map[string]string{
		"format: csv":                                "needs `fields`",
		events + ", delimiter: x":                    "`delimiter` is an option of csv and tsv",
		people + ", delimiter: ab":                   "one ASCII character",
		people + ", thousands: .":                    "must differ",
		"format: lines, fields: {a: int}":            "format lines has one field",
		people + ", quote: x":                        "quote must be",
		people + ", comment: '//'":                   "one ASCII character",
		"multiline: true":                            "takes a pattern",
		events + ", multiline: x":                    "an option of lines and regex",
		people + ", escape: ','":                     "must differ",
		people + ", envelope: container":             "cannot be read from a container's log",
		"format: syslog, fields: {hots: string}":     `did you mean "host"`,
		`fields: {a: {type: time, format: "%H:%M"}}`: "has no year",
		"encoding: klingon":                          "unknown encoding",
		"pattern: a":                                 "no named group",
		"pattern: '(?P<id>a)', fields: {ids: int}":   `did you mean "id"`,
		"fields: {a: {from: b}}":                     "needs a type",
		"fields: {a: {meta: paht}}":                  `did you mean "path"`,
		"fields: {a: {type: int, zone: UTC}}":        "type time",
		"fields: {a: {type: time, zone: Mars}}":      "Mars",
	} {
		def, doc := define(spoutOptions, "{"+options+"}")
		NewInput(def, "", fileMeta)
		if found := doc.Diagnostics(); len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: got %v, want %q", options, found, want)
		}
	}
}

func TestFormatFollowsExtension(t *testing.T) {
	def, _ := define(InputOptions, "fields: {a: int}")
	for path, want := range map[string]string{"a.CSV": "csv", "*.tsv.gz": "tsv", "a.ndjson.zst": "jsonl", "": "jsonl"} {
		if got := NewInput(def, path, nil).name; got != want {
			t.Errorf("%q is read as %s, want %s", path, got, want)
		}
	}
}

// Lines of one shape are read in groups, and each must still give what it gives alone.
func TestOddLinesAmongThoseOfOneShape(t *testing.T) {
	in := mustInput(t, `fields: {s: string, n: int, o.x: float, absent: string}`)
	usual := `{"n":120,"skip":"text","s":"word","o":{"x":3}}`
	edits := []string{"", "0", ".5", "-", " ", `"`, `\`, `\n`, ",", "}", "\x01", "null", "[]", "NaN", "é"}
	random := rand.New(rand.NewPCG(3, 0))
	for _, lineEnd := range []string{"\n", "\r\n"} {
		var text strings.Builder
		var rows []string
		bad := 0
		for i := range 5000 {
			line := usual
			switch at := random.IntN(len(line)); random.IntN(12) {
			case 0:
				line = line[:at] + edits[random.IntN(len(edits))] + line[min(len(line), at+random.IntN(4)):]
			case 1:
				line = []string{"", `{"absent":"here"}`}[i%2]
			default:
				line = strings.Replace(line, "120", strconv.Itoa(i), 1)
			}
			alone := readAll(in, "{}\n"+line+"\n")
			rows, bad = append(rows, alone.rows[1:]...), bad+len(alone.bad)
			text.WriteString(line + lineEnd)
		}
		if got := readAll(in, "{}\n"+text.String()); !slices.Equal(got.rows[1:], rows) || len(got.bad) != bad {
			t.Errorf("got %d rows and %d bad records, which are not the %d and %d of single lines", len(got.rows)-1, len(got.bad), len(rows), bad)
		}
	}
}

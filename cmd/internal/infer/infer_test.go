package infer

import (
	"bytes"
	"compress/gzip"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// describe returns a file's layout on one line, then its notes or its error.
func describe(t testing.TB, name, content string) (layout, notes string) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	l, err := File(path)
	if err != nil {
		return "", err.Error()
	}
	var parts []string
	for _, option := range l.Options {
		parts = append(parts, option.Key+"="+option.Value)
	}
	if l.NilValues != nil {
		parts = append(parts, "nil_values="+strings.Join(l.NilValues, ","))
	}
	for _, f := range l.Fields {
		parts = append(parts, f.Name+": "+f.definition())
	}
	return strings.Join(parts, " "), strings.Join(l.Notes, "\n")
}

func TestCSVColumnsKeepTheirData(t *testing.T) {
	for cells, want := range map[string]string{
		"1|-20||0":                             "int",
		"1|2.5|-.5|1e-07|1.5E+20":              "float",
		"0.30000000000000004|1.500":            "float",
		"12|007":                               "string",
		"00.5":                                 "string",
		"+4420794600":                          "string",
		"1234567890123456789":                  "string",
		"12345678901234567890123":              "string",
		"0.5|1234567890123456":                 "string",
		"1234567890.123456789012":              "string",
		"1.5e999":                              "string",
		"12E3":                                 "string",
		"1|N/A":                                "{type: int, nil_values: [N/A]}",
		"1|inf":                                "string",
		"NA|DE":                                "string",
		"1|x|N/A":                              "string",
		"1|-":                                  `{type: int, nil_values: ["-"]}`,
		"$1.50":                                "string",
		`"1,234"|"12,345"`:                     "string",
		"TRUE|false":                           "bool",
		"NO|yes":                               "string",
		"2026-01-02|2026-01-02T03:04:05+01:00": "time",
		"2026-01-02|9999-12-31":                `{type: time, nil_values: ["9999-12-31"]}`,
		"20260102":                             "int",
		"5 Mar 2026":                           "time",
		"01/02/2026|03/04/2026":                "string",
		"01/02/2026|13/04/2026":                `{type: time, format: "%d/%m/%Y"}`,
		"1/2/2026 3:04 PM|4/13/2026 11:00 AM":  `{type: time, format: "%m/%d/%Y %I:%M %p"}`,
		"13/04/2026|04/13/2026":                "string",
		"13/04/26":                             "string",
		"":                                     "string",
	} {
		layout, notes := describe(t, "a.csv", "k,v\nx,"+strings.ReplaceAll(cells, "|", "\nx,")+"\n")
		if want := "format=csv k: string v: " + want; layout != want || notes != "" {
			t.Errorf("%s:\n got %s %s\nwant %s", cells, layout, notes, want)
		}
	}
}

func littleEndian(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "format=csv item: string n: int"
	checkLayouts(t, []layoutCase{
		{"a.csv", "\ufeffItem,N\r\nrope,1\r\n,\r\n", plain, ""},
		{"a.csv", "item,n\rrope,1", plain, ""},
		{"a.csv", "item, n\nrope, 1\nitem, n\n\"a,\nb\", 2\n", plain, ""},
		{"a.csv", "item,n,,\nrope,1,,\n", plain, ""},
		{"A.CSV.GZ", gzipped("item,n\nrope,1\n"), plain, ""},
		{"export", "item,n\nrope,1\n", plain, ""},
		{"a.csv", "Sales,\n,\nitem,n\nrope,1\n", plain, `1 row(s) above the headings are passed over, starting with "Sales`},
		{"a.csv", "Sales\nitem,n\nrope,1\n", plain, "above the headings"},
		{"a.csv", "item,n\nrope,1\nlamp,2\nTotal\n", plain, "1 of 3 records cannot be read"},
		{"a.csv", "item,n\nrope,1\nTotal,1\n", plain, "looks like a total"},
		{"a.csv", "item,n\ncaf\xe9,1\n", "format=csv encoding=windows-1252 item: string n: int", "is a guess"},
		{"a.txt", littleEndian("\ufeffitem\tn\r\ncafé\t1\r\n"), "format=tsv item: string n: int", ""},
		{"a.txt", littleEndian("item\tn\r\ncafé\t1\r\n"), "format=tsv encoding=utf-16le item: string n: int", "is a guess"},
		{"a.tsv", "a\tb\tc\n1\t\t3\n", "format=tsv a: int b: string c: int", ""},
		{"a.csv", "sep=;\nitem;n\nrope;1\n", "format=csv delimiter=; item: string n: int", ""},
		{"a.csv", "a;b\n1,5;1.234\n2,25;12\n", "format=csv delimiter=; decimal=, thousands=. a: float b: int", ""},
		{"a.csv", "a;b\n1\u202f234,5;x\n", "format=csv delimiter=; decimal=, thousands=  a: float b: string", ""},
		{"a.csv", "a;b\n1.234;5\n", "format=csv delimiter=; a: string b: int", ""},
		{"a.csv", "a,b\n\"1,234.50\",\"2,000\"\n", "format=csv thousands=, a: float b: int", ""},
		{"a.csv", "price\n1,5\n2,25\n", "format=csv delimiter=; decimal=, price: float", ""},
		{"a.csv", "name\nAnn\n", "format=csv name: string", ""},
		{"a.csv", "item,n\n", "format=csv item: string n: string", ""},
		{"a.csv", "rope,1\nlamp,2\n", "format=csv header=false column_1: string column_2: int", "looks like data"},
		{"a.csv", "land,2024,2025\nx,1,2\n", `format=csv land: string _2024: {type: int, from: "2024"} _2025: {type: int, from: "2025"}`, ""},
		{"a.csv", ",a\n0,x\n", `format=csv column_1: {type: int, from: ""} a: string`, ""},
		{"a.csv", "a,b,a\n1,2,3\n", "format=csv b: int", "column 3 is left out"},
		{"a.csv", "id,ID\n1,2\n", "format=csv id: int id_2: {type: int, from: ID}", ""},
		{"a.csv", "version,n\n1.10,1\n", "format=csv version: string n: int", ""},
		{"a.csv", "Unit Price (€),in,${X},\"a: #b\nc\",Größe\n1,2,3,4,5\n",
			`format=csv unit_price: {type: int, from: "Unit Price (€)"} in_: {type: int, from: in} x: {type: int, from: "$${X}"} a_b_c: {type: int, from: "a: #b\nc"} größe: int`, ""},
		{"a.tsv", "item\tn\n\"rope\t1\nlamp\t2\n12\"\t3\n", "format=tsv quote=none item: string n: int", "plain text"},
		{"a.csv", "item,n\n\"rope,1\nlamp,2\n", "format=csv quote=none item: string n: int", "plain text"},
		{"a.csv", "# columns: n,item\nitem,n\nrope,1\n", "format=csv comment=# item: string n: int", "as comments"},
		{"a.csv", "# logger\nitem,n\na,1\n# restarted\nb,2\n#c,40\n", "format=csv comment=# item: string n: int", "as comments"},
		{"a.csv", "# colours\nitem,n\n#fff,1\n#000,2\nred,3\n", "format=csv comment=none item: string n: int", "above the headings"},
		{"a.csv", "#item,n\nrope,1\n", `format=csv item: {type: string, from: "#item"} n: int`, ""},
		{"a.csv", "item,n\n#1,1\nrope,2\n", plain, ""},
		{"a.log", "started, ok\nstopped, ok\n", "format=lines line: string", "found no columns"},

		{"a.jsonl", `{"n":1,"x":1,"zip":"01","s":"5","at":"2026-01-02"}` + "\n\n" + `{"x":1.5,"ok":true,"n":null}`,
			"format=jsonl n: int x: float zip: string s: string at: time ok: bool", ""},
		{"a.txt", `{"id":12345678901234567890,"userName":1}`, "format=jsonl id: string userName: int", ""},
		{"a.json", `{"u":{"id":1,"tags":["a"]},"e":{},"v":1,"w":1,"z":null}` + "\n" + `{"u":null,"v":"a","w":[1]}`,
			"format=jsonl u_id: {type: int, from: u.id} u_tags: {type: list, from: u.tags} e: json v: string w: json z: json", ""},
		{"a.jsonl", `{"a":{"b.c":1},"x.y":{"z":1},"@t":1}`, `format=jsonl a: json x_y: {type: json, from: x.y} t: {type: int, from: "@t"}`, ""},
		{"a.jsonl", "{\"a\":1}\n{\"a\":", "format=jsonl a: int", "1 of 2 records cannot be read"},

		{"a.csv", " \n", "", "it is empty"},
		{"a.xlsx", "PK\x03\x04", "", "save it as CSV"},
		{"a.csv", gzipped("a"), "", "name ends in .gz"},
		{"a.csv", "abcdefgh\x00\x00", "", "not text"},
	})
}

type layoutCase struct{ name, content, layout, note string }

func checkLayouts(t *testing.T, cases []layoutCase) {
	t.Helper()
	for _, c := range cases {
		layout, notes := describe(t, c.name, c.content)
		if layout != c.layout || !strings.Contains(notes, c.note) || c.note == "" && notes != "" ||
			strings.Contains(notes, "cannot be read") != strings.Contains(c.note, "cannot be read") {
			t.Errorf("%.200q:\n got %s (%s)\nwant %s (%s)", c.content, layout, notes, c.layout, c.note)
		}
	}
}

func TestTextAsItIsExported(t *testing.T) {
	const plain = "format=csv item: string n: int"
	checkLayouts(t, []layoutCase{
		{"a.json", "[\n  {\"a\": 1},\n  {\"b\": true}\n]", "format=jsonl a: int b: bool", ""},
		{"export", "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}", "format=jsonl a: int", ""},
		{"a.json", `{"rows": [{"a": 1}]}`, "format=jsonl rows: list", "the file is one record"},
		{"a.json", "// orders\n[\n{\"a\": 1},\n", "", "a.json:1: invalid JSON"},
		{"a.json", `[{"a": 1}, {"a"`, "", "cut short"},
		{"a.log", "1}\n{\"a\":1}\n{\"a\":2}\n", "format=jsonl a: int", "1 of 3 records cannot be read"},
		{"a.json", `{"x":NaN,"s":NaN,"t":"NaN","n":"N/A"}` + "\n" + `{"x":1.5,"s":"a","t":"b","n":1}`,
			"format=jsonl x: {type: float, nil_values: [NaN]} s: {type: string, nil_values: [NaN]} t: string n: {type: int, nil_values: [N/A]}", ""},
		{"a.jsonl", strings.Repeat("\x00", 9000) + "{\"a\":1}\n\x00\x00\x00{\"a\":2}\n", "format=jsonl a: int", ""},
		{"a.csv", `1,"say \"hi\", ok",5` + "\n" + `2,\N,6` + "\n" + `3,"c:\\tmp",\N`,
			`format=csv escape=\ header=false nil_values=\N column_1: int column_2: string column_3: int`, "as an escape"},
		{"a.csv", "item,n\na\\,b,1\nc\\\nd,2\n", `format=csv escape=\ item: string n: int`, "as an escape"},
		{"a.tsv", "item\tn\na\\tb\t\\N\nc\t1\n", `format=tsv escape=\ nil_values=\N item: string n: int`, "as an escape"},
		{"a.tsv", "item\tn\na\\tb\t\\N\n\"c\t1\nd\t2\n", `format=tsv quote=none escape=\ nil_values=\N item: string n: int`, "as an escape"},
		{"a.csv", "1,\\N\n2,3\n", `format=csv header=false nil_values=\N column_1: int column_2: int`, "looks like data"},
		{"a.csv", "1,NULL\n2,3\n", `format=csv header=false column_1: int column_2: {type: int, nil_values: ["NULL"]}`, "looks like data"},
		{"a.csv", "EU,NA\n2,3\n", "format=csv eu: int na: int", ""},
		{"a.jsonl", `{"x":1e22}`, "format=jsonl x: float", ""},
		{"a.csv", "item,n\nc:\\tmp,\\N\nx,1\n", `format=csv nil_values=\N item: string n: int`, ""},
		{"a.csv", "item,n\n\\\\nas\\tmp\\,1\n", plain, ""},
		{"a.csv", "item,n\nrope\nlamp,2\n", "format=csv short_rows=pad item: string n: int", "1 row(s) lack"},
		{"a.csv", "a,b,c\nx,1\ny,2\nz,3\nw,4,5\n", "format=csv short_rows=pad a: string b: int c: int", "3 row(s) lack"},
		{"a.csv", "item,n\ncafé crème\xff,1\n", "format=csv invalid_utf8=replace item: string n: int", "U+FFFD"},
		{"a.csv", "price,weight,cost,fee\n1.10,1.10,1.5,0.00\n2.00,2.00,1.25,NA\n",
			"format=csv price: {type: decimal, scale: 2} weight: float cost: float fee: {type: decimal, scale: 2, nil_values: [NA]}", ""},
	})
}

func TestASampleIsWaryOfCodes(t *testing.T) {
	row := "12345,1," + strings.Repeat("é", 2000) + "\n"
	layout, notes := describe(t, "a.csv", "zip,n,text\n"+strings.Repeat(row, sampleBytes/len(row)+2)+"01234,1,x\n")
	if layout != "format=csv zip: string n: int text: string" || !strings.HasPrefix(notes, "the types fit the first 8 MiB") || strings.Contains(notes, "\n") {
		t.Errorf("got %s (%s)", layout, notes)
	}
}

func TestTheSpoutReadsEveryValueAsItsInferredType(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("0|1|12|123|000|2026|13|-|+|.|,| |'|e5|E+18|/|:|T|Z|\u00a0|\u2212|Mar| PM|99999999999", "|")
	for range 400 {
		var content strings.Builder
		content.WriteString("a;b;c;d;e\nx")
		for range 4 {
			content.WriteString(";")
			for range 1 + random.IntN(4) {
				content.WriteString(parts[random.IntN(len(parts))])
			}
		}
		if layout, notes := describe(t, "a.csv", content.String()); layout == "" || strings.Contains(notes, "cannot be read") {
			t.Errorf("%q: %s (%s)", &content, layout, notes)
		}
	}
}

// Whatever the file holds, the loader accepts what is declared for it.
func FuzzFile(f *testing.F) {
	f.Add("a;\"b\n\"\n1,5;01/02/2026\n")
	f.Add(`{"a":{"b":[1]},"":1e5}`)
	f.Add("a=1 \"b c\"=\\N d\n")
	f.Add("2026-03-01T10:00:00Z stdout F {\"time\":NaN}\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.csv", "a.log"} {
			if _, notes := describe(t, name, content); strings.HasPrefix(notes, "its fields cannot be declared") {
				t.Error(notes)
			}
		}
	})
}

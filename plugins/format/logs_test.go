package format

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"tridentctl/plugins"
)

const (
	traces    = `multiline: '^\d'`
	wrapped   = "envelope: container, "
	statuses  = "format: logfmt, fields: {status: int, msg: string, cached: bool}"
	tagged    = "format: syslog, fields: {host: string, app: string, pid: string, message: string}"
	mysql     = `format: csv, header: false, escape: '\', nil_values: ['\N'], fields: {text: string, n: int}`
	streamsOf = wrapped + "format: lines, fields: {line: string, stream: {meta: stream}}"
)

// cri returns a line of a container's log, written so many milliseconds after a fixed time.
func cri(ms int, rest string) string {
	return time.Date(2026, 3, 1, 10, 0, 0, ms*1e6, time.UTC).Format(time.RFC3339Nano) + " " + rest + "\n"
}

func docker(stream, text string) string {
	return fmt.Sprintf(`{"log":%s,"stream":%q,"time":"2026-03-01T10:00:00.5Z"}`+"\n", quote(text), stream)
}

func TestLogfmt(t *testing.T) {
	checkReads(t, []readCase{
		{"pairs", statuses, `level=info msg="user signed in" status=200 took=12` + "\n" +
			`status=500 level=error msg="upstream said \"no\" with status=404" took=7` + "\r\n\n" +
			`msg="retry after status=503" level=warn status=429 cached`,
			`[200,"user signed in",null] [500,"upstream said \"no\" with status=404",null] [429,"retry after status=503",true]`, ""},
		{"escapes", statuses, `msg="a\n\u00e9\ud83d\ude00"` + "\n" + `msg="\x41\xff C:\dir"`, `[null,"a\né😀",null] [null,"A� C:\\dir",null]`, ""},
		{"empty and plain values", statuses, "status= msg=\n\tmsg=/a?b=c\"d  \"status\"=1", `[null,"",null] [1,"/a?b=c\"d",null]`, ""},
		{"colour codes", statuses, "\x1b[36mstatus\x1b[0m=\x1b[1;31m500\x1b[m msg=a", `[500,"a",null]`, ""},
		{"a word like a key", statuses, "status=1 bad status", `[1,null,null]`, ""},
		{"without the format", "fields: {status: int}", "status=1\n", "", "set `format`, such as csv, logfmt or syslog"},
		{"prose", statuses, "panic: no status\n", "", "has no key=value pair"},
		{"open quote", statuses, "msg=\"a\nstatus=1\n", "[1,null,null]", "f:1: key \"msg\": a quoted value has no closing quote"},
		{"bare quotes", statuses, `msg="a "b" c"`, "", "text follows a closing quote"},
	})
}

func TestColourCodesChangeNoMatch(t *testing.T) {
	const levels = `pattern: '^\d+ (?P<level>\S+) (?P<rest>.*)'`
	checkReads(t, []readCase{
		{"a first line", traces + ", " + levels, "1 INFO a\n\x1b[31m2 ERROR\x1b[0m b\n at\x1b[K c\n", `["INFO","a"] ["ERROR","b\n at c"]`, ""},
		{"lines keep them", traces, "1\n\x1b[31m2\n\ufeff3\n", `["1"] ["\u001b[31m2"] ["` + "\ufeff" + `3"]`, ""},
		{"inside a group", levels, "1 \x1b[1;31mERROR\x1b[0m a\n2 INFO b\x1b[é\x1b[", `["ERROR","a"] ["INFO","b\u001b[é\u001b["]`, ""},
		{"a pattern that needs them", `pattern: '\x1b\[31m(?P<red>\w+)'`, "a \x1b[31mb\x1b[0m", `["b"]`, ""},
	})
}

func TestSyslog(t *testing.T) {
	checkReads(t, []readCase{
		{"RFC 5424", "format: syslog", "<165>1 2003-08-24T05:14:15.000003-07:00 h app 87 - - \ufeffhi there\n<0>1 - - - - - -\n",
			`["2003-08-24T12:14:15.000003Z","h","app","87","hi there","local4","notice"] [null,null,null,null,null,"kern","emerg"]`, ""},
		{"structured data", "format: syslog, fields: {structured_data: string, message_id: string, message: string, severity: int, facility: int}",
			`55 <34>1 - h a - ID47 [a b="\"] \\"][c] [x]`, `["[a b=\"\\\"] \\\\\"][c]","ID47","[x]",2,4]`, ""},
		{"tags", tagged, strings.Join([]string{
			"<34>Oct 11 22:14:15 h su: a: b", "Oct  1 22:14:15 h sshd(pam)[7]: a", "2026-03-01T10:00:00.1+01:00 h kernel: [1.5] a",
			"Oct 1 22:14:15 app[7]: a", "Oct  1 2026 22:14:15 h Some Name[7]: a", "Oct  1 22:14:15 h last message repeated: 2", "Oct  1 22:14:15 h a[7] b",
		}, "\n"), `["h","su",null,"a: b"] ["h","sshd(pam)","7","a"] ["h","kernel",null,"[1.5] a"] [null,"app","7","a"] ` +
			`["h","Some Name","7","a"] ["h",null,null,"last message repeated: 2"] ["h","a","7","b"]`, ""},
		{"priority", tagged, "<192>Oct 11 22:14:15 h a: b", "", "the priority is not"},
		{"no time", tagged, "hello\n", "", "does not start with a time"},
		{"cut short", tagged, "<1>1 - h a\n<1>1 - h a - - [x y=\"]\n", "", "cut short; it has a time, host, app, pid, message id and structured data\nf:2: the structured data"},
	})
}

func TestATimeWithNoYearIsAtMostADayAfterTheFile(t *testing.T) {
	const line = "format: lines, fields: {line: {type: time, "
	for _, c := range []struct{ options, modified, text, want string }{
		{"format: syslog, fields: {time: time}", "2026-01-01", "Dec 31 23:59:58 host1 cron[1]: a\nJan  1 00:00:02 host1 cron[1]: b\n", "2025-12-31T23:59:58Z 2026-01-01T00:00:02Z"},
		{line + `format: "%b %e %H:%M:%S"}}`, "2025-12-31", "Jan  1 00:00:00\nJan  1 00:00:01\nFeb 29 00:00:00", "2026-01-01T00:00:00Z 2025-01-01T00:00:01Z 2024-02-29T00:00:00Z"},
		{line + `format: "%m%d %H:%M", zone: Europe/Paris}}`, "2026-02-01", "0329 02:30", "2025-03-29T01:30:00Z"}, // skipped by the clocks in 2026
		{line + `format: "%m%d %H:%M", zone: Europe/Paris}}`, "2026-04-01", "0329 02:30\n0230 00:00", ""},
	} {
		modified, _ := time.Parse(time.DateOnly, c.modified)
		out := &result{}
		err := drain(mustInput(t, c.options).NewReader(strings.NewReader(c.text), Cursor{}, Origin{Modified: modified}), out)
		if got := strings.NewReplacer(`["`, "", `"]`, "").Replace(strings.Join(out.rows, " ")); err != nil || got != c.want {
			t.Errorf("%q: got %s, %v, %v", c.text, got, out.bad, err)
		}
	}
}

func TestMultiline(t *testing.T) {
	const trace = "2026-03-01 10:00:00 INFO started\n2026-03-01 10:00:01 ERROR order 17 failed\njava.lang.IllegalStateException: no stock\n" +
		"\tat shop.Cart.pay(Cart.java:41)\n2026-03-01 10:00:02 INFO stopped"
	const levels = `pattern: '^\S+ \S+ (?P<level>\w+) (?P<message>.*)$'`
	checkReads(t, []readCase{
		{"a trace", levels + ", " + traces, trace,
			`["INFO","started"] ["ERROR","order 17 failed\njava.lang.IllegalStateException: no stock\n\tat shop.Cart.pay(Cart.java:41)"] ["INFO","stopped"]`, ""},
		{"without the option", levels, "\tat shop", "", "set `multiline`"},
		{"line ends", traces, "\ufeff1\r\n a\r\n\r\n b\r2\r\n", `["1\n a\n\n b"] ["2"]`, ""},
		{"blank lines", traces, "1 \n\n2\n a\n \n\n", `["1 "] ["2\n a"]`, ""},
		{"no start", traces + ", format: lines, fields: {line: string, at: {meta: offset}}", "\n a\n b\n\x00\x001\n", `[" a\n b",1] ["1",9]`, ""},
		{"places", traces + `, pattern: '^(?P<n>\d)$'`, "1\n2\n x\n3\n4x\n", `["1"] ["3"]`, "`pattern`\nf:5: "},
		{"too long", traces + ", max_record_bytes: 5", "1\n aaaa\n2\n", `["2"]`, "f:1: the record is longer than max_record_bytes"},
	})
}

func TestContainerLogs(t *testing.T) {
	checkReads(t, []readCase{
		{"parts", wrapped + "fields: {ms: int, at: {meta: time}}", cri(0, `stdout F {"ms":5}`) + cri(1, `stdout P {"route":"/b",`) +
			cri(2, `stderr F {"ms":1}`) + cri(3, `stdout F "ms":7}`),
			`[5,"2026-03-01T10:00:00Z"] [1,"2026-03-01T10:00:00.002Z"] [7,"2026-03-01T10:00:00.001Z"]`, ""},
		{"Docker", streamsOf, docker("stdout", "a\t") + docker("stderr", "b\r\n") + docker("stdout", "é\n") +
			`{"stream":"stderr","log":"c","attrs":{},"time":"2026-03-01T10:00:01Z"}`, `["b","stderr"] ["a\té","stdout"] ["c","stderr"]`, ""},
		{"empty lines and returns", streamsOf, cri(0, "stdout F") + "\n" + cri(0, "stdout F 1%\r2%"), `["","stdout"] ["1%\r2%","stdout"]`, ""},
		{"traces of two streams", streamsOf + ", " + traces, cri(0, "stderr F 1") + cri(0, "stdout F 2") + cri(1, "stderr P  a") + cri(1, "stdout F  x") +
			cri(1, "stderr F b") + cri(5000, "stdout F 3") + cri(5001, "stderr F  late"), `["2\n x","stdout"] ["1\n ab","stderr"] ["3","stdout"] [" late","stderr"]`, ""},
		{"other lines", wrapped + statuses, cri(0, "stdout P status=") + "junk\n" + cri(0, "stdout F x"), "", "remove `envelope`\nf:1: field \"status\""},
		{"logfmt without the option", statuses, cri(0, "stdout P status=5") + docker("stdout", "a=1 status=5 b=2\n"), "", "set envelope: container\nf:2: the record is wrapped"},
		{"syslog without the option", tagged, cri(0, "stdout F a: b"), "", "set envelope: container"},
		{"without the option", "fields: {ms: int}", cri(0, `stdout F {"ms":5}`), "", "set envelope: container"},
	})
}

func TestJSONDocuments(t *testing.T) {
	const ids = "fields: {id: int}"
	checkReads(t, []readCase{
		{"one line", ids, "\ufeff" + `[{"id":1},{"s":"]}\"\\","id":2}]`, "[1] [2]", ""},
		{"an object a line", ids, "[\r\n{\"id\":1},\r\n{\"id\":2}\r\n]\r\n", "[1] [2]", ""},
		{"one element", ids, "[\n{\"id\":1}\n]", "[1]", ""},
		{"commas first", ids, "[{\"id\":1}\n,{\"id\":2}\n]", "[1] [2]", ""},
		{"arrays in a row", ids, "[]\n[{\"id\":1}][ ]\n\ufeff[{\"id\":2}]\n", "[1] [2]", ""},
		{"indented objects", ids, "{\n  \"id\": 1\n}{\n \"l\": [\n  {\"id\":7}\n ]\n}\n{\"id\":2}", "[1] [null] [2]", ""},
		{"an array inside", ids, "{\"id\":1,\"l\":[\n{\"id\":7}\n]}\n", "[1]", ""},
		{"a whole record", "fields: {all: {type: json, from: $}, at: {meta: offset}}", "[\n {\n  \"a\": [1,\n 2]\n }\n]", `[{"a":[1,2]},3]`, ""},
		{"bad elements", ids, "[{\"id\":1},\n7,\n{\"id\":\n1,},\n[],{\"id\":2}]", "[1] [2]", "expected an object\nf:3: invalid JSON"},
		{"cut in an element", ids, "[{\"id\":1},\n{\"id\":", "[1]", "stop: f:2: the JSON is cut short"},
		{"cut after an element", ids, "[{\"id\":1},{\"id\":2}\n", "[1]", "stop: f:1: the JSON is cut short"},
		{"cut after a comma", ids, "[{\"id\":1},", "[1]", "stop: f:1: the JSON is cut short"},
		{"open string", ids, "[\n{\"a\":\"b},\n{\"id\":2}]", "", "stop: f:2: invalid JSON: a string has no closing quote"},
		{"extra bracket", ids, "{\n\"id\":1},\"a\":{\"id\":2}}", "[1]", "stop: f:2: invalid JSON"},
		{"too long", ids + ", max_record_bytes: 9", `[{"id":1},{"id":1234}]`, "[1]", "stop: f:1: the JSON value that starts here is longer"},
	})
	for _, first := range []string{`{"id":1,`, `{"id":`, `{"a":[`, `{"a":"b`, `{"id":1`, `[{"id":1}]}`, `[{"id":1}],"a":2}`, "[", "[INFO] up", `1}`} {
		checkReads(t, []readCase{{"first line " + first, ids, first + "\n{\"id\":2}\n{\"id\":3}\n", "[2] [3]", "f:1: "}})
	}
}

func TestTextAsItIsExported(t *testing.T) {
	zeros := strings.Repeat("\x00", 3*pieceBytes)
	checkReads(t, []readCase{
		{"unread NaN", "fields: {id: int}", `{"a":NaN,"b":[Infinity,-Infinity],"id":1}`, "[1]", ""},
		{"NaN in a field", "fields: {s: string}", `{"s":NaN}` + "\n" + `{"s":"NaN"}`, `["NaN"]`, "set nil_values: ['NaN']"},
		{"NaN as nil", "nil_values: [NaN, '-1'], fields: {x: float, s: string, j: json}", `{"x":NaN,"s":NaN,"j":NaN}` + "\n" + `{"x":-1,"s":"NaN"}`, "[null,null,null] [null,null,null]", ""},
		{"zeros before JSON", "fields: {id: int}, max_record_bytes: 20", zeros + "{\"id\":1}\n\x00\x00{\"id\":2}\n" + zeros + "{\"id\":3}\n\x00", "[1] [2] [3]", ""},
		{"zeros before rows", people, "\x00name,age\n\x00\x00\"Ann\",31\n\x00Bob,4\n", annBob, ""},
		{"zeros before later cells", pairs + ", header: false", "a,\x00\nb,\x00c\n\x00\"d,\",\x00\"e\n \x00f,g\n", `["a","\u0000"] ["b","\u0000c"] ["d,","\u0000\"e"] ["\u0000f","g"]`, ""},
		{"zeros before lines", "", "\x00a\n\x00b\x00\n\x00", `["a"] ["b\u0000"]`, ""},
		{"nil values", "format: csv, nil_values: [NA], fields: {a: {type: string, nil_values: []}, b: {type: time, nil_values: ['9999-12-31']}, c: string}",
			"a,b,c\nNA,NA, NA\nx,\"9999-12-31\",9999-12-31\n", `["NA",null,null] ["x",null,"9999-12-31"]`, ""},
		{"without nil values", people, "name,age\nx,N/A\n", "", "set nil_values: ['N/A']"},
		{"MySQL", mysql, `"say \"hi\", ok",5` + "\n" + `\N,6` + "\n" + `"c:\\tmp",\N` + "\n" + `\\N,7`, `["say \"hi\", ok",5] [null,6] ["c:\\tmp",null] ["\\N",7]`, ""},
		{"escaped line ends", mysql, "a\\\nb\\,\\t\\0\\q\\ ,1\nc\r\\\nd\\\r\ne,2\r\n\"\"\"\",3\r", `["a\nb,\t\u0000q ",1] ["c\r\nd\r\ne",2] ["\"",3]`, ""},
		{"escape in a comment", mysql + ", comment: '#'", "# c:\\\na,1\n", `["a",1]`, ""},
		{"last escape", mysql, `a,1\`, "", "ends with an escape"},
		{"without escape", people, "name,age\n\"a \\\"b\\\"\",1\n", "", `set escape: '\'`},
		{"escape without nil values", people + `, escape: '\'`, "name,age\na,\\N\n", "", `set nil_values: ['\N']`},
		{"short rows", "format: csv, short_rows: pad, fields: {c: string, b: int, a: string}", "a,b,c\nx\ny,1\nz,2,\n1,2,3,4\n# note\n", `[null,null,"x"] [null,1,"y"] ["",2,"z"]`, "needs quotes\nf:6: "},
		{"without short rows", people, "name,age\nx\n", "", "set short_rows: pad"},
		{"stray bytes", people + ", invalid_utf8: replace", "name,age\n\"caf\xe9\"\"\",1\né,2\n", `["caf�\"",1] ["é",2]`, ""},
		{"stray bytes in JSON", "invalid_utf8: replace, fields: {s: string, j: json}", "{\"s\":\"\xff\\n\",\"j\":[\"\xff\"]}", `["�\n",["�"]]`, ""},
		{"without invalid_utf8", "", "\xff\n", "", "invalid_utf8: replace"},
	})
}

// cutCases are formats with pieces of text that, in any order, make hard input for them.
var cutCases = []struct {
	options, start string
	parts          []string
}{
	{traces + ", format: lines, fields: {line: string, at: {meta: offset}}", "\ufeff", []string{"1", "2 abc", " x", "\n", "\r\n", "\r", "\n\x00\x00", "\xff"}},
	{streamsOf, "", containerParts},
	{streamsOf + ", " + traces, "", containerParts},
	{"fields: {id: int, at: {meta: offset}}", "[\n {}", []string{`,{"id":1}`, ",\r\n{\r\n\"s\":\"\\\"]\"}", ",7 ", ",[{}]", "]\n[{}", " ", "\r\n", `,{"id":x}`}},
	{mysql + ", quote: '\"', short_rows: pad", "x,1\n", []string{"x,1\n", `\`, `\N`, `"`, ",", "y", "\n", "\r\n", "\"a\\\"\n\",2\n", "\n\x00"}},
	{statuses, "", []string{"msg=", `"`, `\`, " ", "status=1", "u00e9", "\n", "\n\x00"}},
	{"format: syslog", "", []string{"<3>", "1 ", "- ", "[", "]", `"`, "\nMar  1 2026 10:00:00 ", "a", "7", ": ", " ", "\n"}},
}

var containerParts = []string{
	cri(0, "stdout F 1"), cri(0, "stdout F  a"), cri(0, "stdout P 2"), cri(0, "stderr F 3"), cri(0, "stderr F  b"), cri(2000, "stderr P  c"),
	docker("stdout", "4\n"), "junk\n", "\n", "\x00",
}

func TestAnyCutOfALogGivesTheSameRows(t *testing.T) {
	for _, c := range cutCases {
		for _, most := range []string{"20", "1MiB"} {
			in := mustInput(t, c.options+", max_record_bytes: "+most)
			for seed := range uint64(150) {
				random, text := rand.New(rand.NewPCG(seed, 0)), c.start
				for range random.IntN(80) {
					text += c.parts[random.IntN(len(c.parts))]
				}
				want, got := readAll(in, text), readInCuts(t, in, text, random)
				if !slices.Equal(got.rows, want.rows) || got.messages() != want.messages() {
					t.Fatalf("seed %d, %s, %s, %q:\n got %v\nwant %v", seed, c.options, most, text, got, want)
				}
			}
		}
	}
}

func TestARecordWithoutEndIsSkippedAcrossRestarts(t *testing.T) {
	long := strings.Repeat("x", 1000)
	for options, text := range map[string]string{
		traces:                     "1\n2" + strings.Repeat("\n"+long, 3000) + "\n3\n",
		traces + ", format: lines": "1\n2" + strings.Repeat(long, 3000) + "\n x\n3\n",
		wrapped + "format: lines":  cri(0, "stdout F 1") + strings.Repeat(cri(0, "stdout P "+long), 3000) + cri(0, "stdout F x") + cri(0, "stdout F 3"),
		wrapped + traces + ", fields: {line: string}, format: lines": cri(0, "stderr F 1") + cri(0, "stdout F 2") + strings.Repeat(cri(0, "stdout F "+long), 3000) + cri(0, "stdout F 3"),
	} {
		in, out := mustInput(t, options+", max_record_bytes: 2000"), &result{}
		for at := (Cursor{}); at.Offset < int64(len(text)); {
			reader := in.NewReader(strings.NewReader(text[at.Offset:]), at, Origin{Stored: true})
			piece, err := reader.Next(plugins.Limit{}, true)
			if err != nil || piece.Decode(out) != nil || piece.Size() > 2<<20 {
				t.Fatalf("%s: %v", options, err)
			}
			at = reader.Cursor()
		}
		if strings.Join(out.rows, " ") != `["1"] ["3"]` || len(out.bad) != 1 {
			t.Errorf("%s: got %.100v and %.200v", options, out.rows, out.bad)
		}
	}
}

func TestTheLastRecordWaitsForQuiet(t *testing.T) {
	for text, want := range map[string]string{"1\n a\n": `["1\n a"]`, "1\n a\n2": `["1\n a"]`, "1\n a\n b": ""} {
		reader, out := mustInput(t, traces).NewReader(strings.NewReader(text), Cursor{}, Origin{Stored: true}), &result{}
		if _, err := reader.Next(plugins.Limit{}, false); !errors.Is(err, io.EOF) {
			t.Fatalf("%q: got %v before it was quiet", text, err)
		}
		reader.SetQuiet(true)
		if piece, err := reader.Next(plugins.Limit{}, false); err == nil {
			out.err = piece.Decode(out)
		}
		if strings.Join(out.rows, " ") != want || out.err != nil {
			t.Errorf("%q: got %v", text, out)
		}
	}
}

func TestAnArrayIsReadAsAStream(t *testing.T) {
	text := "[" + strings.Repeat(`{"id":1},`, 400_000) + `{"id":1}]`
	source, rows := strings.NewReader(text), rowCounter(0)
	reader := mustInput(t, "fields: {id: int}").NewReader(source, Cursor{}, Origin{Stored: true})
	piece, err := reader.Next(plugins.Limit{}, true)
	if err != nil || source.Len() < len(text)/3 {
		t.Fatalf("%d bytes are left after the first piece: %v", source.Len(), err)
	}
	if err := errors.Join(piece.Decode(&rows), drain(reader, &rows)); err != nil || rows != 400_001 {
		t.Errorf("got %d rows, %v", rows, err)
	}
}

// Whatever the text, the readers do not panic, and give only UTF-8.
func FuzzLogs(f *testing.F) {
	var inputs []*Input
	for i, c := range cutCases {
		inputs = append(inputs, mustInput(f, c.options+", invalid_utf8: replace, max_record_bytes: 200"))
		f.Add(uint8(i), c.start+strings.Join(c.parts, ""))
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		if rows := strings.Join(readAll(inputs[int(format)%len(inputs)], text).rows, ""); !utf8.ValidString(rows) {
			t.Errorf("got %q", rows)
		}
	})
}

func FuzzLogfmtReadsWhatGoQuotes(f *testing.F) {
	f.Add("a \"b\" \\ \x00 é\n status=1 \U000e0001")
	in := mustInput(f, "format: logfmt, fields: {msg: string, status: int}")
	f.Fuzz(func(t *testing.T, value string) {
		got := readAll(in, "msg="+strconv.Quote(value)+" status=2")
		if want := "[" + quote(value) + ",2]"; utf8.ValidString(value) && !slices.Equal(got.rows, []string{want}) {
			t.Errorf("got %v, want %s", got, want)
		}
	})
}

package infer

import (
	"slices"
	"testing"
)

func TestKindsOfLog(t *testing.T) {
	const (
		cri      = "2026-03-01T10:00:00Z stdout "
		meta     = " time: {meta: time} stream: {meta: stream}"
		syslog   = "format=syslog time: time host: string app: string pid: string message: string"
		levelled = "format=regex multiline=" + datedPattern + " pattern=" + levelledPattern + " time: time level: string message: string"
		request  = `::1 - - [01/Mar/2026:10:00:00 +0100] "GET / HTTP/1.1" 304 -`
		access   = ` nil_values=- client: string user: string time: {type: time, format: "%d/%b/%Y:%H:%M:%S %z"} method: string path: string status: int bytes: int`
	)
	checkLayouts(t, []layoutCase{
		{"a.txt", "level=info msg=\"a, b\" took=12\npanic: no luck\nlevel=warn http.Code=429 cached\n",
			"format=logfmt level: string msg: string took: int http_code: {type: int, from: http.Code} cached: bool", "1 of 3 records cannot be read"},
		{"a.logfmt", "n=1\n", "format=logfmt n: int", ""},
		{"messages", "Dec 31 23:59:58 h cron[1]: a, b\nJan  1 00:00:02 h cron[1]: b, c\n", syslog, ""},
		{"syslog.1", "2026-03-01T10:00:00.1+01:00 h kernel: a=1 b=2\n", syslog, ""},
		{"a.log", "<165>1 2003-08-24T05:14:15Z h app 87 - - hi\n", syslog + " facility: string severity: string", ""},
		{"access.log", request + "\n", "format=regex pattern=" + commonPattern + access, ""},
		{"access", request + ` "-" "a, b" 0.1` + "\n", "format=regex pattern=" + combinedPattern + access + " referrer: string agent: string", ""},
		{"a.txt", "2026-03-01 10:00:00,123 - INFO - up\n2026-03-01 10:00:01,000 - ERROR - down\nTraceback:\n  File x\n", levelled, ""},
		{"a.log", "2026-03-01 10:00:00, Info   CBS   up\n", levelled, ""},
		{"a.log", "2026-03-01T10:00:00Z INFO main: up\n", levelled, ""},
		{"a.log", "2026-03-01 10:00:00 up\n\tat x\n", "format=lines multiline=" + datedPattern + " line: string", "joined to the one above"},
		{"export", "2026-03-01T10:00:00Z,a b: c,1\n", "format=csv header=false column_1: time column_2: string column_3: int", "looks like data"},

		{"0.log", cri + "P {\"time\":\n" + cri + "F 5}\n", "envelope=container format=jsonl time: int time_2: {meta: time} stream: {meta: stream}", ""},
		{"0.log", cri + "F a=1 b=x\n", "envelope=container format=logfmt a: int b: string" + meta, ""},
		{"a.json", `{"log":"up\n","stream":"stdout","time":"2026-03-01T10:00:00Z"}`, "envelope=container format=lines line: string" + meta, "found no columns"},
		{"0.log", cri + "F 2026-03-01 10:00:00 ERROR a\n" + cri + "F \tat x\n",
			"envelope=container " + levelled + " time_2: {meta: time} stream: {meta: stream}", ""},
	})
}

func TestOddRequests(t *testing.T) {
	for rest, want := range map[string][]string{
		`"GET /a?b HTTP/1.1" 200 5 "" ""`:                       {"GET", "/a?b", "200", "5", "", ""},
		`"GET /" 200 5 "-" "a \"b\" c" "10.0.0.1"`:              {"GET", "/", "200", "5", "-", `a \"b\" c`},
		`"\x16\x03" 400 0 "-" "-"`:                              {"", "", "400", "0", "-", "-"},
		`"" 400 0 "-" "-"`:                                      {"", "", "400", "0", "-", "-"},
		`"GET /\"a\" 200 1 \"x\" \"y\" HTTP/1.1" 404 9 "-" "-"`: {"GET", `/\"a\"`, "404", "9", "-", "-"},
		`"GET /a\\" 404 9 "-" "c:\\"`:                           {"GET", `/a\\`, "404", "9", "-", `c:\\`},
	} {
		got := combinedLog().FindStringSubmatch("h - Ann Lee [01/Mar/2026:10:00:00 +0000] " + rest)
		if got == nil || !slices.Equal(got[4:], want) {
			t.Errorf("%s: got %q", rest, got)
		}
	}
}

package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
)

// changeLog collects each change as its kind, its key in hex, and its row.
type changeLog struct{ result }

func (l *changeLog) EmitChanges(c *plugins.Changes) error {
	for row, kind := range c.Kinds {
		line := fmt.Sprintf("%s %x", []string{"upsert", "delete", "truncate", "hide"}[kind], c.Keys.Text(row))
		if kind == plugins.Upsert || kind == plugins.Hide {
			line += " " + string(c.Rows.FormatArray(nil, row))
		}
		for _, move := range c.Moves {
			if move.Row == row {
				line += fmt.Sprintf(" from %x", move.OldKey)
			}
		}
		for _, unchanged := range c.Unchanged {
			if unchanged.Row == row {
				line += fmt.Sprintf(" keeps %d at %s", unchanged.Field, c.Where(row))
			}
		}
		for _, link := range c.Links {
			if link.Row == row {
				line += " link " + string(link.ID)
			}
		}
		l.rows = append(l.rows, line)
	}
	return nil
}

func defineChanges(options []config.Field, yaml string) (config.Value, *config.Document) {
	return define(slices.Concat(options, EnvelopeOptions), "{"+yaml+"}")
}

func readChanges(t testing.TB, v, events string) *changeLog {
	def, doc := defineChanges(InputOptions, "envelope: debezium, key: [id], fields: {id: string, v: "+v+"}")
	in, out := NewInput(def, "", nil), &changeLog{}
	if doc.HasErrors() || !in.EmitsChanges() {
		t.Fatal(doc.Diagnostics())
	}
	out.err = drain(in.NewReader(strings.NewReader(events), Cursor{}, Origin{Name: "f", Stored: true}), out)
	return out
}

func TestChangeEvents(t *testing.T) {
	const create = `{"op":"c","before":null,"after":{"id":"a","v":1}}`
	for _, c := range []struct{ events, want, message string }{
		{create + "\n\n" + `{"op":"r","after":{"id":"b"}}`, `upsert 0261 ["a",1]; upsert 0262 ["b",null]`, ""},
		{`{"schema":null,"payload":` + create + `}`, `upsert 0261 ["a",1]`, ""},
		{`{"op":"d","before":{"id":"a","v":"junk"},"after":null,"source":{"lsn":7}}` + "\nnull\n" + `{"schema":null,"payload":null}`, "delete 0261 link 7", ""},
		{`{"op":"t"}` + "\n" + `{"op":"m","message":{}}`, "truncate ", ""},
		{`{"op":"u","before":{"id":"a"},"after":{"id":"b","v":2}}`, `upsert 0262 ["b",2] from 0261`, ""},
		{`{"op":"u","before":{"v":1},"after":{"id":"b","v":2}}`, `upsert 0262 ["b",2]`, ""},
		{"\n" + `{"op":"c","after":{"id":"a","v":"__debezium_unavailable_value"},"source":{"lsn":7}}`, `upsert 0261 ["a",null] keeps 1 at f:2 link 7`, ""},
		{`{"op":"u","after":{"id":"a","v":"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="},"source":{"lsn":7}}`, `upsert 0261 ["a",null] keeps 1 at f:1`, ""},
		{`{"op":"u","after":{"id":"a","v":"x"}}` + "\n{\n" + create, `hide 0261 ["a",null]; upsert 0261 ["a",1]`, "f:1: field \"v\": cannot read \"x\" as int"},
		{`{"op":"c","after":{"v":1}}` + "\n" + create, `upsert 0261 ["a",1]`, "f:1: the event's `after` has no value for \"id\""},
		{`{"op":"c","after":{"id":{}}}`, "", "f:1: the key in `after`"},
		{`{"op":"u","after":null}`, "", "`after` is not an object"},
		{`{"op":"d","before":null}`, "", "REPLICA IDENTITY"},
		{`{"op":"x"}`, "", "`op` is \"x\""},
		{`{"id":"a","v":1}`, "", "ExtractNewRecordState"},
		{`{"schema":7,"payload":` + create + `}`, "", "`schema` is not one of Kafka Connect's"},
	} {
		got := readChanges(t, "int", c.events)
		if rows, message := strings.Join(got.rows, "; "), got.messages(); rows != c.want || !strings.Contains(message, c.message) || (message == "") != (c.message == "") {
			t.Errorf("%s\n got %s (%s)\nwant %s (%s)", c.events, rows, message, c.want, c.message)
		}
	}
}

func TestValuesOfChangeEvents(t *testing.T) {
	const (
		money   = "{type: decimal, scale: 2}"
		cents   = `org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"type":"bytes`
		times   = "io.debezium.time."
		connect = "org.apache.kafka.connect.data."
	)
	for _, c := range []struct{ field, encoding, value, want string }{
		{money, cents, `"Jxo="`, "100.10"},
		{money, cents, `"/w=="`, "-0.01"},
		{money, cents, `"1234"`, "-26588.24"},
		{money, cents, "12.5", "12.50"},
		{money, cents, `"J!o="`, "not one of Debezium's decimals"},
		{"float", cents, `"Jxo="`, "100.1"},
		{"string", cents, `"Jxo="`, `"100.10"`},
		{"int", cents, `"ASw="`, "3"},
		{"{type: decimal, scale: 1}", cents, `"AQ=="`, "`scale`"},
		{money, connect + "Decimal", `"AQ=="`, "no scale"},
		{"{type: decimal, scale: 3}", "", `{"scale":3,"value":"/0Oesg=="}`, "-12345.678"},
		{money, "", `{"scale":-2,"value":"AQ=="}`, "100.00"},
		{money, "", `{"scale":2000000000,"value":"AQ=="}`, "not one of Debezium's decimals"},
		{money, "", `"100.10"`, "100.10"},
		{money, "", `"1e10"`, "encoded decimals"},
		{money, "", `"1000"`, "1000.00"},
		{money, "", "1.0E9", "1000000000.00"},
		{money, "", `"Jxo="`, "use decimal.handling.mode=string"},

		{"time", times + "Date", "-1", `"1969-12-31T00:00:00Z"`},
		{"string", connect + "Date", "20516", `"2026-03-04"`},
		{"int", times + "Date", "20516", "20516"},
		{"time", times + "Timestamp", "-1", `"1969-12-31T23:59:59.999Z"`},
		{"time", connect + "Timestamp", "1500", `"1970-01-01T00:00:01.5Z"`},
		{"{type: time, format: unix_ms}", times + "MicroTimestamp", "1", `"1970-01-01T00:00:00.000001Z"`},
		{"{type: time, zone: Asia/Tokyo}", times + "NanoTimestamp", "1", `"1969-12-31T15:00:00.000000001Z"`},
		{"time", times + "MicroTimestamp", "9223372036825200000", "cannot read"},
		{"string", times + "MicroTime", "3600000001", `"01:00:00.000001"`},
		{"time", times + "Time", "1", "time of day"},
		{"{type: time, format: unix_us}", times + "ZonedTimestamp", `"2026-03-04T03:06:07+01:00"`, `"2026-03-04T02:06:07Z"`},
		{"time", "", `"1969-12-31Z"`, `"1969-12-31T00:00:00Z"`},
		{"{type: time, format: unix_us}", "", "1", `"1970-01-01T00:00:00.000001Z"`},
		{"time", "", "20260304", "its unit is not known"},

		{"json", "io.debezium.data.Json", `"{\"a\": 1}"`, `{"a":1}`},
		{"list", "", `"[1]"`, "[1]"},
		{"json", "other", `"[1]"`, `"[1]"`},
		{"json", "", `"text"`, `"text"`},
		{"list", "", `["__debezium_unavailable_value"]`, "keeps 1"},
		{"list", "", `["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]`, "keeps 1"},
		{"list", "", `["X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="]`, "keeps 1"},
		{"list", "", `[95.0,95.0,100.0,101.0,98.0,101.0,122.0,105.0,117.0,109.0,95.0,117.0,110.0,97.0,118.0,97.0,105.0,108.0,97.0,98.0,108.0,101.0,95.0,118.0,97.0,108.0,117.0,101.0]`, "keeps 1"},
	} {
		event := `{"op":"c","after":{"id":"a","v":` + c.value + `}}`
		if c.encoding != "" {
			event = `{"schema":{"fields":[{"field":"after","fields":[{"field":"v","name":"` + c.encoding + `"}]}]},"payload":` + event + `}`
		}
		got := readChanges(t, c.field, event)
		isText := strings.ContainsAny(c.want, " `")
		if all := strings.Join(got.rows, "") + got.messages(); isText && !strings.Contains(all, c.want) || !isText && all != `upsert 0261 ["a",`+c.want+"]" {
			t.Errorf("%s as %s under %q: got %s, want %s", c.value, c.field, c.encoding, all, c.want)
		}
	}
}

func TestChangeEventsInMessages(t *testing.T) {
	def, _ := defineChanges(MessageInputOptions, "envelope: debezium, key: id, fields: {id: string, n: int, at: {meta: offset}}")
	out := &changeLog{}
	out.err = NewMessageInput(def, fileMeta).Decode(newMail(
		null, "{\n\"op\":\"c\",\"after\":{\"id\":\"a\",\"n\":1}}", "{", `{"op":"d","before":{"id":"a"}}`, null, `{"op":"c","after":{"id":"b","n":true}}`,
	), nil, out)
	want := []string{`upsert 0261 ["a",1,1]`, "delete 0261", `hide 0262 ["b",null,5]`}
	if !slices.Equal(out.rows, want) || out.err != nil || !slices.EqualFunc(out.bad, []string{`#5: field "n"`, "#2: "}, strings.HasPrefix) {
		t.Errorf("got %q, %s", out.rows, out.messages())
	}
}

func TestMistakesInEnvelopes(t *testing.T) {
	for options, want := range map[string]string{
		"envelope: debezium, fields: {id: int}":                        "needs `key`",
		"key: [id], fields: {id: int}":                                 "set envelope: debezium",
		"envelope: debezium, key: [di], fields: {id: int}":             "must be listed in `fields`",
		"envelope: debezium, key: [id, id], fields: {id: int}":         "twice",
		"envelope: debezium, key: [p], fields: {p: {meta: path}}":      "`meta` field",
		"envelope: debezium, key: [id]":                                "format lines cannot hold debezium events",
		"envelope: debezium, key: [id], format: csv, fields: {a: int}": "set format: jsonl",
	} {
		def, doc := defineChanges(InputOptions, options)
		NewInput(def, "", fileMeta)
		if found := doc.Diagnostics(); len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: got %v, want %q", options, found, want)
		}
	}
}

// FuzzChangeEvents checks that no event changes how another is read.
func FuzzChangeEvents(f *testing.F) {
	f.Add(`{"schema":{"fields":[{"field":"after","fields":[{"field":"v","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]}]},` +
		`"payload":{"op":"u","before":{"id":"b"},"after":{"id":"a","v":"AQ=="}}}`)
	f.Add(`{"op":"d","before":{"id":1,"v":{"scale":1,"value":""}}}`)
	f.Add(`{"op":"c","after":{"id":"a","v":{"scale":1,"value":"gA=="}}}`)
	const event = `{"op":"c","after":{"id":"z","v":"12"}}` + "\n"
	f.Fuzz(func(t *testing.T, other string) {
		for field, value := range map[string]string{"{type: decimal, scale: 1}": "12.0", "string": `"12"`, "json": "12", "{type: time, format: unix}": `"1970-01-01T00:00:12Z"`} {
			got, want := readChanges(t, field, event+other+"\n"+event), `upsert 027a ["z",`+value+"]"
			if got.err != nil || len(got.rows) < 2 || got.rows[0] != want || got.rows[len(got.rows)-1] != want {
				t.Fatalf("as %s: %q, %s", field, got.rows, got.messages())
			}
		}
	})
}

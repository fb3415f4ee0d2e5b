package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

const someTopic = "brokers: localhost:9092\ntopics: [orders]\n"

func TestKindPicksTheExecutor(t *testing.T) {
	for options, want := range map[string]bool{"": true, "kind: partitioned": false} {
		spout := plugintest.Spout(t, Spout, someTopic+options)
		_, isOpaque := spout.(plugins.OpaqueSpout)
		if _, isPartitioned := spout.(plugins.PartitionedSpout); isOpaque != want || isPartitioned == want {
			t.Errorf("%q gives a %T", options, spout)
		}
	}
}

func TestMetaFieldsHaveTheirTypes(t *testing.T) {
	got := plugintest.Spout(t, Spout, someTopic+"tls: true\nfields: {v: int, at: {meta: time}, k: {meta: key}}").Schema()
	want := tuple.Schema{{Name: "v", Type: tuple.Int}, {Name: "at", Type: tuple.Time}, {Name: "k", Type: tuple.String}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestListsMayBeOneText(t *testing.T) {
	s := plugintest.Spout(t, Spout, "brokers: 'a:1, [::1]:2,c'\ntopics: ['b,a', b]").(opaqueSpout)
	expect(t, s.cluster.brokers, "a:1", "[::1]:2", "c")
	expect(t, s.topics, "a", "b")
}

func TestMistakes(t *testing.T) {
	plugintest.Refuses(t, Spout, map[string]string{
		"brokers: []\ntopics: orders":                             "1:1: `brokers` needs at least one item",
		"brokers: SASL_SSL://a:1\ntopics: orders":                 "1:10: a broker is host:port, not a URL",
		"brokers: a:99999\ntopics: orders":                        "1:10: a broker is host:port",
		"brokers: a:1\ntopics: orders*":                           `2:9: "orders*" cannot name a topic`,
		someTopic + "tls: {cert: me.pem}":                         "3:1: `tls` needs both",
		someTopic + "sasl: {username: me}":                        `3:1: "sasl" needs the key "password"`,
		someTopic + "fields: {p: {meta: path}}":                   `3:20: unknown meta field "path"`,
		someTopic + "format: csv\nheader: true\nfields: {a: int}": "4:9: a message is one row",
	})
}

func TestNoDiagnosticShowsThePassword(t *testing.T) {
	doc := config.Parse("topology.yaml", []byte(someTopic+"sasl: {mechanism: nope, username: me, password: hunter2}"), config.Options{})
	Spout.Configure(doc.Root().As(config.Object(Spout.Options...)))
	if got := doc.Diagnostics(); len(got) != 1 || strings.Contains(got[0].String(), "hunter2") {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsStoredKeepsItsForm(t *testing.T) {
	at := position{cursor{topicID{1, 15: 2}, 3, noEpoch}, 4, start{}}
	const stored = "\x01" + "\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02" +
		"\x00\x00\x00\x00\x00\x00\x00\x03" + "\xff\xff\xff\xff" + "\x00\x00\x00\x00\x00\x00\x00\x04"
	if got, err := decodePosition([]byte(stored)); got != at || err != nil || string(at.encode()) != stored {
		t.Errorf("got %v, %v and %q", got, err, at.encode())
	}
	at.start.mode = startLatestPastRecords
	if got, err := decodePosition(at.encode()); got != at || err != nil || string(at.encode()) != "\x02"+stored[1:]+"\x03" {
		t.Errorf("version 2: got %v, %v and %q", got, err, at.encode())
	}
	at.start = start{startAtTime, 5}
	if got, err := decodePosition(at.encode()); got != at || err != nil || string(at.encode()) != "\x03"+stored[1:]+"\x04\x00\x00\x00\x00\x00\x00\x00\x05" {
		t.Errorf("version 3: got %v, %v and %q", got, err, at.encode())
	}
	marked, err := decodePayload([][]byte{[]byte("\xff\xff\xff\xfd\x00\x00\x00\x01s\xff\xff\xff\xfe\x00\x00\x00\x01h\x00\x00\x00\x01k\x00\x00\x00\x01v")})
	must(t, err)
	expect(t, []string{fmt.Sprintf("%s", marked)}, "[{k v h s}]")
	messages, err := decodePayload([][]byte{[]byte("\xff\xff\xff\xff\x00\x00\x00\x01v")})
	if err != nil || len(messages) != 1 || messages[0].key != nil || string(messages[0].value) != "v" {
		t.Errorf("got %q, %v", messages, err)
	}
	m := marker{destination{"id", "t", "x"}, "s", "out", 2, "c", 1}
	expect(t, []string{string(m.key()), string(m.encode())},
		"t:id", `{"transactional_id":"id","topic":"t","topic_id":"x","store":"s","sink":"out","delivery":2,"checksum":"c","left":1}`)
}

package kafka

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

func TestOptions(t *testing.T) { optionScenarios.run(t, fakeBroker) }

var optionScenarios = scenarios{
	"headers and binary keys": func(t *testing.T, tp *topic) {
		header := func(name, value string) kgo.RecordHeader { return kgo.RecordHeader{Key: name, Value: nullable(value)} }
		must(t, tp.create(1).client().ProduceSync(t.Context(),
			&kgo.Record{Value: []byte("{}"), Key: []byte{255}, Headers: []kgo.RecordHeader{header("a.b", "1"), header("raw", "\xff"), header("a.b", "2")}},
			&kgo.Record{Value: []byte("{}"), Headers: []kgo.RecordHeader{header("a.b", "\xff")}},
			&kgo.Record{Value: []byte("{}"), Headers: []kgo.RecordHeader{header("a.b", ""), header("raw", null)}},
			&kgo.Record{Value: []byte("{}")},
		).FirstErr())
		r := tp.reader().open("fields: {a: {meta: header.a.b}, raw: {meta: header.raw, type: bytes}, k: {meta: key, type: bytes}}")
		expect(t, r.all(), `["2","/w==","/w=="]`, `["",null,null]`, `[null,null,null]`)
		expectPhrases(t, r.bad, "offset 1: the header a.b is not UTF-8 text, so `meta: header.a.b` needs type: bytes")
	},

	"a start at a time": func(t *testing.T, tp *topic) {
		noon := time.Now().Truncate(time.Hour).Add(-5 * time.Hour)
		start := func(hours time.Duration) string {
			return "start: " + noon.Add(hours*time.Hour).UTC().Format(time.RFC3339)
		}
		client := tp.create(2).client()
		for _, r := range []*kgo.Record{
			{Value: []byte("a"), Timestamp: noon.Add(-time.Millisecond)}, {Value: []byte("b"), Timestamp: noon},
			{Value: []byte("c"), Timestamp: noon.Add(-time.Hour)}, {Value: []byte("old"), Timestamp: noon.Add(-time.Hour), Partition: 1},
		} {
			must(t, client.ProduceSync(t.Context(), r).FirstErr())
		}
		r := tp.reader()
		expectStop(t, r.open(start(99)).catchUp(), "is in the future")
		expect(t, r.open(start(1)).all())
		expect(t, r.open(start(0)).all(), "b", "c") // since nothing had been read
		tp.produce(1, "d")
		expect(t, r.open(start(0)).all(), "d")
		for _, earlier := range []string{start(-1), "start: earliest"} {
			expectStop(t, r.open(earlier).catchUp(), "first read under `"+start(0), "cannot bring back")
		}
		if expect(t, r.open(start(2)).all()); !r.log.has("passes over nothing") {
			t.Error("there was no warning")
		}
	},

	"a replaced run publishes no offsets": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a")
		old := tp.reader()
		old.confirm = func() error { return errors.New("replaced") }
		expect(t, old.open("group: "+tp.name).all(), "a")
		tp.produce(0, "b")
		successor := tp.reader().open("group: " + tp.name)
		expect(t, successor.all(), "a", "b")
		for _, r := range []*reader{successor, old} {
			r.source.(plugins.CommitListener).Committed(tp.name+"/0", r.positions[tp.name+"/0"])
			r.close()
		}
		if got := tp.groupOffset(tp.name); got != 2 {
			t.Errorf("the group is at %d", got)
		}
	},

	"only committed offsets are published": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a", "b")
		r := tp.reader().open("group: " + tp.name)
		expect(t, r.all(), "a", "b")
		r.source.(plugins.CommitListener).Committed(tp.name+"/0", r.positions[tp.name+"/0"])
		tp.produce(0, "c")
		await(t, "the offset", func() bool { return tp.groupOffset(tp.name) == 2 })
		r.close()
		expect(t, tp.reader().open("group: "+tp.name).all(), "a", "b", "c")
		if got := tp.groupOffset(tp.name); got != 2 {
			t.Errorf("the group is at %d", got)
		}
	},
}

// groupOffset returns a group's offset in partition 0.
func (tp *topic) groupOffset(group string) int64 {
	admin := tp.admin()
	defer admin.Close()
	var offsets kadm.OffsetResponses
	await(tp.t, "the group's coordinator", func() bool {
		var err error
		offsets, err = admin.FetchOffsets(tp.t.Context(), group)
		return err == nil || errors.Is(err, kerr.GroupIDNotFound)
	})
	return offsets[tp.name][0].At
}

func TestTokensAreFetchedOnceAndOnlyARefusalStops(t *testing.T) {
	answers := make(chan int, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := <-answers
		answers <- status
		if id, secret, _ := r.BasicAuth(); id != "me" || secret != "hunter2" || r.FormValue("scope") != "a b" {
			status = http.StatusUnauthorized
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, `{"access_token":"T","expires_in":3600}`)
	}))
	defer server.Close()
	c := plugintest.Spout(t, Spout, someTopic+fmt.Sprintf(
		"sasl: {mechanism: oauthbearer, token_url: %q, client_id: me, client_secret: hunter2, scope: [a, b], extensions: {pool: p}}", server.URL)).(opaqueSpout).cluster
	login := func(status int) (string, error) {
		answers <- status
		defer func() { <-answers }()
		_, message, err := c.login.Authenticate(t.Context(), "broker")
		return string(message), c.explain(err)
	}
	if _, err := login(http.StatusServiceUnavailable); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
	_, err := login(http.StatusUnauthorized)
	expectStop(t, err, "401", "check `sasl`")
	for _, status := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		message, err := login(status)
		must(t, err)
		expect(t, []string{message}, "n,,\x01auth=Bearer T\x01pool=p\x01\x01")
	}
}

func TestMistakesInOptions(t *testing.T) {
	plugintest.Refuses(t, Spout, map[string]string{
		someTopic + "start: lastest":                                                    `3:8: ` + "`start` is earliest, latest, or a time",
		someTopic + "fields: {h: {meta: header}}":                                       `3:20: unknown meta field "header"`,
		someTopic + "format: avro\nfields: {a: int}":                                    "3:9: format avro needs `registry`",
		someTopic + "fields: {a: int}\nregistry: localhost:8081":                        "4:11: a registry is a URL",
		someTopic + "format: lines\nregistry: http://a":                                 "4:11: `registry` is an option of",
		someTopic + "sasl: {mechanism: oauthbearer, token_url: http://a, client_id: b}": `3:1: "sasl" needs the key "client_secret"`,
		someTopic + "sasl: {username: a, password: b, client_id: c}":                    "3:45: `client_id` does not go with mechanism plain",
	})
}

package kafka

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

type object = map[string]any

// fakeRegistry wants the account me, with the password p@ss.
type fakeRegistry struct {
	*srfake.Registry
	t testing.TB
}

func newRegistry(t testing.TB) fakeRegistry {
	r := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("me:p@ss"))))
	t.Cleanup(r.Close)
	return fakeRegistry{r, t}
}

func (r fakeRegistry) option() string {
	return fmt.Sprintf("registry: {url: %q, username: me, password: p@ss}", r.URL())
}

func (r fakeRegistry) add(subject string, schema sr.Schema) int {
	id, _, err := r.RegisterSchema(subject, schema)
	must(r.t, err)
	return id
}

// serializer registers an Avro schema, and returns what makes its messages.
func (r fakeRegistry) serializer(subject, schema string) func(object) []byte {
	id, parsed := r.add(subject, sr.Schema{Schema: schema}), avro.MustParse(schema)
	return func(value object) []byte {
		message, err := parsed.AppendEncode(framed(id, ""), value)
		must(r.t, err)
		return message
	}
}

func (r fakeRegistry) answerWith(status int) {
	r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "<html>", status)
		return true
	})
}

func framed(id int, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), body...)
}

func (tp *topic) produceValues(values ...[]byte) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Value: value})
	}
	must(tp.t, tp.client().ProduceSync(tp.t.Context(), records...).FirstErr())
}

func expectPhrases(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i, phrase := range want {
		if len(got) != len(want) || !strings.Contains(got[i], phrase) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

const firstOrder = `{"type":"record","name":"Order","fields":[{"name":"id","type":"int"},{"name":"old","type":"string"}]}`

func TestAvroSchemasEvolveAndReferToOthers(t *testing.T) {
	_, tp := fakeTopic(t, 1)
	registry := newRegistry(t)
	first := registry.serializer("orders", firstOrder)
	registry.add("city", sr.Schema{Schema: `{"type":"enum","name":"geo.City","symbols":["Oslo","Rome"]}`})
	city := sr.SchemaReference{Name: "geo.City", Subject: "city", Version: 1}
	registry.add("address", sr.Schema{Schema: `{"type":"record","name":"Address","namespace":"geo","fields":[{"name":"city","type":"City"}]}`, References: []sr.SchemaReference{city}})
	second := registry.add("orders", sr.Schema{
		Schema:     `{"type":"record","name":"Order","fields":[{"name":"to","type":"geo.Address"},{"name":"id","type":"long"},{"name":"from","type":"geo.City"}]}`,
		References: []sr.SchemaReference{{Name: "geo.Address", Subject: "address", Version: 1}, city},
	})
	other := registry.add("json", sr.Schema{Schema: "{}", Type: sr.TypeJSON})
	tp.produceValues(first(object{"id": 1, "old": "x"}), framed(second, "\x02\x04\x00"), nil, []byte(`{"id":3}`), framed(99, ""), framed(other, "{}"),
		framed(second, "\x02\x04"), framed(second, "\x02\x04\x00\x00"), first(object{"id": 5, "old": ""}))

	r := tp.reader().open("format: avro, fields: {id: int, city: {type: string, from: to.city}, at: {meta: offset}}, " + registry.option())
	expect(t, r.all(), `[1,null,0]`, `[2,"Rome",1]`, `[null,null,2]`, `[5,null,8]`)
	expectPhrases(t, r.bad, "offset 3: the message does not start with a zero byte", "names schema 99, which the schema registry at", "is for `format: jsonl`",
		"ends in the middle", "1 bytes are left over")
	if !r.log.has(`the schema has no member \"to\"`) {
		t.Error("there was no warning")
	}
}

func TestARegistrysFailureIsNeverARows(t *testing.T) {
	registry := newRegistry(t)
	message := registry.serializer("orders", firstOrder)(object{"id": 1, "old": ""})
	decoder := func(option string) func() (*plugintest.Collector, error) {
		input := plugintest.Spout(t, Spout, someTopic+"format: avro\nfields: {id: int}\n"+option).(opaqueSpout).input
		return func() (*plugintest.Collector, error) {
			var out plugintest.Collector
			err := input.Decode(messages{&decoding{background: t.Context()}, &records{values: [][]byte{message}, offsets: []int64{0}}}, nil, &out)
			if len(out.Bad) > 0 || err != nil && strings.Contains(err.Error(), "ss@") {
				t.Errorf("got %v and %v", out.Bad, err)
			}
			return &out, err
		}
	}
	_, err := decoder("registry: " + strings.Replace(registry.URL(), "//", "//me:miss@", 1))()
	expectStop(t, err, "403", "check the `username`")

	decode := decoder("registry: " + strings.Replace(registry.URL(), "//", "//me:p%40ss@", 1))
	for status, isTemporary := range map[int]bool{503: true, 429: true, 404: false, 200: false} {
		registry.answerWith(status)
		if _, err := decode(); err == nil || plugins.IsTemporary(err) != isTemporary {
			t.Errorf("%d gives %v", status, err)
		}
		registry.ClearInterceptors()
	}
	got, err := decode()
	must(t, err)
	expect(t, got.Rows, "[1]")

	registry.Close()
	_, err = decode()
	must(t, err)
	if _, err := decoder(registry.option())(); !plugins.IsTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestEachSchemaThatARegistryLearnsOfLateIsWaitedFor(t *testing.T) {
	_, tp := fakeTopic(t, 1)
	registry := newRegistry(t)
	tp.produceValues(registry.serializer("a", firstOrder)(object{"id": 1, "old": ""}),
		registry.serializer("b", strings.Replace(firstOrder, "old", "new", 1))(object{"id": 2, "new": ""}), []byte("\x00\xffstray"))
	var asked sync.Map
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, isKnown := asked.LoadOrStore(r.URL.Path, true)
		if _, err := strconv.ParseInt(path.Base(r.URL.Path), 10, 32); err != nil {
			http.Error(w, `{"error_code":404}`, http.StatusNotFound)
			return true
		}
		if !isKnown {
			http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
		}
		return !isKnown
	})
	r := tp.reader().open("format: avro, fields: {id: int}, " + registry.option())
	expect(t, r.all(), "[1]", "[2]")
	expectPhrases(t, r.bad, "offset 2: the message names schema 4285756530")
}

func TestRegistryStripsTheFrameFromJSON(t *testing.T) {
	_, tp := fakeTopic(t, 1)
	tp.produceValues(framed(300, `{"id":1}`), []byte(`{"id":2}`), nil)
	expect(t, tp.reader().open("fields: {id: int}, "+newRegistry(t).option()).all(), "[1]", "[2]", "[null]")
	r := tp.reader().open("fields: {id: int}")
	expect(t, r.all(), "[2]", "[null]")
	expectPhrases(t, r.bad, "set `registry`")
}

// encodeRows returns a sink's output for rows of plain texts, and the causes of those that it rejects.
func encodeRows(t *testing.T, s plugins.Sink, schema tuple.Schema, rows ...[]string) (payload []byte, causes []string) {
	chunk := tuple.NewChunk(schema)
	for _, row := range rows {
		chunk.AppendNilRow()
		for i, text := range row {
			must(t, chunk.Columns[i].ParsePlain(chunk.Len-1, []byte(text)))
		}
	}
	encode, err := s.Bind(schema)
	must(t, err)
	payload, err = encode(nil, chunk, func(_ int, cause error) error {
		causes = append(causes, cause.Error())
		return nil
	})
	must(t, err)
	return payload, causes
}

// The output of an earlier run keeps its own schema.
func TestASinkRegistersTheSchemaOfWhatItDelivers(t *testing.T) {
	_, tp := fakeTopic(t, 1)
	registry, c := newRegistry(t), tp.sinkDriver()
	options := "format: avro, " + registry.option()
	earlier, _ := encodeRows(t, c.configure(options), tuple.Schema{{Name: "id", Type: tuple.Int}}, []string{"1"})
	later, _ := encodeRows(t, c.configure(options), tuple.Schema{{Name: "name", Type: tuple.String}, {Name: "id", Type: tuple.Int}}, []string{"b", "2"}, nil)
	delivery := plugins.Delivery{Number: 1, Payload: [][]byte{earlier, later}}

	_, err := c.open("").writer.Deliver(t.Context(), delivery)
	expectStop(t, err, "put `format` and `registry` back")
	registry.answerWith(http.StatusBadGateway)
	if _, err := c.open(options).writer.Deliver(t.Context(), delivery); !plugins.IsTemporary(err) || len(c.rejected) > 0 {
		t.Fatalf("got %v and %v", err, c.rejected)
	}
	registry.ClearInterceptors()
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = fmt.Fprint(w, "{}")
		return true
	})
	_, err = c.writer.Deliver(t.Context(), delivery)
	expectStop(t, err, "check that the URL is a registry's")
	registry.ClearInterceptors()
	_, err = c.writer.Deliver(t.Context(), delivery)
	must(t, err)
	expect(t, tp.reader().open("fields: {id: int, name: string}, "+options).all(), "[1,null]", `[2,"b"]`, "[null,null]")
	if _, isRegistered := registry.GetSchema(tp.name+"-value", 2); !isRegistered {
		t.Error("the subject has no second version")
	}
}

func BenchmarkDecodeAvro(b *testing.B) {
	registry := newRegistry(b)
	serialize := registry.serializer("orders", `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"customer","type":"string"},
		{"name":"product","type":"string"},{"name":"status","type":"string"},{"name":"cents","type":"long"},{"name":"at","type":"long"}]}`)
	benchmarkDecode(b, "format: avro\n"+registry.option(), func(id, customer, product int, status string, cents int) []byte {
		return serialize(object{"id": id, "customer": fmt.Sprintf("c%07d", customer), "product": fmt.Sprintf("p%04d", product), "status": status, "cents": cents, "at": 1767225600000 + id})
	})
}

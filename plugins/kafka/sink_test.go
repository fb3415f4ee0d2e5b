package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

func TestSink(t *testing.T) { sinkScenarios.run(t, fakeBroker) }

// sinkDriver plays the engine to a sink. Its SinkEnv is what the store remembers.
type sinkDriver struct {
	*topic
	plugins.SinkEnv
	writer       plugins.SinkWriter
	log          logBuffer
	rejected     map[int]string
	onError      error
	writeTimeout time.Duration // 0 for the usual
}

func (tp *topic) sinkDriver() *sinkDriver {
	c := &sinkDriver{topic: tp, SinkEnv: plugins.SinkEnv{Name: "out", StoreID: "first"}, rejected: map[int]string{}}
	c.Log = c.log.logger()
	c.Reject = func(row int, bad *plugins.BadRecord) error {
		c.rejected[row] = bad.Error()
		return c.onError
	}
	return c
}

func (c *sinkDriver) configure(options string) plugins.KeyedSink {
	s := plugintest.Sink(c.t, Sink, fmt.Sprintf("{brokers: %q, topic: %s, %s}", c.broker, c.name, options)).(*sink)
	s.writeTimeout = cmp.Or(c.writeTimeout, s.writeTimeout)
	return s
}

// tryOpen starts a run. It leaves the one before as a kill would.
func (c *sinkDriver) tryOpen(options string) error {
	return c.retry(func() error {
		writer, err := c.configure(options).Open(c.t.Context(), c.SinkEnv)
		if c.writer = writer; err == nil {
			c.t.Cleanup(func() { must(c.t, writer.Close()) })
		}
		return err
	})
}

func (c *sinkDriver) open(options string) *sinkDriver {
	c.t.Helper()
	must(c.t, c.tryOpen(options))
	return c
}

// enqueue commits a delivery of messages, each "value" or "key=value".
func (c *sinkDriver) enqueue(messages ...string) *sinkDriver {
	var parts [][]byte
	for _, m := range messages {
		key, value, hasKey := strings.Cut(m, "=")
		if !hasKey {
			key, value = null, m
		}
		chunk := tuple.NewChunk(tuple.Schema{{Type: tuple.String}, {Type: tuple.String}})
		chunk.Columns[0].AppendText([]byte(key))
		chunk.Columns[1].AppendText([]byte(value))
		if !hasKey {
			chunk.Columns[0].SetNil(0)
		}
		parts = append(parts, keyColumns{1}.append(keyColumns{0}.append(nil, chunk, 0), chunk, 0))
	}
	c.Owed = append(slices.Clip(c.Owed), plugins.Delivery{Number: c.Delivered + uint64(len(c.Owed)) + 1, Payload: parts})
	return c
}

func (c *sinkDriver) tryDeliver() error {
	for len(c.Owed) > 0 {
		var receipt []byte
		err := c.retry(func() (err error) {
			receipt, err = c.writer.Deliver(c.t.Context(), c.Owed[0])
			return err
		})
		if err != nil {
			return err
		}
		c.Delivered, c.Receipt, c.Owed = c.Owed[0].Number, receipt, c.Owed[1:]
	}
	return nil
}

func (c *sinkDriver) deliver() {
	c.t.Helper()
	must(c.t, c.tryDeliver())
}

func (c *sinkDriver) expectRejected(phrase string, rows ...int) {
	c.t.Helper()
	if got := slices.Sorted(maps.Keys(c.rejected)); !slices.Equal(got, rows) || !strings.Contains(c.rejected[rows[0]], phrase) {
		c.t.Errorf("rejected %v, want rows %v with %q", c.rejected, rows, phrase)
	}
}

var sinkScenarios = scenarios{
	"keys and tombstones": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver()
		schema := tuple.Schema{{Name: "id", Type: tuple.String}, {Name: "n", Type: tuple.Int}}
		chunk := tuple.NewChunk(schema)
		chunk.Columns[0].AppendText([]byte("a"))
		chunk.Columns[1].AppendInt(1)
		chunk.Len++
		chunk.AppendNilRow()
		var payload []byte
		var refused []string
		for _, options := range []string{"", "key: id", "key: [id, n], format: csv"} {
			sink := c.configure(options)
			for _, bind := range []func(tuple.Schema) (plugins.Encoder, error){sink.Bind, sink.BindDeletions}[:min(2, len(options)+1)] {
				encode, err := bind(schema)
				must(t, err)
				payload, err = encode(payload, chunk, func(row int, cause error) error {
					refused = append(refused, fmt.Sprint(row, cause))
					return nil
				})
				must(t, err)
			}
		}
		c.Owed = []plugins.Delivery{{Number: 1, Payload: [][]byte{payload}}}
		c.open("").deliver()
		expect(t, refused, fmt.Sprint(1, errNilKey))
		expect(t, tp.contents(), `{"id":"a","n":1}`, `{"id":null,"n":null}`,
			`a={"id":"a","n":1}`, `{"id":null,"n":null}`, "a="+null,
			`["a",1]=a,1`, "[null,null]=,", `["a",1]=`+null, "[null,null]="+null)
	},

	"a key keeps to its partition": func(t *testing.T, tp *topic) {
		// Java's murmur2 gives -973932308 for "21" and -790332482 for "foobar".
		want := map[string]int32{"21": (-973932308 & 0x7fffffff) % 7, "foobar": (-790332482 & 0x7fffffff) % 7}
		tp.create(7).sinkDriver().open("").enqueue("21=", "foobar=x", "21=x").deliver()
		for _, r := range tp.consume() {
			if r.Partition != want[string(r.Key)] || r.Value == nil {
				t.Errorf("%s=%q is in partition %d", r.Key, r.Value, r.Partition)
			}
		}
	},

	"deliveries that arrived before a kill are not repeated": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		c.enqueue("a").deliver()
		stored := c.enqueue("b").enqueue("c").SinkEnv
		c.deliver()
		c.SinkEnv = stored
		c.enqueue("d").open("").deliver()
		c.open("").enqueue("e").deliver()
		expect(t, tp.contents(), "a", "b", "c", "d", "e")
	},

	"a transaction left open is aborted, and another's is not waited for": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		c.enqueue("a").deliver()
		w := c.enqueue("b").writer.(*writer)
		m := w.markerOf(c.Owed[0])
		m.destination = w.producer.destination
		defer (&topic{t, tp.broker, w.markerTopic}).begin("other=marker")(kgo.TryAbort)
		dead := w.producer.client
		must(t, dead.BeginTransaction())
		must(t, dead.ProduceSync(t.Context(),
			&kgo.Record{Topic: tp.name, Value: []byte("b")}, &kgo.Record{Topic: w.markerTopic, Key: m.key(), Value: m.encode()}).FirstErr())
		c.open("").deliver()
		if dead.EndTransaction(t.Context(), kgo.TryCommit) == nil {
			t.Error("the earlier producer was not fenced")
		}
		expect(t, tp.contents(), "a", "b")
	},

	"a transactional id changed after a kill": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver()
		options := ""
		for _, message := range []string{"a", "b", "c"} {
			stored := c.open(options).enqueue(message).SinkEnv
			c.deliver()
			c.SinkEnv, options = stored, "transactional_id: "+message+tp.name
			c.open(options).deliver()
		}
		expect(t, tp.contents(), "a", "b", "c")
	},

	"a marker topic that retention empties": func(t *testing.T, tp *topic) {
		markers := newTopic(t, tp.broker).create(1)
		c := tp.create(1).sinkDriver().open("marker_topic: " + markers.name)
		if !c.log.has("set cleanup.policy=compact") {
			t.Error("there was no warning")
		}
		c.enqueue("a").deliver()
		markers.deleteBefore(logEnd.timestamp)
		expectStop(t, c.tryOpen("marker_topic: "+markers.name), "marker is gone", "retention")
		expectStop(t, c.tryOpen(""), "`marker_topic` was changed")
	},

	"a reset state is refused": func(t *testing.T, tp *topic) {
		first := tp.create(1).sinkDriver().open("")
		first.enqueue("a").deliver()
		reset := tp.sinkDriver()
		reset.StoreID = "second"
		expectStop(t, reset.tryOpen(""), "another state", "state reset", "transactional_id")
		first.enqueue("b").deliver() // though the refused run fenced it
		reset.open("transactional_id: anew" + tp.name).enqueue("a").deliver()
		expect(t, tp.contents(), "a", "b", "a")

		tp.remove()
		reset = tp.create(1).sinkDriver()
		reset.StoreID = "third"
		reset.open("").enqueue("a").deliver()
		expect(t, tp.contents(), "a")
	},

	"a restored backup is refused": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		backup := c.enqueue("a").SinkEnv
		c.enqueue("b").deliver()
		c.SinkEnv = backup
		expectStop(t, c.tryOpen(""), "number 2", "backup")
		expectStop(t, c.enqueue("not b").tryOpen(""), "number 2", "backup")
		expect(t, tp.contents(), "a", "b")
	},

	"two copies of a state do not both write": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		c.enqueue("a").deliver()
		twin := tp.sinkDriver()
		twin.SinkEnv = c.SinkEnv
		twin.open("").enqueue("b").deliver()
		expectStop(t, c.enqueue("c").tryDeliver(), "a copy of it is running")
		expect(t, tp.contents(), "a", "b")
	},

	"a marker that is gone or behind": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		c.enqueue("a").deliver()
		early, w := c.Receipt, c.writer.(*writer)
		c.enqueue("b").deliver()
		markers, key := &topic{t, tp.broker, w.markerTopic}, string(w.last.key())
		markers.produce(0, key+"="+string(early))
		expectStop(t, c.tryOpen(""), "as far as delivery 1", "lost data")
		markers.produce(0, key+"="+null)
		expectStop(t, c.tryOpen(""), "marker is gone")
		markers.produce(0, key+"=rubbish")
		expectStop(t, c.tryOpen(""), "cannot read")
	},

	"a topic created again gets the rows from then on": func(t *testing.T, tp *topic) {
		c := tp.create(1).sinkDriver().open("")
		c.enqueue("a").deliver()
		tp.remove()
		tp.create(1)
		stored := c.enqueue("b").SinkEnv
		c.deliver()
		c.SinkEnv = stored
		c.open("").deliver()
		expect(t, tp.contents(), "b")
		if !c.log.has("from here on") {
			t.Error("there was no warning")
		}
	},

	"messages that the topic rules out": func(t *testing.T, tp *topic) {
		c := tp.create(1, "cleanup.policy=compact", "max.message.bytes=2000").sinkDriver()
		expectStop(t, c.tryOpen(""), "is compacted", "`key`")
		c.open("key: id")
		largest := "k=" + strings.Repeat("x", 2000-framingBytes-1)
		c.onError = errors.New("on_error is fail")
		if err := c.enqueue("a=1", largest+"x", "no key", largest, "b=2").tryDeliver(); !errors.Is(err, c.onError) {
			t.Fatalf("got %v", err)
		}
		expect(t, tp.contents())
		c.onError = nil
		c.open("key: id").deliver()
		c.expectRejected("max.message.bytes allows 2000", 1, 2)
		expect(t, tp.contents(), "a=1", largest, "b=2")
	},
}

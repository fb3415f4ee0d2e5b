package kafka

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
)

func TestSpout(t *testing.T) { spoutScenarios.run(t, fakeBroker) }

func numbered(prefix string, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf("%s%05d", prefix, i)
	}
	return texts
}

var spoutScenarios = scenarios{
	"a later run reads only what is new": func(t *testing.T, tp *topic) {
		tp.create(2).produce(0, "a", "b")
		r := tp.reader()
		expect(t, r.open("").all(), "a", "b")
		expect(t, r.open("").all())
		tp.produce(1, "c")
		expect(t, r.open("kind: partitioned").all(), "c")
	},

	"meta fields, null values and bad records": func(t *testing.T, tp *topic) {
		at := time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)
		must(t, tp.create(2, "retention.ms=-1").client().ProduceSync(t.Context(),
			&kgo.Record{Partition: 1, Timestamp: at, Key: []byte("k"), Value: []byte("{\n \"n\": 1\n}"), Headers: []kgo.RecordHeader{{Key: "h"}}},
			&kgo.Record{Partition: 1, Timestamp: at, Key: []byte{0xff}, Value: []byte("{}")},
			&kgo.Record{Partition: 1, Timestamp: at, Value: []byte(`{"n": "x"}`)},
			&kgo.Record{Partition: 1, Timestamp: at.Add(-time.Second), Key: []byte{}},
			&kgo.Record{Partition: 1, Timestamp: at, Value: []byte(`{"n": 2}`)},
		).FirstErr())
		r := tp.reader().open("fields: {n: int, k: {meta: key}, o: {meta: offset}, p: {meta: partition}, at: {meta: time}, t: {meta: topic}}")
		expect(t, r.all(),
			`[1,"k",0,1,"2026-01-02T03:04:05.006Z","`+tp.name+`"]`,
			`[null,"",3,1,"2026-01-02T03:04:04.006Z","`+tp.name+`"]`,
			`[2,null,4,1,"2026-01-02T03:04:05.006Z","`+tp.name+`"]`)
		if len(r.bad) != 2 || !strings.Contains(r.bad[0], "partition 1, offset 1: the key") || !strings.Contains(r.bad[1], `offset 2: field "n"`) {
			t.Errorf("bad records: %q", r.bad)
		}
	},

	"every compression": func(t *testing.T, tp *topic) {
		var want []string
		tp.create(1)
		for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
			messages := numbered(fmt.Sprint(len(want), "-"), 3000)
			tp.send(tp.client(kgo.ProducerBatchCompression(codec)), 0, messages...)
			want = append(want, messages...)
		}
		expect(t, tp.reader().open("").all(), want...)
	},

	"only committed records, with a marker last": func(t *testing.T, tp *topic) {
		tp.create(1)
		abort, commit := tp.begin("no", "never"), tp.begin("a")
		tp.produce(0, "b")
		abort(kgo.TryAbort)
		commit(kgo.TryCommit)
		r := tp.reader()
		r.limit.Rows = 1
		expect(t, r.open("").all(), "a", "b")
		tp.begin("not this")(kgo.TryAbort)
		expect(t, r.open("").all())
		tp.begin("c")(kgo.TryCommit)
		expect(t, r.open("").all(), "c")
	},

	"an open transaction is not the end": func(t *testing.T, tp *topic) {
		end := tp.create(1).begin("a")
		tp.produce(0, "b")
		r := tp.reader()
		r.drain = false
		must(t, r.open("").until(func(bool) bool { return len(r.positions) > 0 }))
		if r.isCaughtUp() {
			t.Error("caught up behind an open transaction")
		}
		end(kgo.TryCommit)
		expect(t, r.next(2), "a", "b")
		expect(t, r.all())
	},

	"latest passes over only what the first run found": func(t *testing.T, tp *topic) {
		tp.create(2).produce(1, "old")
		r := tp.reader()
		r.limit.Bytes = 1
		if r.open("start: latest").isCaughtUp(); len(r.positions) != 2 {
			t.Fatalf("the first batch fixed %d starts", len(r.positions))
		}
		tp.produce(1, "new")
		r.drain = false
		expect(t, r.open("start: latest").next(1), "new")

		_, err := tp.admin().CreatePartitions(t.Context(), 1, tp.name)
		must(t, err)
		await(t, "the partition", func() bool {
			found, _ := locate(t.Context(), r.source.(*source).client, tp.name, false)
			return len(found) == 3
		})
		tp.produce(2, "added")
		notify(r.source.(*source).refreshNow) // in place of the next regular look
		expect(t, r.next(1), "added")
	},

	"a start changed before any record was read": func(t *testing.T, tp *topic) {
		tp.create(2).produce(1, "old")
		r := tp.reader()
		expect(t, r.open("start: latest").all())
		expect(t, r.open("start: earliest").all(), "old")

		r = tp.reader()
		must(t, r.open("").until(func(bool) bool { return len(r.positions) > 0 }))
		expect(t, r.open("start: latest").all())
		tp.produce(0, "new")
		expect(t, r.open("start: latest").all(), "new")
	},

	"a start changed later": func(t *testing.T, tp *topic) {
		earliest, latest, fromEmpty := tp.create(1).reader(), tp.reader(), tp.reader()
		expect(t, fromEmpty.open("start: latest").all())
		tp.produce(0, "a")
		expect(t, fromEmpty.open("start: latest").all(), "a")
		expect(t, earliest.open("").all(), "a")
		expect(t, latest.open("start: latest").all())
		tp.produce(0, "b")
		expect(t, latest.open("start: latest").all(), "b")
		expectStop(t, latest.open("").catchUp(), "first read under `start: latest`")
		expect(t, fromEmpty.open("").all(), "b")
		expect(t, earliest.open("start: latest").all(), "b")
		if !earliest.log.has("passes over nothing") {
			t.Error("there was no warning")
		}
	},

	"a position of version 1 holds under any start": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a", "b")
		for _, options := range []string{"", "start: latest"} {
			r, stored := tp.reader(), make([]byte, positionBytesV1)
			stored[0], stored[24] = 1, 1 // the version, and the offset's last byte
			copy(stored[25:], "\xff\xff\xff\xff")
			r.positions[partitionID(tp.name, 0)] = stored
			expect(t, r.open(options).all(), "b")
		}
	},

	"lag rises while nothing is read": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "gone", "a")
		tp.deleteBefore(1)
		r := tp.reader().open("")
		s := r.source.(*source)
		await(t, "a lag of 1", func() bool { return s.Backlog().Records == 1 })
		expect(t, r.all(), "a") // after which a drain fetches no more
		tp.produce(0, "b", "c")
		await(t, "a lag of 2", func() bool { return s.Backlog().Records == 2 })
	},

	"a failed batch is read again": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a", "b", "c")
		r := tp.reader().open("")
		r.limit.Rows = 2
		expect(t, r.next(1), "a", "b")
		committed := maps.Clone(r.positions)
		expect(t, r.all(), "c")
		r.positions = committed
		expect(t, r.all(), "c")
		clear(r.positions)
		expect(t, r.all(), "a", "b", "c")
	},

	"a replay is exact or refused": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a", "b", "c")
		tp.begin("no")(kgo.TryAbort)
		tp.produce(0, "d", "e")
		r, id := tp.reader().open("kind: partitioned"), partitionID(tp.name, 0)
		r.limit.Rows = 2
		expect(t, r.next(1), "a", "b")
		from := r.positions[id]
		rows := r.next(1)
		to := r.positions[id]

		r.open("kind: partitioned").isCaughtUp()
		r.rows = nil
		pieces, err := r.source.(plugins.PartitionedSource).Replay(t.Context(), id, from, to)
		must(t, err)
		r.collect(pieces)
		expect(t, r.rows, rows...)

		tp.deleteBefore(3)
		if _, err := r.source.(plugins.PartitionedSource).Replay(t.Context(), id, from, to); !errors.Is(err, plugins.ErrInputChanged) {
			t.Errorf("got %v", err)
		}
	},

	"offsets lost to retention": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "gone", "a")
		tp.deleteBefore(1)
		r := tp.reader()
		expect(t, r.open("").all(), "a")
		if !r.log.has("partition 0 starts at offset 1") {
			t.Error("nothing said that the first records are gone")
		}
		tp.produce(0, "lost", "lost", "b")
		tp.deleteBefore(4)
		expectStop(t, r.open("").catchUp(), "partition 0: offsets 2 to 3 were deleted", "on_gap: skip", "from offset 4", "state reset", "loses the results")
		expect(t, r.open("on_gap: skip").all(), "b")
		if !r.log.has("offsets 2 to 3") {
			t.Error("the gap was passed in silence")
		}
		tp.deleteBefore(5)
		expect(t, r.open("").all())
	},

	"a topic created again": func(t *testing.T, tp *topic) {
		tp.create(2).produce(0, "a")
		r := tp.reader()
		expect(t, r.open("").all(), "a")
		r.close()
		tp.remove()
		tp.create(1).produce(0, "b", "c")
		expectStop(t, r.open("").catchUp(), "deleted and created again", "on_gap: skip")
		expect(t, r.open("on_gap: skip").all(), "b", "c")
		expect(t, slices.Collect(maps.Keys(r.positions)), partitionID(tp.name, 0))
	},

	"a topic created again under a run": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a")
		r := tp.reader()
		r.drain = false
		expect(t, r.open("").next(1), "a")
		tp.remove()
		tp.create(1).produce(0, "b", "c")
		expectStop(t, r.until(func(bool) bool { return len(r.rows) > 0 }), "deleted and created again")
	},

	"a log that was cut back": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a", "b")
		r, id := tp.reader(), partitionID(tp.name, 0)
		expect(t, r.open("").all(), "a", "b")
		at, err := decodePosition(r.positions[id])
		must(t, err)
		at.offset = 5
		r.positions[id] = at.encode()
		expectStop(t, r.open("").catchUp(), "read up to offset 5", "cut back to 2")
		expect(t, r.open("on_gap: skip").all())
		tp.produce(0, "c")
		expect(t, r.open("").all(), "c")
	},

	"small batches starve no partition": func(t *testing.T, tp *topic) {
		client := tp.create(3).client()
		for n := range 12 {
			tp.send(client, int32(n%3), fmt.Sprint(n%3))
		}
		r := tp.reader().open("")
		r.limit.Bytes = 1
		s := r.source.(*source)
		_, err := s.Partitions(t.Context(), nil)
		must(t, err)
		await(t, "the queues", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return !slices.ContainsFunc(s.partitions, func(p *partition) bool { return len(p.queue) < 4 })
		})
		expect(t, r.all(), strings.Split("012012012012", "")...)
	},
}

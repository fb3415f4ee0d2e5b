package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

// patience is reached only by a test that hangs.
const patience = 2 * time.Minute

// null stands for a null key or value.
const null = "<null>"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func expect(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d: %.400q\nwant %d: %.400q", len(got), strings.Join(got, " "), len(want), strings.Join(want, " "))
	}
}

// expectStop checks that an error ends the run, and says each of some things.
func expectStop(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || plugins.IsTemporary(err) || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got %v, want a permanent error with %q", err, phrase)
		}
	}
}

// scenarios hold for any broker. The quick tests run them on a fake one, and the
// integration tests on Apache Kafka.
type scenarios map[string]func(*testing.T, *topic)

func (s scenarios) run(t *testing.T, broker func(*testing.T) string) {
	for name, scenario := range s {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, newTopic(t, broker(t)))
		})
	}
}

func newFake(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	fake, err := kfake.NewCluster(options...)
	must(t, err)
	t.Cleanup(fake.Close)
	return fake
}

func fakeBroker(t *testing.T) string { return newFake(t).ListenAddrs()[0] }

// topic is a test's own topic, which it creates.
type topic struct {
	t            testing.TB
	broker, name string
}

var topicCount atomic.Int32

func newTopic(t testing.TB, broker string) *topic {
	return &topic{t, broker, fmt.Sprint("topic", topicCount.Add(1))}
}

func (tp *topic) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(tp.broker, ",")...), kgo.DefaultProduceTopic(tp.name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(20 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
		kgo.RequestRetries(math.MaxInt32), kgo.RetryTimeout(patience), kgo.UnknownTopicRetries(-1),
	}, options...)...)
	must(tp.t, err)
	tp.t.Cleanup(client.Close)
	return client
}

func (tp *topic) admin() *kadm.Client { return kadm.NewClient(tp.client()) }

// create takes settings as name=value.
func (tp *topic) create(partitions int32, settings ...string) *topic {
	tp.t.Helper()
	request := kmsg.CreateTopicsRequestTopic{NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		request.Configs = append(request.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	return tp.createAs(request)
}

// createOn takes the brokers of each partition, the first of which leads it.
func (tp *topic) createOn(replicas ...[]int32) *topic {
	tp.t.Helper()
	request := kmsg.CreateTopicsRequestTopic{NumPartitions: brokersDefault, ReplicationFactor: brokersDefault}
	for i, brokers := range replicas {
		request.ReplicaAssignment = append(request.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: brokers})
	}
	return tp.createAs(request)
}

func (tp *topic) createAs(described kmsg.CreateTopicsRequestTopic) *topic {
	tp.t.Helper()
	client, request := tp.client(), kmsg.NewPtrCreateTopicsRequest()
	defer client.Close()
	described.Topic = tp.name
	request.Topics = append(request.Topics, described)
	var created *kmsg.CreateTopicsResponse
	var err error
	await(tp.t, "the brokers", func() bool { // one that is slow to send its heartbeat is fenced for a while
		if created, err = request.RequestWith(tp.t.Context(), client); err == nil {
			err = kerr.ErrorForCode(created.Topics[0].ErrorCode)
		}
		return !isAny(err, kerr.InvalidReplicationFactor, kerr.InvalidReplicaAssignment)
	})
	must(tp.t, err)
	await(tp.t, "the new topic", func() bool {
		found, err := locate(tp.t.Context(), client, tp.name, false)
		if err == nil {
			_, err = listOffsets(tp.t.Context(), client, logEnd, found...)
		}
		return err == nil && found[0].topicID == created.Topics[0].TopicID
	})
	return tp
}

func (tp *topic) remove() {
	_, err := tp.admin().DeleteTopic(tp.t.Context(), tp.name)
	must(tp.t, err)
}

func (tp *topic) deleteBefore(offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(tp.name, 0, offset, noEpoch)
	deleted, err := tp.admin().DeleteRecords(tp.t.Context(), offsets)
	must(tp.t, err)
	must(tp.t, deleted.Error())
}

func nullable(text string) []byte {
	if text == null {
		return nil
	}
	return []byte(text)
}

// send writes messages, each "value" or "key=value".
func (tp *topic) send(client *kgo.Client, partition int32, messages ...string) {
	tp.t.Helper()
	var records []*kgo.Record
	for _, m := range messages {
		key, value, hasKey := strings.Cut(m, "=")
		if !hasKey {
			key, value = null, m
		}
		records = append(records, &kgo.Record{Partition: partition, Key: nullable(key), Value: nullable(value)})
	}
	must(tp.t, client.ProduceSync(tp.t.Context(), records...).FirstErr())
}

func (tp *topic) produce(partition int32, messages ...string) {
	tp.t.Helper()
	tp.send(tp.client(), partition, messages...)
}

// transactional returns a client whose transactions do not time out.
func (tp *topic) transactional(id string) *kgo.Client {
	return tp.client(kgo.TransactionalID(id), kgo.TransactionTimeout(5*patience))
}

// begin writes to partition 0 in a transaction, and returns what ends it.
func (tp *topic) begin(messages ...string) func(kgo.TransactionEndTry) {
	id := fmt.Sprint("test", topicCount.Add(1))
	client := tp.transactional(id)
	must(tp.t, client.BeginTransaction())
	tp.send(client, 0, messages...)
	return func(how kgo.TransactionEndTry) {
		must(tp.t, client.EndTransaction(tp.t.Context(), how))
		// A coordinator answers before it has written the control record.
		_, _, err := (&producer{client: client, destination: destination{TransactionalID: id}}).awaitEnd(tp.t.Context())
		must(tp.t, err)
	}
}

// awaitOffsets asks until every partition has a leader that answers.
func (tp *topic) awaitOffsets(list func(context.Context, ...string) (kadm.ListedOffsets, error)) (offsets kadm.ListedOffsets) {
	tp.t.Helper()
	await(tp.t, "the leaders", func() bool {
		var err error
		offsets, err = list(tp.t.Context(), tp.name)
		return err == nil && offsets.Error() == nil
	})
	return offsets
}

// retry does what the engine does after a temporary failure.
func (tp *topic) retry(try func() error) (err error) {
	tp.t.Helper()
	await(tp.t, "the failures to pass", func() bool {
		if err = try(); plugins.IsTemporary(err) {
			tp.t.Log(err)
		}
		return !plugins.IsTemporary(err)
	})
	return err
}

// consume returns the committed records, by franz-go's own consumer.
func (tp *topic) consume() []*kgo.Record {
	tp.t.Helper()
	admin := tp.admin()
	defer admin.Close()
	ends := tp.awaitOffsets(admin.ListEndOffsets)
	left := maps.Clone(ends[tp.name])
	maps.DeleteFunc(left, func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })
	client := tp.client(kgo.ConsumeTopics(tp.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(tp.t.Context(), patience)
	defer cancel()
	var records []*kgo.Record
	for len(left) > 0 {
		fetches := client.PollFetches(ctx)
		must(tp.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset+1 >= ends[tp.name][r.Partition].Offset {
				delete(left, r.Partition)
			}
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	return records
}

// contents returns the committed records as send takes them.
func (tp *topic) contents() []string {
	var messages []string
	for _, r := range tp.consume() {
		m := string(r.Value)
		if r.Value == nil {
			m = null
		}
		if r.Key != nil {
			m = string(r.Key) + "=" + m
		}
		messages = append(messages, m)
	}
	return messages
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) has(phrase string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), phrase)
}

func (l *logBuffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// reader plays the engine to a spout.
type reader struct {
	*topic
	positions map[string]plugins.Position
	limit     plugins.Limit
	drain     bool
	confirm   func() error
	log       logBuffer

	source plugins.OpaqueSource
	woken  chan struct{}
	rows   []string // a row of one string is shown as that string
	bad    []string
}

func (tp *topic) reader() *reader {
	return &reader{topic: tp, positions: map[string]plugins.Position{}, limit: plugins.Limit{Bytes: 1 << 20}, drain: true}
}

// tryOpen starts a run from the positions that the last one reached.
func (r *reader) tryOpen(options string) (err error) {
	r.close()
	r.t.Cleanup(r.close)
	woken := make(chan struct{}, 1)
	r.woken = woken
	env := plugins.SpoutEnv{Name: "in", Drain: r.drain, Confirm: r.confirm, Wake: func() { notify(woken) }, Log: r.log.logger()}
	switch spout := plugintest.Spout(r.t, Spout, fmt.Sprintf("{brokers: %q, topics: %s, %s}", r.broker, r.name, options)).(type) {
	case plugins.OpaqueSpout:
		r.source, err = spout.OpenOpaque(r.t.Context(), env)
	case plugins.PartitionedSpout:
		r.source, err = spout.OpenPartitions(r.t.Context(), env)
	}
	return err
}

func (r *reader) open(options string) *reader {
	r.t.Helper()
	must(r.t, r.retry(func() error { return r.tryOpen(options) }))
	return r
}

func (r *reader) close() {
	if r.source != nil {
		must(r.t, r.source.Close())
	}
	r.source = nil
}

// batch reads one batch, and reports whether every partition has caught up.
func (r *reader) batch() (bool, error) {
	var listing plugins.Listing
	err := r.retry(func() (err error) {
		listing, err = r.source.Partitions(r.t.Context(), r.positions)
		return err
	})
	if err != nil {
		return false, err
	}
	for _, id := range listing.Forget {
		delete(r.positions, id)
	}
	isCaughtUp, limit := true, r.limit
	for _, p := range listing.Partitions {
		if p.Progress == plugins.Ready && limit.Bytes > 0 {
			emission, err := r.source.Emit(r.t.Context(), p.ID, r.positions[p.ID], limit)
			if err != nil {
				return false, err
			}
			for _, piece := range emission.Pieces {
				limit.Bytes -= piece.Size()
			}
			r.collect(emission.Pieces)
			if p.Progress = emission.Progress; emission.To != nil {
				r.positions[p.ID] = emission.To
			}
		}
		isCaughtUp = isCaughtUp && p.Progress == plugins.CaughtUp
	}
	return isCaughtUp, nil
}

func (r *reader) collect(pieces []plugins.Piece) {
	got := plugintest.Collect(r.t, pieces)
	for _, row := range got.Rows {
		if text, isText := strings.CutPrefix(row, `["`); isText && strings.Count(row, `"`) == 2 && strings.HasSuffix(row, `"]`) {
			row = strings.TrimSuffix(text, `"]`)
		}
		r.rows = append(r.rows, row)
	}
	for _, bad := range got.Bad {
		r.bad = append(r.bad, bad.Error())
	}
}

// until reads batches. After an empty one it waits to be woken, so a missing call of Wake hangs the test.
func (r *reader) until(done func(isCaughtUp bool) bool) error {
	r.t.Helper()
	for {
		before := maps.Clone(r.positions)
		if isCaughtUp, err := r.batch(); err != nil || done(isCaughtUp) {
			return err
		}
		if !maps.EqualFunc(before, r.positions, slices.Equal) {
			continue
		}
		select {
		case <-r.woken:
		case <-time.After(patience):
			r.t.Fatalf("never woken; read %q", r.rows)
		}
	}
}

func (r *reader) catchUp() error { return r.until(func(isCaughtUp bool) bool { return isCaughtUp }) }

func (r *reader) takeRows() []string {
	rows := r.rows
	r.rows = nil
	return rows
}

// all returns the rows up to the end.
func (r *reader) all() []string {
	r.t.Helper()
	must(r.t, r.catchUp())
	return r.takeRows()
}

// next waits for some rows.
func (r *reader) next(rows int) []string {
	r.t.Helper()
	must(r.t, r.until(func(bool) bool { return len(r.rows) >= rows }))
	return r.takeRows()
}

func (r *reader) isCaughtUp() bool {
	r.t.Helper()
	isCaughtUp, err := r.batch()
	must(r.t, err)
	return isCaughtUp
}

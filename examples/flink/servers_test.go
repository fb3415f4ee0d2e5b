//go:build flink

package flink

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/examples/internal/localflink"
	"tridentctl/plugins/testserver"
)

// patience bounds every wait. It is long, so that only a hang reaches it.
const patience = 4 * time.Minute

// await reports whether something became true.
func await(done func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// broker is a Kafka server and a client of it.
type broker struct {
	*testserver.Kafka
	t      *testing.T
	client *kgo.Client
}

func startBroker(t *testing.T) *broker {
	b := &broker{Kafka: testserver.StartKafka(t), t: t}
	b.client = b.connect(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	return b
}

func (b *broker) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Address))...)
	must(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *broker) create(partitions int32, topics ...string) {
	created, err := kadm.NewClient(b.client).CreateTopics(b.t.Context(), partitions, 1, nil, topics...)
	must(b.t, err)
	must(b.t, created.Error())
}

// send deals messages out to the first partitions of a topic.
func (b *broker) send(topic string, partitions int, values ...string) {
	var records []*kgo.Record
	for i, value := range values {
		record := &kgo.Record{Topic: topic, Partition: int32(i % partitions), Value: []byte(value)}
		if i%2 == 0 {
			record.Key = fmt.Appendf(nil, "key %d", i)
		}
		records = append(records, record)
	}
	must(b.t, b.client.ProduceSync(b.t.Context(), records...).FirstErr())
}

// watch returns a function that gives a topic's committed messages so far, or else the last of each key.
func (b *broker) watch(topic string, lastOfKey bool) func() []string {
	client := b.connect(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(200*time.Millisecond))
	var lock sync.Mutex
	rows := map[string]string{}
	go func() {
		for ctx := b.t.Context(); ctx.Err() == nil; {
			client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
				lock.Lock()
				defer lock.Unlock()
				place := fmt.Sprint(r.Partition, r.Offset)
				if lastOfKey && r.Value != nil { // a tombstone stays, to be noticed
					place = "key " + string(r.Key)
				}
				rows[place] = fmt.Sprintf("%s: %s", r.Key, canonical(string(r.Value)))
			})
		}
	}()
	return func() []string {
		lock.Lock()
		defer lock.Unlock()
		return slices.Collect(maps.Values(rows))
	}
}

// database is a PostgreSQL server and a connection to it.
type database struct {
	url        string
	t          *testing.T
	connection *pgx.Conn
}

// startDatabase returns an empty database, on the server that TEST_POSTGRES_URL names or else on a new one.
func startDatabase(t *testing.T) *database {
	server := os.Getenv("TEST_POSTGRES_URL")
	if server == "" {
		return connectTo(t, testserver.StartPostgres(t).URL("postgres"))
	}
	address, err := url.Parse(server)
	must(t, err)
	owner, name := connectTo(t, server), "test_"+strings.ToLower(rand.Text())
	owner.execute("CREATE DATABASE " + name)
	t.Cleanup(func() {
		_, err := owner.connection.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
		must(t, err)
	})
	address.Path = name
	return connectTo(t, address.String())
}

func connectTo(t *testing.T, address string) *database {
	connection, err := pgx.Connect(t.Context(), address)
	must(t, err)
	t.Cleanup(func() { _ = connection.Close(context.Background()) })
	return &database{address, t, connection}
}

func (d *database) execute(sql string) {
	d.t.Helper()
	_, err := d.connection.Exec(d.t.Context(), sql)
	must(d.t, err)
}

var creation = regexp.MustCompile(`first run: (CREATE TABLE .*)`)

// prepare creates the tables that a job's script asks for.
func (d *database) prepare(job *testserver.Job, variables []string) {
	script := job.Run(append([]string{"export", "topology.yaml", "--to", "flink-sql", "--set", "SIDE=flink"}, variables...)...)
	if strings.Contains(script, testserver.Password) {
		d.t.Errorf("the script shows the password:\n%s", script)
	}
	for _, match := range creation.FindAllStringSubmatch(script, -1) {
		d.execute(match[1])
	}
}

func (d *database) watch(table string) func() []string {
	return func() []string {
		rows, _ := d.connection.Query(d.t.Context(), `SELECT row_to_json(t)::text FROM "`+table+`" t`)
		all, err := pgx.CollectRows(rows, pgx.RowTo[string])
		must(d.t, err)
		return all
	}
}

// running is a job on the cluster that does not end by itself.
type running struct {
	t   *testing.T
	url string
}

var jobID = regexp.MustCompile(`(?m)^[0-9a-f]{32}$`)

func detach(t *testing.T, job *testserver.Job, more ...string) running {
	t.Helper()
	r := running{t, cluster.URL + "/jobs/" + jobID.FindString(job.Run(onFlink(append(more, "--detach")...)...))}
	t.Cleanup(r.cancel)
	return r
}

func (r running) hasEnded() bool {
	answer, err := localflink.Ask[struct{ Status string }](context.Background(), http.MethodGet, r.url+"/status")
	must(r.t, err)
	return answer.Status == "CANCELED" || answer.Status == "FAILED"
}

func (r running) cancel() {
	_, _ = localflink.Ask[struct{}](context.Background(), http.MethodPatch, r.url) // fails if it has ended
	await(r.hasEnded)
}

type checkpointCounts struct{ Completed, Restored int }

func (r running) checkpoints() checkpointCounts {
	answer, _ := localflink.Ask[struct{ Counts checkpointCounts }](r.t.Context(), http.MethodGet, r.url+"/checkpoints") // none before it starts
	return answer.Counts
}

// expect waits for each sink to have the local engine's rows, and then for two more commits, which must change nothing.
func (r running) expect(sinks map[string]func(side string) func() []string) {
	r.t.Helper()
	local, remote := map[string]func() []string{}, map[string]func() []string{}
	for name, watch := range sinks {
		local[name], remote[name] = watch("local"), watch("flink")
	}
	await(func() bool {
		for name := range sinks {
			if want := local[name](); len(want) == 0 || len(surplus(want, remote[name]())) > 0 {
				return r.hasEnded() || r.checkpoints().Completed > 60
			}
		}
		return true
	})
	enough := r.checkpoints().Completed + 3
	await(func() bool { return r.hasEnded() || r.checkpoints().Completed >= enough })
	for name := range sinks {
		compare(r.t, name, remote[name](), local[name]())
	}
	if r.hasEnded() {
		failures, _ := localflink.Ask[map[string]any](r.t.Context(), http.MethodGet, r.url+"/exceptions?maxExceptions=1")
		r.t.Fatalf("the job has ended: %v", failures)
	}
}

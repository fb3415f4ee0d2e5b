//go:build integration

package kafka

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// TestApacheKafka shares one broker, which takes seconds to start.
func TestApacheKafka(t *testing.T) {
	server := testserver.StartTieredKafka(t)
	broker := func(*testing.T) string { return server.Address }
	// The first request about a group makes the topic of offsets, which may take longer than a run waits to publish its own.
	newTopic(t, server.Address).groupOffset("none")
	t.Run("spout", func(t *testing.T) { spoutScenarios.run(t, broker) })
	t.Run("sink", func(t *testing.T) { sinkScenarios.run(t, broker) })
	t.Run("rebuild", func(t *testing.T) { rebuildScenarios.run(t, broker) })
	t.Run("options", func(t *testing.T) { optionScenarios.run(t, broker) })
	t.Run("broker", func(t *testing.T) { brokerScenarios.run(t, broker) })
	// These mostly wait, and change nothing that another of them uses.
	t.Run("together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *testserver.Kafka){
			"tiered storage": testTieredStorage, "security": testSecurity, "confluent": testConfluent,
			"state": testResetAndBackup, "rename": testRename, "lag": testLagBehindABlockedSink, "example": testExample, "lake example": testLakeExample,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, server)
			})
		}
	})
	t.Run("quotas", func(t *testing.T) { testQuotas(t, server) })
	t.Run("permissions", func(t *testing.T) { testPermissions(t, server) })
	t.Run("kills", func(t *testing.T) {
		testKills(t, newTopic(t, server.Address).create(killedPartitions), newTopic(t, server.Address).create(2), 40,
			outage(server, server.Crash), outage(server, server.Stop))
	})
}

// outage takes the only broker down under a run, and brings it back once the run has noticed.
func outage(server *testserver.Kafka, takeDown func()) disturbance {
	return func(run *testserver.Process, _ func() int64) {
		takeDown()
		run.AwaitOutput("400ms") // the third pause of a backoff
		server.Start()
	}
}

// brokerScenarios need Apache Kafka's own behaviour, or take seconds.
var brokerScenarios = scenarios{
	"a drain leaves an open transaction for later": func(t *testing.T, tp *topic) {
		tp.create(1).produce(0, "a")
		end, r := tp.begin("b"), tp.reader()
		expect(t, r.open("").all(), "a")
		if !r.log.has("still open at offset 1") {
			t.Error("there was no warning")
		}
		end(kgo.TryCommit)
		expect(t, r.open("").all(), "b")
	},

	"a partition added under a run": func(t *testing.T, tp *topic) {
		r := tp.create(1).reader()
		r.drain = false
		expect(t, r.open("start: latest").all())
		_, err := tp.admin().CreatePartitions(t.Context(), 1, tp.name)
		must(t, err)
		await(t, "the partition", func() bool {
			client := tp.client()
			defer client.Close()
			return client.ProduceSync(t.Context(), &kgo.Record{Partition: 1, Value: []byte("a")}).FirstErr() == nil
		})
		expect(t, r.next(1), "a")
	},

	"gaps that the log cleaner leaves": func(t *testing.T, tp *topic) {
		tp.create(1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
		tp.produce(0, "a=1", "b=2", "a=3", "c=4", "d=5")
		tp.begin("e=no")(kgo.TryAbort)
		tp.begin("c=6", "d="+null)(kgo.TryCommit)
		await(t, "the cleaner", func() bool {
			tp.produce(0, "z=last") // closes the segment before it
			time.Sleep(100 * time.Millisecond)
			return strings.HasPrefix(strings.Join(tp.contents(), " "), "b=2 a=3 c=6 z=last")
		})
		r := tp.reader()
		r.limit.Rows = 1
		for _, want := range []string{"2", "3", "6", "last"} {
			expect(t, r.open("").next(1), want)
		}
		r.all()
	},

	"the broker's time": func(t *testing.T, tp *topic) {
		record := &kgo.Record{Timestamp: time.Unix(1, 0)}
		must(t, tp.create(1, "message.timestamp.type=LogAppendTime").client().ProduceSync(t.Context(), record).FirstErr())
		expect(t, tp.reader().open("fields: {at: {meta: time}}").all(), tp.consume()[0].Timestamp.UTC().Format(time.RFC3339Nano))
	},

	"a message larger than a fetch": func(t *testing.T, tp *topic) {
		large := strings.Repeat("x", maxFetchBytes+1)
		tp.create(2, "max.message.bytes=16000000", "compression.type=uncompressed").sinkDriver().open("").enqueue(large).deliver()
		expect(t, tp.reader().open("").all(), large)
	},

	"a limit lowered under a run": func(t *testing.T, tp *topic) {
		c := tp.create(1, "compression.type=uncompressed", "max.message.bytes=1000").sinkDriver().open("")
		c.writer.(*writer).producer.config.messageBytes = defaultMessageBytes // A broker shows a new limit before it applies it.
		small := numbered("m", 500)
		c.enqueue(append([]string{strings.Repeat("x", 2000)}, small...)...).deliver()
		c.expectRejected("too large", 0)
		expect(t, tp.contents(), small...)
	},
}

// copying is a topology that copies lines from one topic to another, over a connection.
func copying(from, to *topic, connection, spoutOptions string) string {
	return fmt.Sprintf(`
spouts:
  in: {type: kafka, %[3]s, topics: %[1]s, %[4]s}
sinks:
  out: {type: kafka, %[3]s, topic: %[2]s, format: lines}
streams:
  copy: {from: in, operations: [sink: out]}
`, from.name, to.name, connection, spoutOptions)
}

var drain = []string{"run", "topology.yaml", "--drain"}

func login(server *testserver.Kafka, mechanism, user, password string) string {
	return fmt.Sprintf("brokers: %q, sasl: {mechanism: %s, username: %s, password: %s}", server.SASLAddress, mechanism, user, password)
}

// giveToken answers a client with an unsigned token in its name.
func giveToken(w http.ResponseWriter, r *http.Request) {
	client, _, _ := r.BasicAuth()
	end := time.Now().Add(time.Hour).Unix()
	if client == "expired" {
		end = 1
	}
	encode := base64.RawURLEncoding.EncodeToString
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"access_token":"%s.%s."}`, encode([]byte(`{"alg":"none"}`)), encode(fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, client, end)))
}

func testSecurity(t *testing.T, server *testserver.Kafka) {
	from := newTopic(t, server.Address).create(1)
	from.produce(0, "a")
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := from.admin().AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: "trident", Mechanism: mechanism, Iterations: 4096, Password: testserver.Password}})
		must(t, err)
		must(t, altered.Error())
	}
	const wrong = "wr0ng-password"
	tokens := httptest.NewServer(http.HandlerFunc(giveToken))
	defer tokens.Close()
	oauth := fmt.Sprintf("brokers: %q, sasl: {mechanism: oauthbearer, token_url: %q, client_secret: %s, client_id: ", server.SASLAddress, tokens.URL, testserver.Password)
	secured := fmt.Sprintf("brokers: %q, tls: ", server.TLSAddress)
	for connection, failure := range map[string]string{
		login(server, "plain", "trident", testserver.Password):                                     "",
		login(server, "scram-sha-256", "trident", testserver.Password):                             "",
		login(server, "scram-sha-512", "trident", testserver.Password):                             "",
		secured + fmt.Sprintf("{ca: %q, cert: %[1]q, key: %q}", server.Cert, server.Key):           "",
		login(server, "plain", "trident", wrong):                                                   "SASL_AUTHENTICATION_FAILED",
		login(server, "scram-sha-512", "trident", wrong):                                           "SASL_AUTHENTICATION_FAILED",
		login(server, "plain", "guest", testserver.Password):                                       "TOPIC_AUTHORIZATION_FAILED",
		fmt.Sprintf("brokers: %q", server.SASLAddress):                                             "add `sasl`",
		fmt.Sprintf("brokers: %q, sasl: {username: trident, password: %s}", server.Address, wrong): "no `sasl`",
		fmt.Sprintf("brokers: %q", server.TLSAddress):                                              "add `tls",
		oauth + "trident}": "",
		oauth + "guest}":   "TOPIC_AUTHORIZATION_FAILED",
		oauth + "expired}": "invalid_token",
		secured + "true":   "tls: {ca: FILE}",
		secured + fmt.Sprintf("{ca: %q}", server.Cert): "certificate",
		secured + fmt.Sprintf("{ca: %q}", server.Key):  "no PEM certificate",
	} {
		to := newTopic(t, server.Address).create(1)
		job := testserver.NewJob(t, copying(from, to, connection, ""))
		var output string
		if failure == "" {
			output = job.Run(drain...)
			expect(t, to.contents(), "a")
		} else {
			output = job.Fail(failure, drain...) // one that took the mistake for an outage would never end
		}
		if strings.Contains(output, testserver.Password) || strings.Contains(output, wrong) {
			t.Errorf("%s shows the password:\n%s", connection, output)
		}
	}
}

// testPermissions checks that those which docs/connectors/kafka.md lists are enough.
func testPermissions(t *testing.T, server *testserver.Kafka) {
	from, to := newTopic(t, server.Address).create(1), newTopic(t, server.Address).create(1)
	from.produce(0, "a")
	job := testserver.NewJob(t, copying(from, to, login(server, "plain", "guest", testserver.Password), "group: "+from.name))
	grant := func(acl *kadm.ACLBuilder, operations ...kadm.ACLOperation) {
		_, err := from.admin().CreateACLs(t.Context(), acl.Allow("User:guest").Operations(operations...))
		must(t, err)
	}
	literal := func() *kadm.ACLBuilder { return kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral) }
	grant(literal().Topics(from.name), kadm.OpRead)
	grant(literal().Groups(from.name), kadm.OpRead)
	grant(literal().Topics(to.name), kadm.OpWrite)
	grant(literal().Topics("tridentctl-markers"), kadm.OpRead, kadm.OpWrite, kadm.OpCreate)
	await(t, "the refusal of the transactional id", func() bool {
		return strings.Contains(job.Fail("AUTHORIZATION_FAILED", drain...), "TRANSACTIONAL_ID")
	})
	grant(kadm.NewACLs().ResourcePatternType(kadm.ACLPatternPrefixed).TransactionalIDs("tridentctl/"), kadm.OpWrite)
	await(t, "a run to succeed", func() bool { return job.Start(drain...).Wait() == nil })
	expect(t, to.contents(), "a")
	if offset := from.groupOffset(from.name); offset != 1 {
		t.Errorf("the group is at %d", offset)
	}
}

func testLagBehindABlockedSink(t *testing.T, server *testserver.Kafka) {
	from, to := newTopic(t, server.Address).create(1), newTopic(t, server.Address).create(1)
	address := fmt.Sprintf("127.0.0.1:%d", testserver.FreePort(t))
	run := testserver.NewJob(t, copying(from, to, fmt.Sprintf("brokers: %q", server.Address), "batch_size: 1")).
		Start("run", "topology.yaml", "--listen", address)
	from.produce(0, "a")
	run.Await("the first row", func() bool { return len(to.contents()) > 0 })
	to.remove()
	from.produce(0, "blocked")
	run.AwaitOutput("retrying")

	// More than the spout reads ahead, so that no fetch tells of what follows.
	large := slices.Repeat([]string{strings.Repeat("x", 900_000)}, 2*readAheadBytes/900_000)
	from.send(from.client(kgo.ProducerBatchCompression(kgo.NoCompression())), 0, large...)
	lagRecords := regexp.MustCompile(`lag_records\{.*\} (\d+)`)
	for _, least := range []int{1000, 2000} {
		from.produce(0, numbered("m", 1000)...)
		run.Await(fmt.Sprint("a lag of ", least), func() bool {
			response, err := http.Get("http://" + address + "/metrics")
			must(t, err)
			metrics, err := io.ReadAll(response.Body)
			must(t, errors.Join(err, response.Body.Close()))
			lag, _ := strconv.Atoi(string(lagRecords.FindSubmatch(metrics)[1]))
			return lag >= least
		})
	}
}

func testResetAndBackup(t *testing.T, server *testserver.Kafka) {
	from, to := newTopic(t, server.Address).create(1), newTopic(t, server.Address).create(1)
	topology := copying(from, to, fmt.Sprintf("brokers: %q", server.Address), "")
	job := testserver.NewJob(t, topology)
	from.produce(0, "a")
	job.Run(drain...)
	backup := filepath.Join(job.Dir, "backup")
	job.Run("state", "backup", "topology.yaml", backup)
	from.produce(0, "b")
	job.Run(drain...)
	job.Fail("from a backup", append(drain, "--state-dir", backup)...)
	job.Run("state", "reset", "topology.yaml")
	job.Fail("another state", drain...)
	expect(t, to.contents(), "a", "b")

	job.Write("topology.yaml", strings.Replace(topology, "format: lines", "format: lines, transactional_id: anew", 1))
	job.Run(append(drain, "--state-dir", backup)...)
	expect(t, to.contents(), "a", "b", "b")
}

func testRename(t *testing.T, server *testserver.Kafka) {
	from, to := newTopic(t, server.Address).create(1), newTopic(t, server.Address).create(1)
	topology := copying(from, to, fmt.Sprintf("brokers: %q", server.Address), "")
	job := testserver.NewJob(t, topology)
	from.produce(0, "a")
	job.Run(drain...)
	backup := filepath.Join(job.Dir, "backup")
	job.Run("state", "backup", "topology.yaml", backup)
	from.produce(0, "b")
	job.Run(drain...)

	renames := strings.NewReplacer("  in: {", "  source: {was: in, ", "from: in", "from: source", "  out: {", "  copies: {was: out, ", "sink: out", "sink: copies")
	job.Write("topology.yaml", renames.Replace(topology))
	job.Fail("from a backup", append(drain, "--state-dir", backup)...) // so it has found the old marker
	from.produce(0, "c")
	job.Run(drain...)
	expect(t, to.contents(), "a", "b", "c")
}

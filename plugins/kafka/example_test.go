//go:build integration

package kafka

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

// example is a copy of examples/kafka-postgres, pointed at a test's servers.
type example struct {
	*testserver.Job
	orders   *topic
	database string
}

func newExample(t testing.TB, orders *topic, database *testserver.Postgres) example {
	e := example{testserver.NewJob(t, ""), orders, database.URL("postgres")}
	for _, name := range []string{"topology.yaml", "topology_test.yaml", "load.yaml", "orders.jsonl"} {
		text, err := os.ReadFile(filepath.Join("../../examples/kafka-postgres", name))
		must(t, err)
		e.Write(name, string(text))
	}
	return e
}

func (e example) run(table string, args ...string) {
	e.Run(append(args, "--set", "BROKERS="+e.orders.broker, "--set", "TOPIC="+e.orders.name,
		"--set", "DATABASE_URL="+e.database, "--set", "TABLE="+table)...)
}

func (e example) sales(t testing.TB, table string) []string {
	connection, err := pgx.Connect(t.Context(), e.database)
	must(t, err)
	defer func() { must(t, connection.Close(t.Context())) }()
	rows, _ := connection.Query(t.Context(), "select concat_ws(' ', product, orders, cents) from "+table+" order by product")
	sales, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return sales
}

func testExample(t *testing.T, server *testserver.Kafka) {
	e := newExample(t, newTopic(t, server.Address).create(2), testserver.StartPostgres(t))
	e.Run("test", "topology_test.yaml")
	for range 2 {
		e.run("sales", "run", "load.yaml")
		e.run("sales", drain...)
		expect(t, e.sales(t, "sales"), "cake 1 400", "tea 2 1050")
	}
}

func testLakeExample(t *testing.T, server *testserver.Kafka) {
	const folder = "../../examples/kafka-lake"
	job, orders := testserver.NewJob(t, ""), newTopic(t, server.Address).create(2)
	must(t, os.Remove(filepath.Join(job.Dir, "topology.yaml")))
	must(t, os.CopyFS(job.Dir, os.DirFS(folder)))
	want, err := os.ReadFile(filepath.Join(folder, "expected.csv"))
	must(t, err)
	for range 2 {
		for _, command := range [][]string{{"run", "load.yaml"}, drain} {
			job.Run(slices.Concat(command, []string{"--set", "BROKERS=" + orders.broker, "--set", "TOPIC=" + orders.name})...)
		}
		if got := job.Run("run", "revenue.yaml", "--dump", "days", "-o", "csv"); !strings.Contains(got, string(want)) {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}

const (
	benchmarkOrders     = 12_000_000
	benchmarkProducts   = 1000
	benchmarkPartitions = 4
)

// BenchmarkKafkaToPostgres times the example, from its start to its exit, in turn with a
// franz-go consumer that only counts the same topic's records. `ratio` compares their rates,
// and `cpu-ratio` the same by their own CPU time, which a busy machine disturbs less.
func BenchmarkKafkaToPostgres(b *testing.B) {
	orders := newTopic(b, testserver.StartKafka(b).Address).create(benchmarkPartitions)
	e := newExample(b, orders, testserver.StartPostgres(b))
	want := produceOrders(orders)
	consumeBare(orders) // warms the broker up
	var bare, ours stopwatch
	rounds := 0
	for b.Loop() {
		rounds++
		table := fmt.Sprint("sales", rounds)
		bare.time(b, syscall.RUSAGE_SELF, func() { consumeBare(orders) })
		ours.time(b, syscall.RUSAGE_CHILDREN, func() { e.run(table, append(drain, "--state-dir", table)...) })
		expect(b, e.sales(b, table), want...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(rounds*benchmarkOrders)/bare.wall.Seconds(), "bare-records/s")
	b.ReportMetric(float64(rounds*benchmarkOrders)/ours.wall.Seconds(), "records/s")
	b.ReportMetric(bare.wall.Seconds()/ours.wall.Seconds(), "ratio")
	b.ReportMetric(bare.cpu.Seconds()/ours.cpu.Seconds(), "cpu-ratio")
}

// produceOrders fills a topic with the client's default batching and compression, and returns the sales.
func produceOrders(tp *topic) []string {
	client, random := tp.client(kgo.RecordPartitioner(kgo.RoundRobinPartitioner())), rand.New(rand.NewPCG(1, 2))
	var failures atomic.Int64
	promise := func(_ *kgo.Record, err error) {
		if err != nil {
			failures.Add(1)
		}
	}
	var counts, totals [benchmarkProducts]int
	for id := range benchmarkOrders {
		product, cents, status := random.IntN(benchmarkProducts), random.IntN(10_000), "cancelled"
		if random.IntN(10) > 0 {
			status, counts[product], totals[product] = "paid", counts[product]+1, totals[product]+cents
		}
		client.Produce(tp.t.Context(), kgo.SliceRecord(order(id, random.IntN(1e6), product, status, cents)), promise)
	}
	if must(tp.t, client.Flush(tp.t.Context())); failures.Load() > 0 {
		tp.t.Fatalf("%d records were not written", failures.Load())
	}
	var sales []string
	for product := range benchmarkProducts {
		sales = append(sales, fmt.Sprintf("p%04d %d %d", product, counts[product], totals[product]))
	}
	return sales
}

func consumeBare(tp *topic) {
	client, err := kgo.NewClient(kgo.SeedBrokers(tp.broker), kgo.ConsumeTopics(tp.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must(tp.t, err)
	defer client.Close()
	for records := 0; records < benchmarkOrders; {
		fetches := client.PollFetches(tp.t.Context())
		must(tp.t, fetches.Err())
		records += fetches.NumRecords()
	}
}

type stopwatch struct{ wall, cpu time.Duration }

func (s *stopwatch) time(t testing.TB, whose int, work func()) {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(t, syscall.Getrusage(whose, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	began, before := time.Now(), used()
	work()
	s.wall, s.cpu = s.wall+time.Since(began), s.cpu+used()-before
}

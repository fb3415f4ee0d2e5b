//go:build torture && integration

package torture

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins/testserver"
)

// sinkServers are the destinations of one job after another.
type sinkServers struct {
	url, broker string
	database    *pgx.Conn
}

func startSinkServers(t *testing.T) *sinkServers {
	s := &sinkServers{url: testserver.StartPostgres(t).URL("postgres"), broker: testserver.StartKafka(t).Address}
	var err error
	s.database, err = pgx.Connect(t.Context(), s.url)
	must(t, err)
	return s
}

func (s *sinkServers) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.broker))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// prepare empties the database, creates a topic, and returns the flags that lead a job to both.
func (s *sinkServers) prepare(t *testing.T, topic string) []string {
	_, err := s.database.Exec(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	must(t, err)
	_, err = kadm.NewClient(s.client(t)).CreateTopic(t.Context(), 1, 1, nil, topic)
	must(t, err)
	return []string{"--set", "POSTGRES=" + s.url, "--set", "KAFKA=" + s.broker, "--set", "TOPIC=" + topic}
}

func (s *sinkServers) tableRows(t *testing.T) []string {
	result, _ := s.database.Query(t.Context(), "SELECT concat_ws(',', id, account, cents) FROM ledger")
	rows, err := pgx.CollectRows(result, pgx.RowTo[string])
	must(t, err)
	return rows
}

// topicRows reads up to a message of its own, which comes after every transaction of the job.
func (s *sinkServers) topicRows(t *testing.T, topic string) (rows []string) {
	const end = "end"
	client := s.client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(end)}).FirstErr())
	for {
		fetches := client.PollFetches(t.Context())
		must(t, fetches.Err())
		for _, record := range fetches.Records() {
			if string(record.Value) == end {
				return rows
			}
			rows = append(rows, strings.TrimSpace(string(record.Value)))
		}
	}
}

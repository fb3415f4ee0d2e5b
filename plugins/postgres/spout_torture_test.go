//go:build integration

package postgres

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/plugins/testserver"
)

// transfer moves money between two tables until the context ends. Each statement is one
// transaction that leaves the total as it was, so those that an outage fails do not matter.
func (d *database) transfer(ctx context.Context, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	for ctx.Err() == nil {
		from, to, amount := random.IntN(50), random.IntN(50), fmt.Sprintf("%d.%02d", random.IntN(100), random.IntN(100))
		credit := fmt.Sprintf("INSERT INTO savings SELECT %d, amount FROM moved ON CONFLICT (id) DO UPDATE SET balance = savings.balance + excluded.balance", to)
		statement := fmt.Sprintf("WITH moved AS (UPDATE checking SET balance = balance - %s WHERE id = %d RETURNING %[1]s AS amount) %[3]s", amount, from, credit)
		if random.IntN(5) == 0 { // an account is closed, and its money goes back
			statement = fmt.Sprintf("WITH closed AS (DELETE FROM savings WHERE id = %d RETURNING balance) "+
				"UPDATE checking SET balance = checking.balance + closed.balance FROM closed WHERE id = %d", to, from)
		}
		_, _ = d.pool.Exec(context.Background(), statement)
		time.Sleep(2 * time.Millisecond)
	}
}

func TestATransferIsNeverSeenHalfDone(t *testing.T) {
	server := testserver.StartPostgres(t)
	d := connect(t, server, "postgres")
	d.exec(`CREATE TABLE checking (id int PRIMARY KEY, balance numeric(12,2)); CREATE TABLE savings (LIKE checking INCLUDING ALL);
		INSERT INTO checking SELECT i, 0 FROM generate_series(0, 49) AS i`)
	job := testserver.NewJob(t, strings.ReplaceAll(`
batch: {interval: 5ms}
spouts:
  checking: {type: postgres, url: "URL", table: checking, fields: {id: int, balance: {type: decimal, scale: 2}}, batch_size: 3}
  savings: {type: postgres, url: "URL", table: savings, fields: {id: int, balance: {type: decimal, scale: 2}}}
states: {total: {}, owners: {}}
sinks:
  totals: {type: postgres, url: "URL", table: totals}
  owners: {type: postgres, url: "URL", table: owners, key: id}
streams:
  accounts: {merge: [checking, savings]}
  total:
    from: accounts
    operations:
      - persistent_aggregate: {state: total, aggregate: {total: sum(balance), squares: sum(balance * balance)}}
      - sink: totals
  owners:
    from: accounts
    operations:
      - group_by: [id]
      - persistent_aggregate: {state: owners, aggregate: {accounts: count(), balance: sum(balance)}}
      - sink: owners
`, "URL", d.url))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var clients sync.WaitGroup
	for seed := range uint64(2) {
		clients.Go(func() { d.transfer(ctx, seed) })
	}
	seen := func() (n int64) {
		_ = d.pool.QueryRow(t.Context(), "SELECT count(*) FROM totals").Scan(&n) // absent until the first run has started
		return n
	}
	stops := []func(){server.Crash, server.Stop, server.Crash}
	output := job.Torture(testserver.Torture{Kills: 25, Progress: seen, Outages: len(stops), Outage: func(run *testserver.Process) {
		stops[0]()
		stops = stops[1:]
		run.AwaitOutput("connection refused")
		server.Start()
		d.pool.Reset()
	}}, run()...)
	wantReloads(t, output, 0)

	// A table is loaded again while the other goes on from the log.
	last := job.Start(run()...)
	d.exec("ALTER TABLE savings ALTER balance TYPE numeric(14,2)")
	last.AwaitOutput("loading a table again")
	before := seen()
	last.Await("more totals", func() bool { return seen() > before+20 })
	last.Kill()
	stop()
	clients.Wait()
	output += job.Run(drain()...)
	wantText(t, output)

	const accounts = " FROM (TABLE checking UNION ALL TABLE savings) AS accounts"
	d.want("SELECT DISTINCT total FROM totals", "0.00")
	d.want(differences("SELECT squares FROM totals GROUP BY squares HAVING sum(change) <> 0", "SELECT sum(balance * balance)"+accounts))
	d.want(differences("TABLE owners", "SELECT id, count(*), sum(balance)"+accounts+" GROUP BY id"))
}

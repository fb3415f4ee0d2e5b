package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"
)

const (
	updatesName = "updates"
	loadName    = "load"
	// loadPatience bounds the wait for a first load.
	loadPatience = 10 * time.Minute
)

// createTables makes orders whose totals in cents are their ids, ten for each customer.
func createTables(ctx context.Context, db database, orders int) error {
	customers := max(orders/10, 1)
	return db.execute(ctx,
		"CREATE TABLE customers (id bigint, country text)",
		"CREATE TABLE orders (id bigint, customer bigint, status text, total numeric(12, 2))",
		fmt.Sprintf("INSERT INTO customers SELECT n, 'country-' || n %% 100 FROM generate_series(1, %d) n", customers),
		fmt.Sprintf(`INSERT INTO orders SELECT n, 1 + n * 7919 %% %d, (ARRAY['new', 'paid', 'sent', 'returned'])[1 + n %% 4], n / 100.0
			FROM generate_series(1, %d::bigint) n`, customers, orders),
		"ALTER TABLE customers ADD PRIMARY KEY (id)", "ALTER TABLE orders ADD PRIMARY KEY (id)", "VACUUM ANALYZE", "CHECKPOINT")
}

func (b *bench) commandOn(ctx context.Context, db database, name string, words []string, args ...string) *exec.Cmd {
	command := b.command(ctx, name, b.data, words, append(args, "--state-dir", b.stateDir())...)
	command.Env = append(command.Env, "PG="+db.url)
	return command
}

// measureUpdates times single changes from PostgreSQL to DRPC, through a join, an aggregate and a top ten.
func (b *bench) measureUpdates(ctx context.Context) error {
	orders := max(int(1e6*b.scale), 2*b.samples+1000)
	return withPostgres(ctx, func(db database) error {
		if err := errors.Join(os.RemoveAll(b.stateDir()), createTables(ctx, db, orders)); err != nil {
			return err
		}
		server := b.commandOn(ctx, db, updatesName, []string{"run"}, "--listen", ":0")
		url, _, err := serve(server)
		if err != nil {
			return err
		}
		err = b.timeChanges(ctx, db, url, orders)
		if err := errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			return err
		}
		return b.compareWithView(ctx, db, updatesName, `
			SELECT row_number() OVER (ORDER BY max(total) DESC) AS place, country, sum(total) AS revenue, max(total) AS largest
			FROM orders JOIN customers ON customer = customers.id GROUP BY country ORDER BY place LIMIT 10`)
	})
}

// timeChanges makes changes that each give the leading country another largest order.
func (b *bench) timeChanges(ctx context.Context, db database, url string, orders int) error {
	amount := func(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
	awaitLargest := func(cents int, limit time.Duration) error {
		return awaitReply(url+"/drpc/largest/1", "[["+amount(cents)+"]]", limit)
	}
	if err := awaitLargest(orders, loadPatience); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	var commits []time.Duration // a busy disk shows in these too, and a pause of tridentctl's own does not
	timeChange := func(statement string, largest int) (time.Duration, error) {
		// Pauses of every length, so that changes arrive at every phase of the batch interval.
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
		start := time.Now()
		if err := db.execute(ctx, statement); err != nil {
			return 0, err
		}
		commits = append(commits, time.Since(start))
		err := awaitLargest(largest, patience)
		return time.Since(start), err
	}
	deletes, updates := make([]time.Duration, b.samples), make([]time.Duration, b.samples)
	var err error
	for i := range deletes {
		if deletes[i], err = timeChange(fmt.Sprintf("DELETE FROM orders WHERE id = %d", orders-i), orders-i-1); err != nil {
			return err
		}
	}
	for i := range updates {
		id := 1 + random.IntN(orders-b.samples)
		if updates[i], err = timeChange(fmt.Sprintf("UPDATE orders SET total = %s WHERE id = %d", amount(orders+i), id), orders+i); err != nil {
			return err
		}
	}
	fmt.Printf("\nFrom sending a statement to seeing it by DRPC, with %d orders\nan update: %s\ndeleting the maximum: %s\nPostgreSQL's commit alone: %s\n",
		orders, describeTimes(updates), describeTimes(deletes), describeTimes(commits))
	return nil
}

// measureLoad times the first load of a table, in turn with a COPY whose rows are thrown away.
func (b *bench) measureLoad(ctx context.Context) error {
	orders := max(int(10e6*b.scale), 4)
	return withPostgres(ctx, func(db database) error {
		if err := errors.Join(os.RemoveAll(b.stateDir()), createTables(ctx, db, orders)); err != nil {
			return err
		}
		var ours, theirs series
		for run := range b.runs {
			if run > 0 { // this drops the slot too
				if _, err := measure(b.commandOn(ctx, db, loadName, []string{"state", "reset"})); err != nil {
					return err
				}
			}
			if err := ours.add(measure(b.commandOn(ctx, db, loadName, []string{"run"}, "--drain"))); err != nil {
				return err
			}
			start := time.Now()
			_, err := db.PgConn().CopyTo(ctx, io.Discard, "COPY orders TO STDOUT")
			if err := theirs.add(cost{seconds: time.Since(start).Seconds()}, err); err != nil {
				return err
			}
		}
		ratios := ours.over(theirs)
		fmt.Printf("\nThe first load of %d orders: %s and %s; COPY TO STDOUT: %s; ratio %.2f (%.2f-%.2f)\n",
			orders, ours.time(), ours.memory(), theirs.time(), percentile(ratios, 0.5), slices.Min(ratios), slices.Max(ratios))
		return b.compareWithView(ctx, db, loadName, "SELECT status, count(*) AS orders, sum(total) AS revenue FROM orders GROUP BY status")
	})
}

// compareWithView times the refresh of a materialised view, and checks that the state `result` has the same rows.
func (b *bench) compareWithView(ctx context.Context, db database, name, query string) error {
	if err := db.execute(ctx, "CREATE MATERIALIZED VIEW result AS "+query); err != nil {
		return err
	}
	var refreshes series
	for range b.runs {
		start := time.Now()
		err := db.execute(ctx, "REFRESH MATERIALIZED VIEW result")
		if err := refreshes.add(cost{seconds: time.Since(start).Seconds()}, err); err != nil {
			return err
		}
	}
	var ours, theirs bytes.Buffer
	dump := b.commandOn(ctx, db, name, []string{"state", "dump"}, "result", "-o", "csv")
	dump.Stdout = &ours
	if _, err := measure(dump); err != nil {
		return err
	}
	if _, err := db.PgConn().CopyTo(ctx, &theirs, "COPY (SELECT * FROM result ORDER BY 1) TO STDOUT (FORMAT csv, HEADER)"); err != nil {
		return err
	}
	// Decimals are exact, so the text must be the same.
	if ours.String() != theirs.String() {
		return fmt.Errorf("the results differ; tridentctl has\n%sand PostgreSQL has\n%s", &ours, &theirs)
	}
	fmt.Printf("REFRESH MATERIALIZED VIEW, with the same result: %s\n", refreshes.time())
	return nil
}

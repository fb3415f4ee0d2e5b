//go:build integration

package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/testserver"
)

// follower drives the spout of table t as the engine does, and counts its changes.
type follower struct {
	plugins.SharedSource
	t       *testing.T
	at      plugins.Position
	changes int
}

func follow(t *testing.T, url, timeout string) *follower {
	s := plugintest.Spout(t, spoutType, fmt.Sprintf("{url: %q, table: t, fields: {v: string}, timeout: %s}", url, timeout)).(plugins.SharedSpout)
	source, err := s.OpenShared(t.Context(), plugins.SharedEnv{
		Members: []plugins.NamedSpout{{Name: "in", Spout: s}}, StoreID: t.Name(), Wake: func() {}, Log: slog.New(slog.DiscardHandler),
	})
	testserver.Must(t, err)
	t.Cleanup(func() { _ = source.Close() })
	return &follower{SharedSource: source, t: t}
}

// changeCounter takes a follower's changes. The spout calls no other method.
type changeCounter struct {
	plugins.Collector
	count *int
}

func (c changeCounter) EmitChanges(changes *plugins.Changes) error {
	*c.count += changes.Rows.Len
	return nil
}

func (f *follower) next() error {
	emissions, err := f.Emit(f.t.Context(), 1, []plugins.Position{f.at}, plugins.Limit{Bytes: 1 << 20})
	if err != nil {
		return err
	}
	f.at = emissions[0].To
	for _, piece := range emissions[0].Pieces {
		err = errors.Join(err, piece.Decode(changeCounter{count: &f.changes}))
		piece.Release()
	}
	return err
}

// poll calls done until it is true. The test's own time limit ends a wait that is in vain.
func poll(done func() bool) {
	for !done() {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestASpoutThatIsNotAskedHoldsNothingUp(t *testing.T) {
	server := testserver.StartPostgres(t)
	d := connect(t, server, "postgres")
	d.exec("CREATE TABLE t (id serial PRIMARY KEY, v text)")
	number := func(query string) (n int) {
		testserver.Must(t, d.pool.QueryRow(t.Context(), query).Scan(&n))
		return n
	}
	f := follow(t, d.url, "3s")
	testserver.Must(t, f.next())
	f.changes = 0

	// More than its queue holds, as behind a sink that is down: the spout leaves, and comes back without a failure.
	for range 50 {
		d.exec("INSERT INTO t (v) VALUES (repeat('x', 1 << 20))")
	}
	poll(func() bool { return number("SELECT count(*) FROM pg_stat_replication") == 0 })
	lag := f.SharedSource.(plugins.Backlogged)
	poll(func() bool { return lag.Backlog().Bytes > 0 })
	poll(func() bool {
		testserver.Must(t, f.next())
		return f.changes >= 50
	})

	// Nothing has been confirmed, and the server can still shut down.
	server.Restart()
	d.pool.Reset()
	d.exec("INSERT INTO t (v) VALUES ('last')")
	poll(func() bool {
		if err := f.next(); !plugins.IsTemporary(err) {
			testserver.Must(t, err)
		}
		return f.changes > 50
	})
	if f.changes != 51 {
		t.Errorf("got %d changes", f.changes)
	}
}

func TestASilentServerIsNoticedAndNotWaitedFor(t *testing.T) {
	server := testserver.StartPostgres(t)
	connect(t, server, "postgres").exec("CREATE TABLE t (id text PRIMARY KEY, v text)")
	proxy := testserver.StartProxy(t, server.Port)
	url := strings.Replace(server.URL("postgres"), fmt.Sprint(server.Port), fmt.Sprint(proxy.Port), 1)
	r := openReader(t, url, "t", "{id: string}")
	lookUp(t, r, "a")
	f := follow(t, url, "3s")
	testserver.Must(t, f.next())

	proxy.Silence()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		<-proxy.Dropped()
		stop()
	}()
	if _, err := r.Lookup(ctx, texts("a")); !errors.Is(err, context.Canceled) {
		t.Errorf("the lookup gave %v", err)
	}
	var err error
	poll(func() bool {
		err = f.next()
		return err != nil
	})
	if !plugins.IsTemporary(err) {
		t.Errorf("the spout gave %v", err)
	}
}

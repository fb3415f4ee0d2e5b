//go:build integration

package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/postgres/internal/replication"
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

// await asks until it has so many changes. On a busy machine, the short timeout may pass meanwhile.
func (f *follower) await(changes int) {
	f.t.Helper()
	poll(func() bool {
		err := f.next()
		if !plugins.IsTemporary(err) || errors.Is(err, replication.ErrPaused) {
			testserver.Must(f.t, err)
		}
		return err == nil && f.changes >= changes
	})
}

func TestASpoutThatIsNotAskedHoldsNothingUp(t *testing.T) {
	server := testserver.StartPostgres(t)
	d := connect(t, server, "postgres")
	d.exec("CREATE TABLE t (id serial PRIMARY KEY, v text)")
	f := follow(t, d.url, "3s")
	f.await(0)
	f.changes = 0

	// More than its queue holds, as behind a sink that is down: the spout leaves, and comes back.
	for range 50 {
		d.exec("INSERT INTO t (v) VALUES (repeat('x', 1 << 20))")
	}
	poll(func() bool { return d.number("SELECT count(*) FROM pg_stat_replication") == 0 })
	lag := f.SharedSource.(plugins.Backlogged)
	poll(func() bool { return lag.Backlog().Bytes > 0 })
	f.await(50)

	// Nothing has been confirmed, and the server can still shut down.
	server.Restart()
	d.pool.Reset()
	d.exec("INSERT INTO t (v) VALUES ('last')")
	f.await(51)
	if f.changes != 51 {
		t.Errorf("got %d changes", f.changes)
	}
}

func TestASilentServerIsNoticedAndNotWaitedFor(t *testing.T) {
	d := connect(t, testserver.StartPostgres(t), "postgres")
	d.exec("CREATE TABLE t (id text PRIMARY KEY, v text)")
	proxy, url := d.proxy()
	r := openReader(t, url, "t", "{id: string}")
	lookUp(t, r, "a")
	f := follow(t, url, "3s")
	f.await(0)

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

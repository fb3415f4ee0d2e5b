//go:build integration

package postgres

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/testserver"
	"tridentctl/plugins/tuple"
)

func aDeliveryArrivesOnce(t *testing.T, d *database) {
	schema := tuple.Schema{{Name: "id", Type: tuple.Int}}
	s := plugintest.Sink(t, sinkType, fmt.Sprintf("{url: %q, table: t}", d.url)).(*sink)
	encode, err := s.Bind(schema)
	testserver.Must(t, err)
	delivery := func(number uint64, id int64) plugins.Delivery {
		payload, err := encode(nil, &tuple.Chunk{Len: 1, Columns: []*tuple.Vector{{Type: tuple.Int, Ints: []int64{id}}}}, nil)
		testserver.Must(t, err)
		return plugins.Delivery{Number: number, Payload: [][]byte{payload}}
	}
	open := func(owed ...plugins.Delivery) (plugins.SinkWriter, error) {
		w, err := s.Open(t.Context(), plugins.SinkEnv{Name: "out", StoreID: "store", Owed: owed, Log: slog.Default()})
		if err == nil {
			t.Cleanup(func() { _ = w.Close() })
		}
		return w, err
	}
	deliver := func(w plugins.SinkWriter, deliveries ...plugins.Delivery) (err error) {
		for _, delivery := range deliveries {
			if _, err = w.Deliver(t.Context(), delivery); err != nil {
				break
			}
		}
		return err
	}
	first, err := open()
	testserver.Must(t, err)
	unconfirmed, err := open()
	testserver.Must(t, err)
	testserver.Must(t, deliver(first, delivery(1, 10)))
	testserver.Must(t, deliver(unconfirmed, delivery(1, 10), delivery(2, 20)))
	if err := deliver(first, delivery(2, 21)); err == nil || plugins.IsTemporary(err) {
		t.Errorf("other rows under a used number gave %v", err)
	}
	if _, err := open(delivery(1, 11), delivery(2, 20)); err == nil || !strings.Contains(err.Error(), "did not make") {
		t.Errorf("a store with another past gave %v", err)
	}
	owed := []plugins.Delivery{delivery(1, 10), delivery(2, 20), delivery(3, 30)}
	recovered, err := open(owed...)
	testserver.Must(t, err)
	testserver.Must(t, deliver(recovered, owed...))
	d.want("SELECT * FROM t ORDER BY id", "10", "20", "30")
}

// The backup has a delivery pending that has in fact arrived, as after a kill.
func aRenameRepeatsNothing(t *testing.T, d *database) {
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	job.Run(run()...)
	d.exec("ALTER TABLE t ADD CHECK (id < 2)")
	job.Write("2.in", lines(`{"id":2}`))
	job.Fail("t_id_check", run()...)
	job.Run("state", "backup", "topology.yaml", "pending")
	d.exec("ALTER TABLE t DROP CONSTRAINT t_id_check")
	job.Run(run()...)

	rename(t, job, "  out: {", "  rows: {was: out, ", "sink: out", "sink: rows")
	job.Write("3.in", lines(`{"id":3}`))
	job.Run(append(run(), "--state-dir", "pending")...)
	d.want("SELECT * FROM t ORDER BY id", "1", "2", "3")
}

func rename(t *testing.T, job *testserver.Job, oldAndNew ...string) {
	yaml, err := os.ReadFile(filepath.Join(job.Dir, "topology.yaml"))
	testserver.Must(t, err)
	job.Write("topology.yaml", strings.NewReplacer(oldAndNew...).Replace(string(yaml)))
}

func aResetRepeatsNothing(t *testing.T, d *database) {
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	job.Run(run()...)
	job.Run("state", "backup", "topology.yaml", "before")
	job.Fail("from another state", append(run(), "--ephemeral")...)
	job.Run("state", "reset", "topology.yaml")
	job.Fail("from another state", run()...)
	d.want("SELECT * FROM t", "1")
	d.exec("TRUNCATE t")
	job.Write("2.in", lines(`{"id":2}`))
	job.Run(run()...)
	job.Fail("has no marker", append(run(), "--state-dir", "before")...)
	d.want("SELECT * FROM t ORDER BY id", "1", "2")

	job = d.job("id: int", "table: keyed, key: id")
	job.Write("1.in", lines(`{"id":1}`))
	job.Run(run()...)
	job.Run("state", "reset", "topology.yaml")
	wantText(t, job.Run(run()...), "rows from another state")
	d.want("SELECT * FROM keyed", "1")
}

func aRestoredStateIsNoticed(_ *testing.T, d *database) {
	job := d.job("id: int", "table: t")
	job.Write("1.in", lines(`{"id":1}`))
	job.Run(run()...)
	job.Run("state", "backup", "topology.yaml", "old")
	job.Write("2.in", lines(`{"id":2}`))
	job.Run(run()...)
	job.Write("3.in", lines(`{"id":3}`))
	fromBackup := append(run(), "--state-dir", "old")
	refusal := job.Fail("the state is from a backup", fromBackup...)
	d.want("SELECT * FROM t ORDER BY id", "1", "2")
	d.follow(refusal)
	job.Run(fromBackup...)
	d.want("SELECT * FROM t ORDER BY id", "1", "2", "2", "3")
}

func aRestoredOrReplacedTableIsNoticed(t *testing.T, d *database) {
	job := d.job("id: int", `table: "${TABLE:-t}"`)
	job.Write("1.in", lines(`{"id":1}`))
	job.Run(run()...)
	d.pool.Reset()
	connect(t, d.server, "postgres").exec("CREATE DATABASE old_backup TEMPLATE a_restored_or_replaced_table_is_noticed")
	job.Write("2.in", lines(`{"id":2}`))
	job.Run(run()...)
	job.Write("3.in", lines(`{"id":3}`))
	for name, c := range map[string]struct{ cause, rows string }{"old_backup": {"restored from a backup", "{1,3}"}, "postgres": {"has no marker", "{3}"}} {
		other := connect(t, d.server, name)
		job.Run("state", "backup", "topology.yaml", name)
		args := append(run("URL="+other.url), "--state-dir", name)
		other.follow(job.Fail(c.cause, args...))
		job.Run(args...)
		other.want("SELECT array_agg(id ORDER BY id) FROM t", c.rows)
	}

	d.exec("ALTER TABLE t RENAME TO moved")
	refusal := job.Fail("was dropped or replaced", run()...)
	d.exec("CREATE TABLE t AS TABLE moved")
	d.follow(refusal)
	job.Run(run()...)
	d.want("SELECT * FROM t ORDER BY id", "1", "2", "3")

	job.Write("4.in", lines(`{"id":4}`))
	wantText(t, job.Run(run("TABLE=next")...), "earlier rows stay in the old one")
	d.want("SELECT * FROM next", "4")
}

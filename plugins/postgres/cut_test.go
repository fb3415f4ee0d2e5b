//go:build integration

package postgres

import (
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"tridentctl/plugins/testserver"
)

var cutStride = flag.Int64("cut-stride", 29, "cut a connection at one in so many of the server's replies")

// noCutIsTakenForAnEnd ends a connection at one of the server's replies, for each reply in turn
// to a first load, a stream, lookups and sinks. The reply is lost whole, or its second half is.
func noCutIsTakenForAnEnd(t *testing.T, d *database) {
	for cut, isReached := int64(1), true; isReached && !t.Failed(); cut += *cutStride {
		t.Run(fmt.Sprint(cut/2, "_", cut%2), func(t *testing.T) {
			d := &database{t, d.server, d.url, d.pool}
			proxy, url := d.proxy()
			var replies atomic.Int64
			proxy.OnReply(func(size int) int {
				if replies.Add(1)-1 == cut/2 {
					return size / 2 * int(cut%2)
				}
				return size
			})
			d.loadAndFollow(url)
			isReached = replies.Load() > cut/2
		})
	}
}

// loadAndFollow runs a job before and after some changes, and checks its sinks.
func (d *database) loadAndFollow(url string) {
	d.dropSlots()
	d.exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE t (id int PRIMARY KEY, v int, pad text);
		INSERT INTO t SELECT i, 1, repeat('x', 100) FROM generate_series(1, 1000) AS i;
		CREATE TABLE squares AS SELECT i AS n, i * i AS square FROM generate_series(0, 999) AS i`)
	job := testserver.NewJob(d.t, strings.ReplaceAll(`
spouts:
  in: {type: postgres, url: "URL", table: t, fields: {id: int, v: int, pad: string}}
  numbers: {type: sequence, count: 1000}
states:
  total: {}
  squares: {type: postgres, url: "URL", table: squares, key: n, fields: {n: int, square: int}}
sinks:
  copy: {type: postgres, url: "URL", table: copy, key: id}
  totals: {type: postgres, url: "URL", table: totals}
  found: {type: postgres, url: "URL", table: found}
streams:
  copy: {from: in, operations: [sink: copy, persistent_aggregate: {state: total, aggregate: {sum: sum(v)}}, sink: totals]}
  found: {from: numbers, operations: [state_query: squares, sink: found]}
`, "URL", url))
	job.Run(drain()...)
	d.want(differences("TABLE t", "TABLE copy"))
	d.exec("UPDATE t SET v = 2; DELETE FROM t WHERE id > 900")
	job.Run(drain()...)
	d.want(differences("TABLE t", "TABLE copy"))
	d.want(differences("TABLE squares", "TABLE found"))
	d.want("SELECT * FROM totals ORDER BY 1, 2", "1000|-1", "1000|1", "1800|1")
}

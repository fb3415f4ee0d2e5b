//go:build integration

package postgres

import (
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

func TestARebuildBringsTablesInLine(t *testing.T) {
	d := connect(t, testserver.StartPostgres(t), "postgres")
	d.exec("CREATE TABLE orders (id int PRIMARY KEY, cents int); INSERT INTO orders VALUES (1, 10), (2, 20)")
	job := testserver.NewJob(t, strings.ReplaceAll(`
spouts:
  numbers: {type: sequence, count: "${COUNT}"}
  orders: {type: postgres, url: "URL", table: orders, fields: {id: int, cents: int}}
states: {counts: {}, revenue: {}}
sinks:
  ledger: {type: postgres, url: "URL", table: ledger}
  totals: {type: postgres, url: "URL", table: totals, key: id}
streams:
  counted:
    from: numbers
    operations: [sink: ledger, each: {id: "n % ${BY}"}, group_by: [id], persistent_aggregate: {state: counts, aggregate: {count: count()}}, sink: totals]
  earned:
    from: orders
    operations: [persistent_aggregate: {state: revenue, aggregate: {sum: "sum(cents * ${BY})"}}]
`, "URL", d.url))
	job.Run(append(run("COUNT=6", "BY=3"), "--drain")...)
	d.exec("UPDATE orders SET cents = 1 WHERE id = 1")
	edited := []string{"--set", "COUNT=7", "--set", "BY=2"}
	job.Run(append([]string{"state", "rebuild", "topology.yaml", "counts", "revenue"}, edited...)...)
	d.want("SELECT id || ':' || count FROM totals ORDER BY id", "0:3", "1:3")
	wantText(t, job.Run(append([]string{"state", "dump", "topology.yaml", "revenue"}, edited...)...), `{"sum":60}`)

	wantText(t, job.Run(append(run("COUNT=7", "BY=2"), "--drain", "--dump", "revenue")...), `{"sum":42}`)
	d.want("SELECT id || ':' || count FROM totals ORDER BY id", "0:4", "1:3")
	d.want("SELECT count(*) FROM ledger", "7")
}

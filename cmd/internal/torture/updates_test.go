//go:build torture

package torture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

const updatesTopology = `
batch: {max_bytes: 8KiB}
spouts:
  orders: {type: file, path: orders.jsonl, envelope: debezium, key: [id], fields: {id: int, user: int, cents: int}}
  users: {type: file, path: users.jsonl, envelope: debezium, key: [user], fields: {user: int, region: int}}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
states:
  regions: {}
  dearest: {}
sinks:
  ledger: {type: file, path: ledger.csv, header: false}
streams:
  placed:
    join: {streams: [orders, users], key: [user], type: left, within: forever}
    operations:
      - map: {id: id, cents: cents, region: 'region ?? -1'}
      - sink: ledger
      - group_by: [region]
      - persistent_aggregate: {state: regions, aggregate: {orders: count(), most: max(cents), prices: count_distinct(cents)}}
  ranked:
    from: orders
    operations:
      - group_by: [user]
      - top: {n: 2, sort_by: [cents desc, id], rank: place}
      - project: [user, place, id]
      - partition_persist: {state: dearest, key: [user, place]}
`

type order struct{ id, user, cents int }

// writeChanges writes the changes of the two tables, and returns the rows that they leave.
func writeChanges(t *testing.T, j *job, random *rand.Rand) (orders map[int]order, regions map[int]int) {
	const users = 200
	orders, regions = map[int]order{}, map[int]int{}
	var text []byte
	for range 4000 {
		o := order{random.IntN(1500), random.IntN(users), random.IntN(500)}
		if _, exists := orders[o.id]; exists && random.IntN(4) == 0 {
			text = fmt.Appendf(text, `{"op":"d","before":{"id":%d}}`+"\n", o.id)
			delete(orders, o.id)
			continue
		}
		text, orders[o.id] = fmt.Appendf(text, `{"op":"u","after":{"id":%d,"user":%d,"cents":%d}}`+"\n", o.id, o.user, o.cents), o
	}
	must(t, os.WriteFile(j.path("orders.jsonl"), text, 0o644))
	text = nil
	for range 2000 {
		user, region := random.IntN(users), random.IntN(8)
		if _, exists := regions[user]; exists && random.IntN(4) == 0 {
			text = fmt.Appendf(text, `{"op":"d","before":{"user":%d}}`+"\n", user)
			delete(regions, user)
			continue
		}
		text, regions[user] = fmt.Appendf(text, `{"op":"u","after":{"user":%d,"region":%d}}`+"\n", user, region), region
	}
	must(t, os.WriteFile(j.path("users.jsonl"), text, 0o644))
	return orders, regions
}

// updatesResults returns the right lines of each state, and the rows that the ledger's changes must leave.
func updatesResults(orders map[int]order, regions map[int]int) map[string][]string {
	want, prices, places := map[string][]string{}, map[int][]int{}, map[int]int{}
	dearestFirst := func(a, b order) int { return cmp.Or(b.cents-a.cents, a.id-b.id) }
	for _, o := range slices.SortedFunc(maps.Values(orders), dearestFirst) {
		region, isKnown := regions[o.user]
		if !isKnown {
			region = -1
		}
		want["ledger"] = append(want["ledger"], fmt.Sprintf("%d,%d,%d", o.id, o.cents, region))
		prices[region] = append(prices[region], o.cents)
		places[o.user]++
		if places[o.user] <= 2 {
			want["dearest"] = append(want["dearest"], fmt.Sprintf("%d,%d,%d", o.user, places[o.user], o.id))
		}
	}
	for region, all := range prices {
		want["regions"] = append(want["regions"], fmt.Sprintf("%d,%d,%d,%d", region, len(all), all[0], len(slices.Compact(all))))
	}
	return want
}

// applyChanges returns the rows that a sink's lines leave. Each must add an absent row, or withdraw a present one.
func applyChanges(lines []string) ([]string, error) {
	rows := map[string]bool{}
	for i, line := range lines {
		row, isWithdrawn := strings.CutSuffix(line, ",-1")
		if !isWithdrawn {
			row = strings.TrimSuffix(line, ",1")
		}
		if rows[row] != isWithdrawn {
			return nil, fmt.Errorf("line %d of the ledger, %s, does not follow from those before it", i+1, line)
		}
		rows[row] = true
		if isWithdrawn {
			delete(rows, row)
		}
	}
	return slices.Collect(maps.Keys(rows)), nil
}

func TestKillsChangeNoUpdatingStream(t *testing.T) { inBothBudgets(t, tortureUpdates) }

func tortureUpdates(t *testing.T, binary string) {
	k := &killer{random: rand.New(rand.NewPCG(*seed, 0))}
	for jobs := uint64(1); k.kills() < *kills/4; jobs++ {
		j := &job{binary: binary, dir: t.TempDir()}
		must(t, os.WriteFile(j.path("topology.yaml"), []byte(updatesTopology), 0o644))
		want := updatesResults(writeChanges(t, j, rand.New(rand.NewPCG(*seed, jobs))))
		k.finish(t, j)
		changes, err := j.readOutput("ledger.csv")
		must(t, err)
		rows, err := applyChanges(changes)
		must(t, err)
		err = differ("the ledger", rows, want["ledger"])
		for _, state := range []string{"regions", "dearest"} {
			got, dumpErr := j.command("state", "dump", "topology.yaml", state, "-o", "csv").Output()
			must(t, dumpErr)
			err = errors.Join(err, differ(state, strings.Fields(string(got))[1:], want[state]))
		}
		must(t, err)
		if int(jobs) > k.kills()+maxIdleJobs {
			t.Fatal("jobs finish before kills land; make them longer")
		}
	}
	t.Logf("seed %d: %d kills, %d of them before the run's first new output and %d after it", *seed, k.kills(), k.inRecovery, k.midRun)
}

//go:build torture

package torture

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

const historyTopology = `
batch: {max_bytes: 4KiB}
spouts:
  orders:
    type: file
    path: orders-*.csv
    fields: {id: int, user: int, at: {type: time, format: unix}}
    watermark: {field: at, delay: 5s}
  payments:
    type: file
    path: payments-*.csv
    fields: {payment: {type: int, from: id}, user: int, paid: {type: time, from: at, format: unix}}
    watermark: {field: paid, delay: 5s}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
states:
  totals: {ttl: 1h}
sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  pairs: {type: file, path: pairs.csv, header: false}
  recent: {type: file, path: recent.csv, header: false}
streams:
  firsts: {from: orders, operations: [dedupe: {key: [id], ttl: 1h}]}
  in_input_order:
    from: firsts
    operations:
      - each: {file: id % 2}
      - group_by: [file, user]
      - over: {aggregate: {before: last(id)}}
      - project: [id, before]
      - sink: ledger
  in_event_order:
    from: firsts
    operations:
      - group_by: [user]
      - over: {time: at, aggregate: {ever: count()}}
      - group_by: [user]
      - over: {time: at, within: 30s, aggregate: {lately: count_distinct(id), before: last(id)}}
      - project: [id, ever, lately, before]
      - sink: recent
  joined:
    join: {streams: [firsts, payments], key: [user], type: outer, within: [-2s, 10s]}
    operations:
      - project: [id, payment]
      - sink: pairs
  counted:
    from: firsts
    operations:
      - group_by: [user]
      - persistent_aggregate: {state: totals, aggregate: {orders: count()}}
`

type visit struct{ id, user, at int }

// writeVisits writes two files of disordered rows, and returns the rows, file by file.
// Every so often, if repeats is set, a file has an earlier row again.
func writeVisits(t *testing.T, j *job, random *rand.Rand, name string, repeats bool) (all []visit) {
	for file := range 2 {
		lines := []string{"id,user,at"}
		for row := range 5000 {
			v := visit{id: 2*row + file, user: random.IntN(200), at: 1000 + row/8 - random.IntN(6)}
			all, lines = append(all, v), append(lines, fmt.Sprintf("%d,%d,%d", v.id, v.user, v.at))
			if repeats && random.IntN(10) == 0 {
				lines = append(lines, lines[1+random.IntN(len(lines)-1)])
			}
		}
		must(t, os.WriteFile(j.path(fmt.Sprintf("%s-%d.csv", name, file)), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	return all
}

func visitsByUser(visits []visit) map[int][]visit {
	users := map[int][]visit{}
	for _, v := range visits {
		users[v.user] = append(users[v.user], v)
	}
	return users
}

// lastVisit returns the id of the last visit that counts, and how many do.
func lastVisit(visits []visit, counts func(visit) bool) (id string, n int) {
	for _, v := range visits {
		if counts(v) {
			id, n = fmt.Sprint(v.id), n+1
		}
	}
	return id, n
}

// historyResults returns the right lines of each sink and state, by name.
func historyResults(orders, payments map[int][]visit) map[string][]string {
	want := map[string][]string{}
	add := func(name, format string, values ...any) {
		want[name] = append(want[name], fmt.Sprintf(format, values...))
	}
	paid := map[int]bool{}
	for user, visits := range orders {
		add("totals", "%d,%d", user, len(visits))
		for i, v := range visits {
			before, _ := lastVisit(visits[:i], func(other visit) bool { return other.id%2 == v.id%2 })
			add("ledger", "%d,%s", v.id, before)
		}
		slices.SortStableFunc(visits, func(a, b visit) int { return cmp.Compare(a.at, b.at) })
		for i, v := range visits {
			before, lately := lastVisit(visits[:i], func(other visit) bool { return other.at >= v.at-30 })
			add("recent", "%d,%d,%d,%s", v.id, i, lately, before)
			had := len(want["pairs"])
			for _, p := range payments[user] {
				if v.at-2 <= p.at && p.at <= v.at+10 {
					add("pairs", "%d,%d", v.id, p.id)
					paid[p.id] = true
				}
			}
			if len(want["pairs"]) == had {
				add("pairs", "%d,", v.id)
			}
		}
	}
	for _, visits := range payments {
		for _, p := range visits {
			if !paid[p.id] {
				add("pairs", ",%d", p.id)
			}
		}
	}
	return want
}

func TestKillsChangeNoHistory(t *testing.T) { inBothBudgets(t, tortureHistory) }

func tortureHistory(t *testing.T, binary string) {
	k := &killer{random: rand.New(rand.NewPCG(*seed, 0))}
	for jobs := uint64(1); k.kills() < *kills/4; jobs++ {
		j, random := &job{binary: binary, dir: t.TempDir()}, rand.New(rand.NewPCG(*seed, jobs))
		must(t, os.WriteFile(j.path("topology.yaml"), []byte(historyTopology), 0o644))
		want := historyResults(visitsByUser(writeVisits(t, j, random, "orders", true)), visitsByUser(writeVisits(t, j, random, "payments", false)))
		k.finish(t, j)
		totals, err := j.command("state", "dump", "topology.yaml", "totals", "-o", "csv").Output()
		must(t, err)
		err = differ("the state", strings.Fields(string(totals))[1:], want["totals"])
		for _, sink := range []string{"ledger", "recent", "pairs"} {
			got, readErr := os.ReadFile(j.path(sink + ".csv"))
			err = errors.Join(err, readErr, differ(sink, strings.Fields(string(got)), want[sink]))
		}
		must(t, err)
		if int(jobs) > k.kills()+maxIdleJobs {
			t.Fatal("jobs finish before kills land; make them longer")
		}
	}
	t.Logf("seed %d: %d kills, %d of them before the run's first new output and %d after it", *seed, k.kills(), k.inRecovery, k.midRun)
}

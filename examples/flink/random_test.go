//go:build flink

package flink

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"tridentctl/plugins/testserver"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRandomTopologies")
	seeds     = flag.Uint64("seeds", 3, "how many topologies TestRandomTopologies tries")
)

// runWithWithdrawals runs a job's script with no mini-batches, or small ones. With the script's own
// size, so little input would be one mini-batch, and nothing would be withdrawn.
func runWithWithdrawals(t *testing.T, job *testserver.Job, variables []string, inMiniBatches bool) {
	t.Helper()
	script := job.Run(append([]string{"export", "topology.yaml", "--to", "flink-sql", "--set", "SIDE=flink"}, variables...)...)
	_, statements, _ := strings.Cut(script, "SET ")
	_, err := cluster.RunScript(t.Context(), strings.NewReplacer("<PASSWORD>", testserver.Password, "mini-batch.size' = '200000'", "mini-batch.size' = '7'",
		"mini-batch.enabled' = 'true'", fmt.Sprintf("mini-batch.enabled' = '%t'", inMiniBatches)).Replace("SET "+statements))
	must(t, err)
}

func TestRandomTopologies(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g, d := newGenerator(rand.New(rand.NewPCG(seed, 0))), startDatabase(t)
			job, variables := testserver.NewJob(t, g.topology(fmt.Sprint("random-", seed))), set("DATABASE_URL="+d.url)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(read(t, filepath.Join(job.Dir, "topology.yaml")))
				}
			})
			job.Write("a.jsonl", g.input(90))
			job.Write("b.jsonl", g.input(40))
			job.Write("c.jsonl", g.changeEvents(50))
			job.Run(locally(variables...)...)
			d.prepare(job, variables)
			runWithWithdrawals(t, job, variables, seed%2 == 0)
			compareFolders(t, job)
			for _, table := range g.tables {
				got, want := d.watch("flink_"+table)(), d.watch("local_"+table)()
				if len(got)+len(want) > 0 || table == "counted" {
					compare(t, table, got, want)
				}
			}
		})
	}
}

// TestStates has what the random topologies lack, or seldom meet.
func TestStates(t *testing.T) {
	job, d := newJob(t, "states"), startDatabase(t)
	job.Write("events.jsonl", strings.Join(events(5, 200), "\n")+"\n")
	variables := set("DATABASE_URL=" + d.url)
	job.Run(locally(variables...)...)
	d.prepare(job, variables)
	runWithWithdrawals(t, job, variables, false)
	compareFolders(t, job)
	for _, table := range strings.Fields("sums nothing last_words even odd unmatched places") {
		compare(t, table, d.watch("flink_"+table)(), d.watch("local_"+table)())
	}
}

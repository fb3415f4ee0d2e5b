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

// miniBatches are the ways in which a job is run. With the script's own size, so little input
// would be one mini-batch, and nothing would be withdrawn.
var miniBatches = [][]string{
	{"mini-batch.size' = '200000'", "mini-batch.size' = '7'"},
	{"mini-batch.enabled' = 'true'", "mini-batch.enabled' = 'false'"},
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
			job.Run(locally(variables...)...)

			d.prepare(job, variables)
			script := job.Run(append([]string{"export", "topology.yaml", "--to", "flink-sql", "--set", "SIDE=flink"}, variables...)...)
			script = script[strings.Index(script, "SET "):]
			changes := append([]string{"<PASSWORD>", testserver.Password}, miniBatches[seed%2]...)
			_, err := cluster.RunScript(t.Context(), strings.NewReplacer(changes...).Replace(script))
			must(t, err)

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

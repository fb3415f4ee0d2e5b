//go:build torture

package torture

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	kills = flag.Int("kills", 10_000, "the least number of kills")
	seed  = flag.Uint64("seed", 1, "picks the input and the moments")
)

const maxIdleJobs = 20 // jobs that finish before any kill lands

func build(t *testing.T, flags ...string) string {
	binary := filepath.Join(t.TempDir(), "tridentctl")
	if output, err := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{"tridentctl"})...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// buildWith builds the binary with one change to a source file.
func buildWith(t *testing.T, file, from, to string) string {
	original, err := filepath.Abs(filepath.Join("../../..", file))
	must(t, err)
	source, err := os.ReadFile(original)
	must(t, err)
	if n := strings.Count(string(source), from); n != 1 {
		t.Fatalf("%s has %q %d times, want once", original, from, n)
	}
	changed, overlay := filepath.Join(t.TempDir(), filepath.Base(file)), filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(changed, []byte(strings.Replace(string(source), from, to, 1)), 0o644))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	must(t, err)
	must(t, os.WriteFile(overlay, replacements, 0o644))
	return build(t, "-overlay", overlay)
}

// buildTiny builds a binary whose budget is far below what --memory accepts, so that even
// these small jobs evict and compact all the time.
func buildTiny(t *testing.T) string {
	return buildWith(t, "executor/open.go", "memory.NewBudget(options.Memory)", "memory.NewBudget(32 << 10)")
}

func inBothBudgets(t *testing.T, test func(t *testing.T, binary string)) {
	t.Run("ample", func(t *testing.T) { test(t, build(t)) })
	t.Run("tiny", func(t *testing.T) { test(t, buildTiny(t)) })
}

// torture runs jobs until enough kills have landed, or until one gives a wrong result.
func torture(t *testing.T, binary string, enough int) (*killer, error) {
	k := &killer{random: rand.New(rand.NewPCG(*seed, 0))}
	for jobs := uint64(1); k.kills() < enough; jobs++ {
		j := newJob(t, binary, rand.New(rand.NewPCG(*seed, jobs)))
		k.finish(t, j)
		if err := j.mismatch(t); err != nil {
			return k, err
		}
		if int(jobs) > k.kills()+maxIdleJobs {
			t.Fatal("jobs finish before kills land; make them longer")
		}
		must(t, os.RemoveAll(j.dir))
	}
	return k, nil
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	k, err := torture(t, build(t), *kills)
	t.Logf("seed %d: %d kills, %d of them before the run's first new output and %d after it", *seed, k.kills(), k.inRecovery, k.midRun)
	must(t, err)
	if min(k.inRecovery, k.midRun) < k.kills()/20 {
		t.Error("the kills were not spread over recovery and running")
	}
}

func TestKillsDuringEvictionAndCompaction(t *testing.T) {
	k, err := torture(t, buildTiny(t), *kills)
	t.Logf("seed %d: %d kills, %d of them during a compaction", *seed, k.kills(), k.inCompaction)
	must(t, err)
	if k.kills() >= 200 && k.inCompaction == 0 {
		t.Error("no kill landed in a compaction")
	}
}

// The torture must be able to fail: here it gets a binary that commits positions
// first and everything else after them.
func TestCatchesPositionsCommittedApart(t *testing.T) {
	const (
		together = "commit := o.Log.AppendAfter(staged.await(), record)"
		apart    = "_ = o.Log.Append(record[:1]).Wait(); commit := o.Log.AppendAfter(staged.await(), record[1:])"
	)
	binary := buildWith(t, "executor/internal/sink/outbox.go", together, apart)

	control := newJob(t, binary, rand.New(rand.NewPCG(*seed, 0)))
	must(t, control.command("run", "topology.yaml").Run())
	if err := control.mismatch(t); err != nil {
		t.Fatalf("the mutant is wrong even when left alone, so it proves nothing:\n%v", err)
	}
	k, err := torture(t, binary, 1000)
	if err == nil {
		t.Fatalf("%d kills did not expose the mutant", k.kills())
	}
	t.Logf("exposed within %d kills:\n%v", k.kills(), err)
}

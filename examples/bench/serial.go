package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// projectedCores is the size of the machine that speed is projected for.
const projectedCores = 16

// sharedFrames start the goroutines of which a run has one for each core.
var sharedFrames = []string{"pipeline.(*Workers).each.func", "format.(*Reader).ReadAhead.func", "write.(*page).encode"}

// serialStages name the goroutines of which a run has one, by a frame of their stacks.
var serialStages = []struct{ frame, name string }{
	{"batch.(*Group).Run", "reading"}, {"batch.(*Group).prepare", "preparing"}, {"batch.(*Group).execute", "committing"},
	{"store.(*Store).writeLoop", "logging"}, {"internal/store.", "compacting"}, {"internal/sink.", "delivering"},
}

// measureSerialShares profiles jobs with as many workers as the projection has cores, so that they
// divide their work as they would there. The serial stages overlap, so the busiest is the limit.
func (b *bench) measureSerialShares(ctx context.Context) error {
	fmt.Println()
	for _, w := range mainWorkloads {
		if err := b.makeInput(w); err != nil {
			return err
		}
		if err := b.profileStages(ctx, w.name, func(flags ...string) (cost, error) { return b.runTopology(ctx, w, flags...) }); err != nil {
			return err
		}
	}
	for _, name := range b.queries {
		q, err := b.newNexmarkQuery(name)
		if err == nil {
			err = b.profileStages(ctx, name, func(flags ...string) (cost, error) { return q.run(ctx, flags...) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) profileStages(ctx context.Context, name string, run func(flags ...string) (cost, error)) error {
	args := []string{"tool", "pprof", "-traces"}
	for i := range b.runs {
		path := filepath.Join(b.scratch, fmt.Sprintf("%d.pprof", i))
		if _, err := run("--workers", strconv.Itoa(projectedCores), "--cpu-profile", path); err != nil {
			return err
		}
		args = append(args, path)
	}
	var traces strings.Builder
	command := exec.CommandContext(ctx, "go", args...)
	command.Stdout = &traces
	if _, err := measure(command); err != nil {
		return err
	}
	shares, err := stageShares(traces.String())
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	serial := 0.0
	fmt.Printf("%s: of its CPU time,", name)
	for _, stage := range slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Compare(shares[b], shares[a]) }) {
		fmt.Printf(" %s has %.0f%%,", stage, 100*shares[stage])
		serial = max(serial, shares[stage])
	}
	fmt.Printf(" which projects to %.1f times one core on %d\n", 1/(serial+(1-serial)/projectedCores), projectedCores)
	return nil
}

// stageShares reads what `pprof -traces` prints, and returns each serial stage's share of the time.
func stageShares(traces string) (map[string]float64, error) {
	shares, total := map[string]float64{}, 0.0
	for _, trace := range strings.Split(traces, "-----------+")[1:] {
		words := strings.Fields(trace) // the rest of the rule, the time, and the frames
		if len(words) < 3 {
			continue
		}
		spent, err := time.ParseDuration(words[1])
		if err != nil {
			return nil, err
		}
		total += spent.Seconds()
		if stage := stageOf(trace); stage != "" {
			shares[stage] += spent.Seconds()
		}
	}
	if total == 0 {
		return nil, errors.New("the run was too short to profile; raise -scale")
	}
	for stage := range shares {
		shares[stage] /= total
	}
	return shares, nil
}

// stageOf returns "" for work that all cores share, which includes the runtime's own.
func stageOf(trace string) string {
	if slices.ContainsFunc(sharedFrames, func(frame string) bool { return strings.Contains(trace, frame) }) || !strings.Contains(trace, "tridentctl/") {
		return ""
	}
	for _, stage := range serialStages {
		if strings.Contains(trace, stage.frame) {
			return stage.name
		}
	}
	return "other work"
}

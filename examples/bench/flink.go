package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"tridentctl/examples/internal/localflink"
)

const (
	flinkName = "flink"
	flinkRow  = "%-10s %10s %10s %7s %10s  %s\n"
	// notOnFlink has windows in processing time.
	notOnFlink = "q12"
	// checkedShare is the part of the input on which states are compared.
	checkedShare = 20
)

// flinkOptions says what to run on Flink, and where.
type flinkOptions struct {
	workloads        []string
	cluster, gateway string // empty to start a cluster
}

// flinkRace is a cluster, and a database for the states that are compared.
type flinkRace struct {
	*bench
	cluster *localflink.Cluster
	results string
}

func (b *bench) raceFlink(ctx context.Context) (err error) {
	r := &flinkRace{bench: b, cluster: &localflink.Cluster{URL: b.flink.cluster, GatewayURL: b.flink.gateway}}
	if b.flink.cluster == "" {
		folder := filepath.Join(b.scratch, "cluster")
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
		r.cluster, err = localflink.Start(ctx, localflink.Options{
			Folder: folder, TaskManagers: 1, Slots: runtime.NumCPU(), HeapMB: 6144, Java: []string{"-XX:+UseParallelGC", "-Xms2g"},
		})
		if err != nil {
			return err
		}
		defer r.cluster.Stop()
	}
	err = withPostgres(ctx, func(db database) error {
		r.results = db.url
		return r.raceAll(ctx)
	})
	if b.flink.cluster == "" {
		fmt.Printf("Flink's task manager reached %d MB\n", peakBytes(r.cluster.KillTaskManager())/1e6)
	}
	return err
}

// raceAll goes on after a job that fails, so that one long run tells all that it can.
func (r *flinkRace) raceAll(ctx context.Context) (failures error) {
	fmt.Printf("\nFlink %s, one run, from its first running task; tridentctl's whole process, the median of %d\n\n", localflink.Version, r.runs)
	fmt.Printf(flinkRow, "job", "tridentctl", "Flink", "times", "start-up", "results")
	queries := slices.DeleteFunc(slices.Clone(r.queries), func(name string) bool { return name == notOnFlink })
	all := slices.Concat(queries, r.flink.workloads)
	for _, names := range [][]string{queries, r.flink.workloads} {
		var ratios []float64
		for _, name := range names {
			ratio, err := r.race(ctx, name, name == all[0])
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				fmt.Printf("%-10s failed\n", name)
				failures = errors.Join(failures, fmt.Errorf("%s on Flink: %w", name, err))
				continue
			}
			ratios = append(ratios, ratio)
		}
		if len(ratios) > 0 {
			fmt.Printf("%-32s %7.1f\n", "geometric mean", geometricMean(ratios))
		}
	}
	return failures
}

// race returns Flink's time over tridentctl's. The first job is run twice, so that Java has compiled Flink's own code.
func (r *flinkRace) race(ctx context.Context, name string, isFirst bool) (ratio float64, err error) {
	local, err := r.load(name)
	if err != nil {
		return 0, err
	}
	var compared string
	if local.sinkPath() == "" {
		if compared, err = r.compareStates(ctx, name); err != nil {
			return 0, err
		}
	}
	var ours series
	for range r.runs {
		if err := ours.add(local.run(ctx)); err != nil {
			return 0, err
		}
	}
	remote, err := forFlink(local, true)
	if err == nil && isFirst {
		_, err = r.runScript(ctx, remote)
	}
	var theirs localflink.Times
	if err == nil {
		theirs, err = r.runScript(ctx, remote)
	}
	if err == nil && compared == "" {
		compared, err = compareSinks(ctx, local, remote)
	}
	if err != nil {
		return 0, err
	}
	ratio = theirs.Running.Seconds() / percentile(ours.seconds, 0.5)
	fmt.Printf(flinkRow, name, ours.time(), fmt.Sprintf("%.2f s", theirs.Running.Seconds()), fmt.Sprintf("%.1f", ratio),
		fmt.Sprintf("%.1f s", theirs.StartUp.Seconds()), compared)
	return ratio, nil
}

func peakBytes(process *os.ProcessState) int64 {
	peak := process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// measureWorkers compares one worker with two.
func (b *bench) measureWorkers(ctx context.Context) error {
	fmt.Println()
	var speedups []float64
	for _, w := range mainWorkloads {
		if err := b.makeInput(w); err != nil {
			return err
		}
		var one, two series
		for range b.runs {
			if err := errors.Join(one.add(b.runTopology(ctx, w, "--workers", "1")), two.add(b.runTopology(ctx, w, "--workers", "2"))); err != nil {
				return err
			}
		}
		speedups = append(speedups, percentile(one.over(two), 0.5))
		fmt.Printf("%s: two workers are %.2f times as fast as one\n", w.name, speedups[len(speedups)-1])
	}
	fmt.Printf("geometric mean %.2f\n", geometricMean(speedups))
	return nil
}

// measureTenfold compares the workloads whose keys stay the same with a tenth of their rows.
func (b *bench) measureTenfold(ctx context.Context) error {
	fmt.Println("\nTen times the rows")
	tenth := *b
	tenth.scale, tenth.data = b.scale/10, filepath.Join(b.data, "tenth")
	for _, w := range []workload{wordcount, stations} {
		if err := errors.Join(b.makeInput(w), tenth.makeInput(w)); err != nil {
			return err
		}
		var small, large series
		for range b.runs {
			if err := errors.Join(small.add(tenth.runTopology(ctx, w)), large.add(b.runTopology(ctx, w))); err != nil {
				return err
			}
		}
		fmt.Printf("%-10s %.1f times the time; %s, from %s\n", w.name, percentile(large.over(small), 0.5), large.memory(), small.memory())
	}
	return nil
}

// measureReopening times a query on the stored accounts against computing them afresh.
func (b *bench) measureReopening(ctx context.Context) error {
	if err := b.makeInput(accounts); err != nil {
		return err
	}
	if _, err := b.runTopology(ctx, accounts); err != nil {
		return err
	}
	var ours, theirs series
	for range b.runs {
		query := b.command(ctx, "accounts-drpc", b.data, []string{"query"}, "lookup", "acct-000000001", "--state-dir", b.stateDir())
		if err := errors.Join(ours.add(measure(query)), theirs.add(b.runQuery(ctx, accounts, ""))); err != nil {
			return err
		}
	}
	fmt.Printf("\nReopening accounts for one query: %s, which is %.2f of DuckDB's time to compute them\n", ours.time(), percentile(ours.over(theirs), 0.5))
	return nil
}

// measureStoreGrowth runs accounts ten times on one store, each time on new input.
func (b *bench) measureStoreGrowth(ctx context.Context) error {
	if err := os.RemoveAll(b.stateDir()); err != nil {
		return err
	}
	fmt.Print("\nThe accounts store after each of ten runs on new input, in MB:")
	var largest int64
	for run := range uint64(10) {
		if err := accounts.generate(b.scratch, b.scale, rand.New(rand.NewPCG(2, run))); err != nil {
			return err
		}
		if _, err := measure(b.command(ctx, accounts.name, b.scratch, []string{"run"}, "--state-dir", b.stateDir())); err != nil {
			return err
		}
		size, err := folderSize(b.stateDir())
		if err != nil {
			return err
		}
		largest = max(largest, size)
		fmt.Print(" ", size/1e6)
	}
	live, _, err := b.measureDump(ctx, nil)
	if err == nil {
		fmt.Printf("; at most %.1f times its last rows as CSV\n", float64(largest)/float64(live))
	}
	return err
}

func folderSize(dir string) (size int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		size += info.Size()
	}
	return size, err
}

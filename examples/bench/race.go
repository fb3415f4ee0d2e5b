package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const tableRow = "%-18s %10s %10s %6s %12s %10s %10s  %s\n"

func (b *bench) raceAll(ctx context.Context, chosen []workload) error {
	version, err := exec.CommandContext(ctx, b.duckdb, "-version").Output()
	if err != nil {
		return fmt.Errorf("%w\nInstall DuckDB's command line (conda-forge calls it duckdb-cli; see also https://duckdb.org/install), "+
			"then put it on PATH or pass -duckdb", err)
	}
	fmt.Printf("DuckDB %s\nMedian times of %d pairs of runs, and the highest peaks of memory\n\n", strings.TrimSpace(string(version)), b.runs)
	printHeadings()
	var main []float64
	for _, w := range chosen {
		ratio, err := b.race(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		if slices.ContainsFunc(mainWorkloads, func(m workload) bool { return m.name == w.name }) {
			if main = append(main, ratio); len(main) == len(mainWorkloads) {
				fmt.Printf("%-40s %6.2f\n", "geometric mean", geometricMean(main))
			}
		}
	}
	return nil
}

// race returns the median ratio of tridentctl's time to DuckDB's.
func (b *bench) race(ctx context.Context, w workload) (ratio float64, err error) {
	if err := b.makeInput(w); err != nil {
		return 0, err
	}
	if err := b.makeParquet(ctx, w); err != nil {
		return 0, err
	}
	defer func() {
		err = errors.Join(err, b.removeOutput(w, "tridentctl"), b.removeOutput(w, "duckdb"))
	}()
	// The untimed pass comes first, so that it also warms the page cache.
	rows, err := b.compareResults(ctx, w)
	if err != nil {
		return 0, err
	}
	return b.alternate(w.name, rows, func() (cost, error) { return b.runTopology(ctx, w) }, func() (cost, error) { return b.runQuery(ctx, w, "") })
}

func printHeadings() {
	fmt.Printf(tableRow, "workload", "tridentctl", "DuckDB", "ratio", "ratio range", "tridentctl", "DuckDB", "results")
}

// alternate times pairs of runs whose results agree, prints a row, and returns the median ratio.
func (b *bench) alternate(name string, rows int, runOurs, runTheirs func() (cost, error)) (ratio float64, err error) {
	var ours, theirs series
	for range b.runs {
		if err := errors.Join(ours.add(runOurs()), theirs.add(runTheirs())); err != nil {
			return 0, err
		}
	}
	ratios := ours.over(theirs)
	ratio = percentile(ratios, 0.5)
	fmt.Printf(tableRow, name, ours.time(), theirs.time(),
		fmt.Sprintf("%.2f", ratio), fmt.Sprintf("%.2f-%.2f", slices.Min(ratios), slices.Max(ratios)),
		ours.memory(), theirs.memory(), fmt.Sprintf("%d rows, equal", rows))
	return ratio, nil
}

// series gathers one program's runs of one workload.
type series struct {
	seconds   []float64
	peakBytes int64
}

func (s *series) add(spent cost, err error) error {
	s.seconds = append(s.seconds, spent.seconds)
	s.peakBytes = max(s.peakBytes, spent.peakBytes)
	return err
}

// over returns the ratio of the times in each pair of runs.
func (s *series) over(other series) []float64 {
	ratios := make([]float64, len(s.seconds))
	for i := range ratios {
		ratios[i] = s.seconds[i] / other.seconds[i]
	}
	return ratios
}

func (s *series) time() string   { return fmt.Sprintf("%.2f s", percentile(s.seconds, 0.5)) }
func (s *series) memory() string { return fmt.Sprintf("%d MB", s.peakBytes/1e6) }

func (b *bench) stateDir() string { return filepath.Join(b.scratch, "state") }

// runTopology starts from nothing.
func (b *bench) runTopology(ctx context.Context, w workload, flags ...string) (cost, error) {
	if err := errors.Join(os.RemoveAll(b.stateDir()), b.removeOutput(w, "tridentctl")); err != nil {
		return cost{}, err
	}
	syscall.Sync() // so that no earlier run's writes are waited for in this one's
	return measure(b.command(ctx, w.name, b.data, []string{"run"}, append(flags, "--state-dir", b.stateDir())...))
}

// runQuery runs the workload's SQL, followed by more.
func (b *bench) runQuery(ctx context.Context, w workload, more string) (cost, error) {
	query, err := os.ReadFile(filepath.Join(b.topologies, w.name+".duckdb.sql"))
	if err := errors.Join(err, b.removeOutput(w, "duckdb")); err != nil {
		return cost{}, err
	}
	return measure(b.duckdbCommand(ctx, string(query)+more))
}

func (b *bench) duckdbCommand(ctx context.Context, sql string) *exec.Cmd {
	command := exec.CommandContext(ctx, b.duckdb, "-bail", "-init", os.DevNull)
	command.Dir = b.data
	command.Stdin = strings.NewReader(sql)
	return command
}

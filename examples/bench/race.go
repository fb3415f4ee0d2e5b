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
)

const tableRow = "%-10s %10s %10s %6s %12s %10s %10s  %s\n"

func (b *bench) raceAll(ctx context.Context, chosen []workload) error {
	version, err := exec.CommandContext(ctx, b.duckdb, "-version").Output()
	if err != nil {
		return fmt.Errorf("%w\nInstall DuckDB's command line (conda-forge calls it duckdb-cli; see also https://duckdb.org/install), "+
			"then put it on PATH or pass -duckdb", err)
	}
	fmt.Printf("DuckDB %s\nMedian times of %d pairs of runs, and the highest peaks of memory\n\n", strings.TrimSpace(string(version)), b.runs)
	fmt.Printf(tableRow, "workload", "tridentctl", "DuckDB", "ratio", "ratio range", "tridentctl", "DuckDB", "results")
	for _, w := range chosen {
		if err := b.race(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (b *bench) race(ctx context.Context, w workload) error {
	if output, err := b.command(ctx, w.name, b.data, []string{"validate"}).CombinedOutput(); err != nil {
		if !errors.As(err, new(*exec.ExitError)) {
			return err
		}
		first, _, _ := strings.Cut(string(output), "\n")
		fmt.Printf("%-10s not yet supported: %s\n", w.name, strings.TrimPrefix(first, b.topologies+"/"))
		return nil
	}
	if err := b.makeInput(w); err != nil {
		return err
	}
	// The untimed pass comes first, so that it also warms the page cache.
	keys, err := b.compareResults(ctx, w)
	if err != nil {
		return err
	}
	var ours, theirs series
	var ratios []float64
	for i := range b.runs {
		if err := errors.Join(ours.add(b.runTopology(ctx, w)), theirs.add(b.runQuery(ctx, w, ""))); err != nil {
			return err
		}
		ratios = append(ratios, ours.seconds[i]/theirs.seconds[i])
	}
	fmt.Printf(tableRow, w.name, ours.time(), theirs.time(),
		fmt.Sprintf("%.2f", percentile(ratios, 0.5)), fmt.Sprintf("%.2f-%.2f", slices.Min(ratios), slices.Max(ratios)),
		ours.memory(), theirs.memory(), fmt.Sprintf("%d keys, equal", keys))
	return nil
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

func (s *series) time() string   { return fmt.Sprintf("%.2f s", percentile(s.seconds, 0.5)) }
func (s *series) memory() string { return fmt.Sprintf("%d MB", s.peakBytes/1e6) }

func (b *bench) stateDir() string { return filepath.Join(b.scratch, "state") }

func (b *bench) runTopology(ctx context.Context, w workload) (cost, error) {
	if err := os.RemoveAll(b.stateDir()); err != nil {
		return cost{}, err
	}
	return measure(b.command(ctx, w.name, b.data, []string{"run"}, "--state-dir", b.stateDir()))
}

// runQuery runs the workload's SQL, followed by more.
func (b *bench) runQuery(ctx context.Context, w workload, more string) (cost, error) {
	query, err := os.ReadFile(filepath.Join(b.topologies, w.name+".duckdb.sql"))
	if err != nil {
		return cost{}, err
	}
	command := exec.CommandContext(ctx, b.duckdb, "-bail", "-init", os.DevNull)
	command.Dir = b.data
	command.Stdin = strings.NewReader(string(query) + more)
	return measure(command)
}

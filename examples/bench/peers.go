package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

const peersName = "peers"

// racePeers runs the main workloads in turn with DuckDB, Polars and ClickHouse.
func (b *bench) racePeers(ctx context.Context) error {
	const row = "%-18s %10s %10s %10s %10s  %s\n"
	fmt.Printf("\n"+row, "workload", "tridentctl", "DuckDB", "Polars", "ClickHouse", "our time over theirs")
	var overFastest []float64
	for _, w := range mainWorkloads {
		if err := b.makeInput(w); err != nil {
			return err
		}
		keys, err := b.compareResults(ctx, w)
		var ours, duckdb, polars, clickhouse series
		for i := 0; i < b.runs && err == nil; i++ {
			err = errors.Join(ours.add(b.runTopology(ctx, w)), duckdb.add(b.runQuery(ctx, w, "")),
				polars.add(b.runPeer(ctx, "polars", w, keys)), clickhouse.add(b.runPeer(ctx, "clickhouse", w, keys)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		ratio := func(peer series) float64 { return percentile(ours.over(peer), 0.5) }
		fmt.Printf(row, w.name, ours.time(), duckdb.time(), polars.time(), clickhouse.time(),
			fmt.Sprintf("%.2f, %.2f, %.2f", ratio(duckdb), ratio(polars), ratio(clickhouse)))
		overFastest = append(overFastest, max(ratio(duckdb), ratio(polars), ratio(clickhouse)))
		b.bars = append(b.bars, bar{peersChart, w.name, overFastest[len(overFastest)-1]})
	}
	fmt.Printf("geometric mean of our time over the fastest peer's: %.2f\n", geometricMean(overFastest))
	return nil
}

// runPeer returns the time of the query alone, without the start of Python.
func (b *bench) runPeer(ctx context.Context, peer string, w workload, keys int) (spent cost, err error) {
	var printed strings.Builder
	command := exec.CommandContext(ctx, b.python, filepath.Join(b.topologies, "peers.py"), peer, w.name)
	command.Dir, command.Stdout = b.data, &printed
	spent, err = measure(command)
	if err != nil {
		return spent, fmt.Errorf("%w\nInstall the Python packages polars and chdb, and pass their -python", err)
	}
	var found int
	if _, err := fmt.Sscan(printed.String(), &spent.seconds, &found); err != nil || found != keys {
		return spent, fmt.Errorf("%s printed %q, but the result has %d keys", peer, printed.String(), keys)
	}
	return spent, nil
}

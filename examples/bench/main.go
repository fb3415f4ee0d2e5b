// Bench times tridentctl against DuckDB, Polars and ClickHouse on the workloads in this folder, checks that
// their results agree, and measures scaling, latency, the cost of idling and updating streams.
// Run it from the top of the repository, with `make bench`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const liveName = "live"

// measurements are what is measured beside the races.
var measurements = []struct {
	name    string
	measure func(*bench, context.Context) error
}{
	{peersName, (*bench).racePeers}, {nexmarkName, (*bench).raceNexmark}, {"scaling", (*bench).measureNexmarkScaling},
	{"workers", (*bench).measureWorkers}, {"serial", (*bench).measureSerialShares}, {"tenfold", (*bench).measureTenfold},
	{"reopen", (*bench).measureReopening}, {"growth", (*bench).measureStoreGrowth},
	{"lookups", (*bench).measureLookups}, {"startup", (*bench).measureStartUp}, {liveName, (*bench).measureLive},
	{updatesName, (*bench).measureUpdates}, {loadName, (*bench).measureLoad},
	{sessions.name, (*bench).measureSessions}, {intervalJoin.name, (*bench).measureIntervalJoin},
	{"replica", (*bench).measureReplica}, {kafkaName, (*bench).measureKafka},
	{"large", (*bench).measureLargeState}, {dedupeName, (*bench).measureDedupe},
}

type bench struct {
	tridentctl, duckdb string
	topologies         string // this folder
	data               string // the generated input
	scratch            string // state folders and results, removed at the end
	python, replica    string
	chart              string
	bars               []bar
	queries            []string // of Nexmark
	scale              float64
	runs, samples      int
	idle               time.Duration
	only               []string
	flink              flinkOptions
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b, err := parseFlags()
	if err != nil {
		return err
	}
	// Not the temporary folder, which may be in memory, where a sync costs nothing.
	if b.scratch, err = os.MkdirTemp(filepath.Dir(b.tridentctl), "bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Printf("%s/%s, %d cores, scale %g\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.scale)
	chosen := slices.DeleteFunc(slices.Concat(mainWorkloads, otherShapes, parquetWorkloads), func(w workload) bool { return !slices.Contains(b.only, w.name) })
	if len(chosen) > 0 {
		if err := b.raceAll(ctx, chosen); err != nil {
			return err
		}
	}
	for _, m := range measurements {
		if slices.Contains(b.only, m.name) {
			forgetOwnPeak()
			if err := m.measure(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	if len(b.bars) > 0 {
		if err := drawChart(b.chart, b.bars); err != nil {
			return err
		}
	}
	if slices.Contains(b.only, flinkName) {
		return b.raceFlink(ctx)
	}
	return nil
}

func parseFlags() (*bench, error) {
	var known []string
	for _, w := range slices.Concat(mainWorkloads, otherShapes, parquetWorkloads) {
		known = append(known, w.name)
	}
	for _, m := range measurements {
		known = append(known, m.name)
	}

	b := &bench{}
	flag.StringVar(&b.tridentctl, "tridentctl", "bin/tridentctl", "the `binary` to measure")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "DuckDB's command-line `program`")
	flag.StringVar(&b.topologies, "topologies", "examples/bench", "the `folder` of the topologies and queries")
	flag.StringVar(&b.data, "data", cmp.Or(os.Getenv("BENCH_DATA"), "bin/benchdata"), "the `folder` that keeps the input; also $BENCH_DATA")
	flag.StringVar(&b.replica, "replica", "", "the `URL` of an empty replica to measure, in place of a local folder")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` that has polars and chdb")
	flag.StringVar(&b.chart, "chart", "bin/performance.svg", "the `file` to draw the races with peers and Nexmark in")
	queries := flag.String("queries", strings.Join(allNexmarkQueries(), ","), "the Nexmark `queries` to run")
	onFlink := flag.String("flink-workloads", "wordcount,ads,stations,accounts", "the main `workloads` to run on Flink, after the Nexmark queries")
	flag.StringVar(&b.flink.cluster, "flink-cluster", "", "the `URL` of a Flink cluster on this machine, in place of a new one")
	flag.StringVar(&b.flink.gateway, "flink-gateway", "", "the `URL` of that cluster's SQL gateway")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the number of rows; 1 makes about 7 GB")
	flag.IntVar(&b.runs, "runs", 5, "timed pairs of runs for each workload")
	flag.IntVar(&b.samples, "samples", 500, "samples for each figure of latency")
	flag.DurationVar(&b.idle, "idle", 10*time.Second, "how long to watch an idle run")
	only := flag.String("only", strings.Join(known, ","), "the `workloads` and measurements to run; "+flinkName+" runs only if it is named")
	known = append(known, flinkName)
	flag.Parse()

	b.only, b.queries = strings.Split(*only, ","), strings.FieldsFunc(*queries, isComma)
	b.flink.workloads = strings.FieldsFunc(*onFlink, isComma)
	for _, name := range slices.Concat(b.only, flag.Args()) {
		if !slices.Contains(known, name) || flag.NArg() > 0 {
			return nil, fmt.Errorf("choose workloads with -only, from %s", strings.Join(known, ","))
		}
	}
	if (b.flink.cluster == "") != (b.flink.gateway == "") {
		return nil, errors.New("give both -flink-cluster and -flink-gateway, or neither")
	}
	for _, name := range b.flink.workloads {
		if !slices.ContainsFunc(mainWorkloads, func(w workload) bool { return w.name == name }) {
			return nil, fmt.Errorf("-flink-workloads: %q is not a main workload", name)
		}
	}
	if b.scale <= 0 || b.runs < 1 || b.samples < 1 || b.idle <= 0 {
		return nil, errors.New("-scale, -runs, -samples and -idle must be above zero")
	}
	if b.scale != 1 {
		b.data = filepath.Join(b.data, fmt.Sprintf("scale-%g", b.scale))
	}
	for _, path := range []*string{&b.tridentctl, &b.topologies, &b.data} {
		absolute, err := filepath.Abs(*path)
		if err != nil {
			return nil, err
		}
		*path = absolute
	}
	return b, nil
}

func isComma(r rune) bool { return r == ',' }

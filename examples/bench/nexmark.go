package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const (
	nexmarkName    = "nexmark"
	nexmarkQueries = 23
)

var nexmarkEvents = workload{name: nexmarkName, generate: generateNexmark, input: "side.csv"}

// nexmarkQuery is a topology in the folder nexmark, whose right result is the view of the same name.
type nexmarkQuery struct {
	*bench
	name     string
	topology []byte
	views    string
	dir      string // has a copy of the topology, and so its state and its output
}

var resultSink = regexp.MustCompile(`result: \{type: file, path: (result[./]\w*)`)

func (b *bench) newNexmarkQuery(name string) (*nexmarkQuery, error) {
	topology, err := os.ReadFile(filepath.Join(b.topologies, nexmarkName, name+".yaml"))
	views, viewsErr := os.ReadFile(filepath.Join(b.topologies, nexmarkName, "duckdb.sql"))
	return &nexmarkQuery{b, name, topology, string(views), filepath.Join(b.scratch, nexmarkName)}, errors.Join(err, viewsErr, b.makeInput(nexmarkEvents))
}

func allNexmarkQueries() (names []string) {
	for i := range nexmarkQueries {
		names = append(names, fmt.Sprint("q", i))
	}
	return names
}

func (b *bench) raceNexmark(ctx context.Context) error {
	fmt.Println()
	printHeadings()
	var ratios []float64
	for _, name := range b.queries {
		q, err := b.newNexmarkQuery(name)
		if err != nil {
			return err
		}
		rows, err := q.compare(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		ratio, err := b.alternate(name, rows, func() (cost, error) { return q.run(ctx) }, func() (cost, error) { return q.runInDuckDB(ctx) })
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		ratios, b.bars = append(ratios, ratio), append(b.bars, bar{nexmarkChart, name, ratio})
	}
	fmt.Printf("%-40s %6.2f\n", "geometric mean", geometricMean(ratios))
	return nil
}

// sinkPath returns that of the query's sink, or "" if its result is a state.
func (q *nexmarkQuery) sinkPath() string {
	if match := resultSink.FindSubmatch(q.topology); match != nil {
		return string(match[1])
	}
	return ""
}

// clear leaves the query's folder with only its topology.
func (q *nexmarkQuery) clear() error {
	err := errors.Join(os.RemoveAll(q.dir), os.Mkdir(q.dir, 0o755), os.WriteFile(filepath.Join(q.dir, q.name+".yaml"), q.topology, 0o644))
	syscall.Sync() // so that no earlier run's writes are waited for in this one's
	return err
}

func (q *nexmarkQuery) tridentctl(ctx context.Context, words []string, args ...string) *exec.Cmd {
	inScratch := *q.bench
	inScratch.topologies = q.dir
	return inScratch.command(ctx, q.name, q.data, words, args...)
}

func (q *nexmarkQuery) run(ctx context.Context, flags ...string) (cost, error) {
	if err := q.clear(); err != nil {
		return cost{}, err
	}
	return measure(q.tridentctl(ctx, []string{"run"}, flags...))
}

// quotedPath returns a path in the query's folder as an SQL string.
func (q *nexmarkQuery) quotedPath(name string) string {
	return "'" + strings.ReplaceAll(filepath.Join(q.dir, name), "'", "''") + "'"
}

// runInDuckDB writes the same kind of result as the topology does.
func (q *nexmarkQuery) runInDuckDB(ctx context.Context) (cost, error) {
	statement := "CREATE TABLE result AS FROM " + q.name
	if path := q.sinkPath(); strings.HasSuffix(path, "/") {
		statement = fmt.Sprintf("COPY (FROM %s) TO %s (FORMAT parquet, COMPRESSION zstd, PARTITION_BY (minute))", q.name, q.quotedPath(path))
	} else if path != "" {
		statement = fmt.Sprintf("COPY (FROM %s) TO %s (HEADER)", q.name, q.quotedPath(path))
	}
	if err := q.clear(); err != nil {
		return cost{}, err
	}
	return measure(q.duckdbCommand(ctx, q.views+statement+";"))
}

// differences counts the rows of the table theirs, and those that only it or the table ours has.
const differences = `COPY (SELECT (SELECT count(*) FROM theirs), (SELECT count(*) FROM (FROM ours EXCEPT ALL FROM theirs)),
  (SELECT count(*) FROM (FROM theirs EXCEPT ALL FROM ours))) TO '/dev/stdout' (HEADER false);`

// compare runs the topology once, and returns the number of rows if all are the view's.
func (q *nexmarkQuery) compare(ctx context.Context) (rows int, err error) {
	if _, err := q.run(ctx); err != nil {
		return 0, err
	}
	const resultFile = "result.csv"
	ours := fmt.Sprintf("read_csv(%s, header = true, all_varchar = true, allow_quoted_nulls = false)", q.quotedPath(resultFile))
	if path := q.sinkPath(); strings.HasSuffix(path, "/") {
		ours = fmt.Sprintf("read_parquet(%s, hive_partitioning = true, hive_types_autocast = false)", q.quotedPath(path+"*/*.parquet"))
	} else if path == "" {
		err = writeOutput(q.tridentctl(ctx, []string{"state", "dump"}, "result", "-o", "csv"), filepath.Join(q.dir, resultFile))
	}
	if err != nil {
		return 0, err
	}
	// Inserting by name gives our values the view's types, and fails if the columns differ.
	return q.countEqual(ctx, "DuckDB", q.views+fmt.Sprintf("CREATE TABLE theirs AS FROM %s; CREATE TABLE ours AS FROM theirs LIMIT 0; INSERT INTO ours BY NAME FROM %s;", q.name, ours))
}

// countEqual runs SQL that makes the tables ours and theirs, and returns the number of rows if both have the same.
func (b *bench) countEqual(ctx context.Context, peer, tables string) (rows int, err error) {
	var counts strings.Builder
	check := b.duckdbCommand(ctx, "SET TimeZone = 'UTC';\n"+tables+"\n"+differences)
	check.Stdout = &counts
	_, err = measure(check)
	var surplus, missing int
	if err == nil {
		_, err = fmt.Sscanf(counts.String(), "%d,%d,%d", &rows, &surplus, &missing)
	}
	if err == nil && (surplus > 0 || missing > 0 || rows == 0) {
		err = fmt.Errorf("of %s's %d rows tridentctl lacks %d, and it has %d others", peer, rows, missing, surplus)
	}
	return rows, err
}

// scaledQueries stand for joins, top and sessions.
var scaledQueries = []string{"q20", "q9", "q19", "q11"}

// measureNexmarkScaling compares two workers with one, and all events with a tenth of them.
func (b *bench) measureNexmarkScaling(ctx context.Context) error {
	tenth := *b
	tenth.scale, tenth.data = b.scale/10, filepath.Join(b.data, "tenth")
	fmt.Println()
	for _, name := range slices.DeleteFunc(slices.Clone(scaledQueries), func(name string) bool { return !slices.Contains(b.queries, name) }) {
		q, err := b.newNexmarkQuery(name)
		small, smallErr := tenth.newNexmarkQuery(name)
		if err := errors.Join(err, smallErr); err != nil {
			return err
		}
		var one, two, fewer series
		for range b.runs {
			err := errors.Join(one.add(q.run(ctx, "--workers", "1")), two.add(q.run(ctx, "--workers", "2")), fewer.add(small.run(ctx, "--workers", "2")))
			if err != nil {
				return err
			}
		}
		fmt.Printf("%s: two workers are %.2f times as fast as one; ten times the events take %.1f times as long\n",
			name, percentile(one.over(two), 0.5), percentile(two.over(fewer), 0.5))
	}
	return nil
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const dedupeName = "dedupe"

var (
	largeAccounts = workload{name: accounts.name, generate: generateLargeAccounts, input: accounts.input}
	largeDedupe   = workload{name: dedupeName, generate: generateLargeAccounts, input: accounts.input}
)

// smallBudget is the memory for state that must not fit. It shrinks with the scale as far as it can.
func (b *bench) smallBudget() string { return fmt.Sprintf("%dMiB", max(32, int(256*b.scale))) }

// withLargeInput returns the same bench with the input of the large workloads, and the flags for their budget.
func (b *bench) withLargeInput() (large *bench, budget []string, err error) {
	large = new(*b)
	large.data = filepath.Join(b.data, "large")
	return large, []string{"--memory", b.smallBudget()}, large.makeInput(largeAccounts)
}

// measureLargeState races accounts against DuckDB on state many times the memory budget, and
// then reads that state.
func (b *bench) measureLargeState(ctx context.Context) error {
	b, budget, err := b.withLargeInput()
	if err != nil {
		return err
	}
	var ours, theirs series
	var peakDisk int64
	for range b.runs {
		stop := b.watchDisk()
		err := ours.add(b.runTopology(ctx, largeAccounts, budget...))
		peakDisk = max(peakDisk, stop())
		if err := errors.Join(err, theirs.add(b.runQuery(ctx, largeAccounts, ""))); err != nil {
			return err
		}
	}
	fmt.Printf("\nLarge accounts with %s: %s and %s; DuckDB with no limit: %s and %s; ratio %s\n",
		strings.Join(budget, " "), ours.time(), ours.memory(), theirs.time(), theirs.memory(), describeRatios(ours.over(theirs)))
	key, err := b.measureTopTen(ctx, budget)
	if err != nil {
		return err
	}
	if err := b.reportDiskUse(ctx, budget, peakDisk); err != nil {
		return err
	}
	if err := b.measureGet(ctx, "finished", key, budget, theirs); err != nil {
		return err
	}
	if err := b.killRun(ctx, budget, time.Duration(slices.Min(ours.seconds)*killedAt*float64(time.Second))); err != nil {
		return err
	}
	key, err = b.firstAccount()
	if err != nil {
		return err
	}
	return b.measureGet(ctx, "killed", key, budget, theirs)
}

func describeRatios(ratios []float64) string {
	return fmt.Sprintf("%.2f (%.2f-%.2f)", percentile(ratios, 0.5), slices.Min(ratios), slices.Max(ratios))
}

// stateCommand runs a subcommand of state on what a workload has stored.
func (b *bench) stateCommand(ctx context.Context, w workload, name string, budget []string, args ...string) *exec.Cmd {
	return b.command(ctx, w.name, b.data, []string{"state", name}, slices.Concat(args, budget, []string{"--state-dir", b.stateDir()})...)
}

// measureTopTen times the ten highest balances and checks them against DuckDB's. It returns the first key.
func (b *bench) measureTopTen(ctx context.Context, budget []string) (key string, err error) {
	var ours series
	var rows bytes.Buffer
	for range b.runs {
		rows.Reset()
		dump := b.stateCommand(ctx, largeAccounts, "dump", budget, "result", "--sort", "balance", "--descending", "--limit", "10", "-o", "csv")
		dump.Stdout = &rows
		if err := ours.add(measure(dump)); err != nil {
			return "", err
		}
	}
	path := filepath.Join(b.scratch, "top.csv")
	export := fmt.Sprintf("COPY (FROM result ORDER BY balance DESC, account LIMIT 10) TO '%s' (HEADER);\n", strings.ReplaceAll(path, "'", "''"))
	if _, err := b.runQuery(ctx, largeAccounts, export); err != nil {
		return "", err
	}
	theirs, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	key = firstKey(theirs)
	if _, err := compareCSV(&rows, bytes.NewReader(theirs), sameValue); err != nil {
		return "", err
	}
	fmt.Printf("The top ten by state dump --sort --limit: %s and %s, equal to DuckDB's\n", ours.time(), ours.memory())
	return key, nil
}

// firstKey returns the first value below the heading of some CSV that has no quotes.
func firstKey(csv []byte) string {
	_, rows, _ := bytes.Cut(csv, []byte("\n"))
	key, _, _ := bytes.Cut(rows, []byte(","))
	return string(key)
}

func (b *bench) firstAccount() (string, error) {
	file, err := os.Open(filepath.Join(b.data, largeAccounts.input))
	if err != nil {
		return "", err
	}
	head := make([]byte, 64)
	_, err = file.Read(head)
	return firstKey(head), errors.Join(err, file.Close())
}

func (b *bench) measureGet(ctx context.Context, outcome, key string, budget []string, duckDB series) error {
	var ours series
	for range b.runs {
		if err := ours.add(measure(b.stateCommand(ctx, largeAccounts, "get", budget, "result", key))); err != nil {
			return err
		}
	}
	fmt.Printf("state get after a %s run: %.0f ms and %s, which is %.2f%% of DuckDB's time\n",
		outcome, 1000*percentile(ours.seconds, 0.5), ours.memory(), 100*percentile(ours.over(duckDB), 0.5))
	return nil
}

// killedAt is the share of a run's time after which another is killed.
const killedAt = 0.75

// killRun starts from nothing, and sends the run SIGKILL after a delay.
func (b *bench) killRun(ctx context.Context, budget []string, delay time.Duration) error {
	timed, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	_, err := b.runTopology(timed, largeAccounts, budget...)
	switch {
	case err == nil:
		return errors.New("the run ended before it could be killed; raise -scale")
	case timed.Err() == nil:
		return err
	}
	return ctx.Err()
}

// watchDisk samples the size of the state folder until stop is called, which returns the greatest.
func (b *bench) watchDisk() (stop func() int64) {
	done, result := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		for tick := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-done:
				result <- peak
				return
			case <-tick:
				size, _ := folderSize(b.stateDir()) // a file may go while it is listed, which loses one sample
				peak = max(peak, size)
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-result
	}
}

// byteCounter counts what is written to it.
type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// measureDump returns the size of the stored accounts as CSV, which stands for that of the live data.
func (b *bench) measureDump(ctx context.Context, budget []string) (size byteCounter, spent cost, err error) {
	dump := b.stateCommand(ctx, accounts, "dump", budget, "result", "-o", "csv")
	dump.Stdout = &size
	spent, err = measure(dump)
	return size, spent, err
}

func (b *bench) reportDiskUse(ctx context.Context, budget []string, peak int64) error {
	live, spent, dumpErr := b.measureDump(ctx, budget)
	size, err := folderSize(b.stateDir())
	if err := errors.Join(dumpErr, err); err != nil {
		return err
	}
	peak = max(peak, size)
	fmt.Printf("All rows by state dump: %.2f s and %d MB, for %d MB of CSV\n", spent.seconds, spent.peakBytes/1e6, live/1e6)
	fmt.Printf("Disk: %d MB at the end and %d MB at most, which are %.2f and %.2f times that CSV\n",
		size/1e6, peak/1e6, float64(size)/float64(live), float64(peak)/float64(live))
	return nil
}

// measureDedupe compares a job that reads each key under the budget with the same job in memory.
func (b *bench) measureDedupe(ctx context.Context) error {
	b, budget, err := b.withLargeInput()
	if err != nil {
		return err
	}
	var onDisk, inMemory series
	run := func(s *series, flags ...string) ([]byte, error) {
		if err := s.add(b.runTopology(ctx, largeDedupe, flags...)); err != nil {
			return nil, err
		}
		return b.stateCommand(ctx, largeDedupe, "dump", nil, "result", "-o", "csv").Output()
	}
	for range b.runs {
		got, diskErr := run(&onDisk, budget...)
		want, memoryErr := run(&inMemory, "--memory", "16GiB")
		if err := errors.Join(diskErr, memoryErr); err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return fmt.Errorf("the result is %q on disk and %q in memory", got, want)
		}
	}
	fmt.Printf("\ndedupe with %s: %s and %s; in memory: %s and %s; ratio %s, with equal results\n",
		strings.Join(budget, " "), onDisk.time(), onDisk.memory(), inMemory.time(), inMemory.memory(), describeRatios(onDisk.over(inMemory)))
	return nil
}

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	"tridentctl/examples/internal/localflink"
)

const (
	flinkName = "flink"
	flinkRow  = "%-10s %10s %10s %6s %10s %10s\n"
)

// flinkKeys has the key of each main workload's result.
var flinkKeys = map[string]string{"wordcount": "word", "ads": "campaign_id, window_start", "stations": "station", "accounts": "account"}

// raceFlink runs each main workload's exported script once. Flink's time is its job's
// own, without starting the cluster or planning, and its memory is the task manager's.
func (b *bench) raceFlink(ctx context.Context) error {
	fmt.Printf("\nFlink %s, one run with a sink that discards; tridentctl's median of %d\n\n", localflink.Version, b.runs)
	fmt.Printf(flinkRow, "workload", "tridentctl", "Flink", "ratio", "tridentctl", "Flink")
	for _, w := range mainWorkloads {
		if err := b.makeInput(w); err != nil {
			return err
		}
		var ours, theirs series
		for range b.runs {
			if err := ours.add(b.runTopology(ctx, w)); err != nil {
				return err
			}
		}
		if err := theirs.add(b.runFlink(ctx, w)); err != nil {
			return fmt.Errorf("%s on Flink: %w", w.name, err)
		}
		ratio := fmt.Sprintf("%.3f", percentile(ours.seconds, 0.5)/theirs.seconds[0])
		fmt.Printf(flinkRow, w.name, ours.time(), theirs.time(), ratio, ours.memory(), theirs.memory())
	}
	return nil
}

func (b *bench) runFlink(ctx context.Context, w workload) (_ cost, err error) {
	folder, err := os.MkdirTemp(b.scratch, "flink-")
	if err != nil {
		return cost{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	input := filepath.Join(folder, "input")
	if err := os.Mkdir(input, 0o755); err != nil {
		return cost{}, err
	}
	script, err := b.export(ctx, w, input)
	if err != nil {
		return cost{}, err
	}
	cluster, err := localflink.Start(ctx, localflink.Options{
		Folder: folder, TaskManagers: 1, Slots: runtime.NumCPU(), HeapMB: 6144, Java: []string{"-XX:+UseParallelGC"},
	})
	if err != nil {
		return cost{}, err
	}
	defer cluster.Stop()
	took, err := cluster.RunScript(ctx, script)
	return cost{took.Seconds(), peakBytes(cluster.KillTaskManager())}, err
}

var postgresOptions = regexp.MustCompile(`(?s)'connector' = 'jdbc'.*?\n\)`)

// export gives a workload the keyed sink that Flink needs, and a file for each core, since
// Flink reads a file on one. It then makes the sink discard its rows.
func (b *bench) export(ctx context.Context, w workload, folder string) (string, error) {
	topology, err := os.ReadFile(filepath.Join(b.topologies, w.name+".yaml"))
	if err != nil {
		return "", err
	}
	if err := dealOut(filepath.Join(b.data, w.input), folder, runtime.NumCPU()); err != nil {
		return "", err
	}
	changed := strings.Replace(string(topology), "${DATA}/"+w.input, filepath.Join(folder, "*-"+w.input), 1) + fmt.Sprintf(
		"      - sink: result\n      - parallelism: %d\nsinks:\n  result: {type: postgres, url: postgres://unused/unused, table: result, key: [%s]}\n",
		runtime.NumCPU(), flinkKeys[w.name])
	if err := os.WriteFile(filepath.Join(folder, w.name+".yaml"), []byte(changed), 0o644); err != nil {
		return "", err
	}
	there := *b
	there.topologies = folder
	var script strings.Builder
	command := there.command(ctx, w.name, b.data, []string{"export"}, "--to", "flink-sql")
	command.Stdout = &script
	_, err = measure(command)
	return postgresOptions.ReplaceAllString(script.String(), "'connector' = 'blackhole'\n)"), err
}

// dealOut copies a file's lines to several files in turn, and a CSV file's header to each.
func dealOut(path, folder string, count int) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	parts := make([]*bufio.Writer, count)
	for i := range parts {
		file, err := os.Create(filepath.Join(folder, fmt.Sprintf("%d-%s", i, filepath.Base(path))))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		parts[i] = bufio.NewWriter(file)
	}
	lines := bufio.NewScanner(source)
	for n := 0; lines.Scan(); n++ {
		for i := range parts {
			if i == n%count || n == 0 && filepath.Ext(path) == ".csv" {
				parts[i].Write(lines.Bytes())
				parts[i].WriteByte('\n')
			}
		}
	}
	err = lines.Err()
	for _, part := range parts {
		err = errors.Join(err, part.Flush())
	}
	syscall.Sync() // so that these writes are not waited for in Flink's checkpoints
	return err
}

func peakBytes(process *os.ProcessState) int64 {
	peak := process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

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
	"slices"
	"strings"
	"syscall"

	"tridentctl/examples/internal/localflink"
)

// load returns a Nexmark query, or a main workload in the same form.
func (b *bench) load(name string) (*nexmarkQuery, error) {
	i := slices.IndexFunc(mainWorkloads, func(w workload) bool { return w.name == name })
	if i < 0 {
		return b.newNexmarkQuery(name)
	}
	topology, err := os.ReadFile(filepath.Join(b.topologies, name+".yaml"))
	return &nexmarkQuery{bench: b, name: name, topology: topology, dir: filepath.Join(b.scratch, nexmarkName)}, errors.Join(err, b.makeInput(mainWorkloads[i]))
}

var (
	spoutPath       = regexp.MustCompile(`type: file,?\s+path: "?(\$\{DATA\}/([\w.]+))`)
	keyFields       = regexp.MustCompile(`(?:key|group_by): (\[.*?\])`)
	postgresOptions = regexp.MustCompile(`(?s)'connector' = 'jdbc'.*?\n\)`)
)

// forFlink gives a job a task and a part of each file for every core, since Flink reads a file on one.
// If it is to be timed, a state that is its result gets a sink, which runScript makes one that discards.
func forFlink(local *nexmarkQuery, timed bool) (*nexmarkQuery, error) {
	remote, topology := *local, string(local.topology)
	for _, match := range spoutPath.FindAllStringSubmatch(topology, -1) {
		parts := filepath.Join(local.scratch, fmt.Sprintf("%s-%g", match[2], local.scale))
		err := os.Mkdir(parts, 0o755)
		if err == nil {
			err = dealOut(filepath.Join(local.data, match[2]), parts, runtime.NumCPU())
		}
		if err != nil && !os.IsExist(err) {
			return nil, err
		}
		topology = strings.Replace(topology, match[1], filepath.Join(parts, "*-"+match[2]), 1)
	}
	topology += fmt.Sprintf("      - parallelism: %d\n", runtime.NumCPU())
	if keys := keyFields.FindAllStringSubmatch(topology, -1); timed && local.sinkPath() == "" {
		topology += "      - sink: discarded\nsinks:\n  discarded: {type: postgres, url: postgres://unused/unused, table: result, key: " + keys[len(keys)-1][1] + "}\n"
	}
	remote.topology, remote.dir = []byte(topology), filepath.Join(local.scratch, flinkName)
	return &remote, nil
}

func (r *flinkRace) runScript(ctx context.Context, q *nexmarkQuery) (localflink.Times, error) {
	if err := q.clear(); err != nil {
		return localflink.Times{}, err
	}
	var script strings.Builder
	export := q.tridentctl(ctx, []string{"export"}, "--to", "flink-sql")
	export.Stdout = &script
	if _, err := measure(export); err != nil {
		return localflink.Times{}, err
	}
	return r.cluster.RunScript(ctx, postgresOptions.ReplaceAllString(script.String(), "'connector' = 'blackhole'\n)"))
}

// compareStates runs a job on a part of its input, with its states in PostgreSQL, which would be unfair to time.
func (r *flinkRace) compareStates(ctx context.Context, name string) (string, error) {
	small := *r.bench
	small.scale, small.data = r.scale/checkedShare, filepath.Join(r.data, fmt.Sprint("part-", checkedShare))
	local, err := small.load(name)
	if err != nil {
		return "", err
	}
	remote, err := forFlink(local, false)
	if err != nil {
		return "", err
	}
	if _, err := local.run(ctx); err != nil {
		return "", err
	}
	if _, err := remote.run(ctx, "--engine", "flink", "--cluster", r.cluster.URL, "--gateway", r.cluster.GatewayURL, "--results", r.results); err != nil {
		return "", err
	}
	ours, err := local.dump(ctx)
	theirs, theirErr := remote.dump(ctx, "--results", r.results)
	if err := errors.Join(err, theirErr); err != nil {
		return "", err
	}
	rows, err := compareCSV(strings.NewReader(ours), strings.NewReader(theirs), sameEitherWay)
	if err == nil && rows <= 0 {
		err = errors.New("there are no rows to compare")
	}
	return fmt.Sprintf("%d rows of 1/%d of the input, equal", rows, checkedShare), err
}

// sameEitherWay is sameValue for two dumps, either of which may spell a float as a whole number.
func sameEitherWay(a, b string) bool { return sameValue(a, b) || sameValue(b, a) }

func (q *nexmarkQuery) dump(ctx context.Context, flags ...string) (string, error) {
	var rows strings.Builder
	dump := q.tridentctl(ctx, []string{"state", "dump"}, append([]string{"result", "-o", "csv"}, flags...)...)
	dump.Stdout = &rows
	_, err := measure(dump)
	return rows.String(), err
}

// compareSinks compares what the timed runs wrote. Flink's parts of CSV have no header.
func compareSinks(ctx context.Context, local, remote *nexmarkQuery) (string, error) {
	path := local.sinkPath()
	ours := fmt.Sprintf("read_csv(%s, header = true, all_varchar = true)", local.quotedPath(path))
	theirs := fmt.Sprintf("read_csv(%s, header = false, all_varchar = true, quote = '\"')", remote.quotedPath(path+"/part-*"))
	if strings.HasSuffix(path, "/") {
		const parts = "read_parquet(%s, hive_partitioning = true, hive_types_autocast = false)"
		ours, theirs = fmt.Sprintf(parts, local.quotedPath(path+"*/*.parquet")), fmt.Sprintf(parts, remote.quotedPath(path+"*/part-*"))
	}
	rows, err := local.countEqual(ctx, "Flink", fmt.Sprintf("CREATE TABLE ours AS FROM %s; CREATE TABLE theirs AS FROM ours LIMIT 0; INSERT INTO theirs FROM %s;", ours, theirs))
	return fmt.Sprintf("%d rows, equal", rows), err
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

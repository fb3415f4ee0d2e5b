//go:build flink

package flink

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tridentctl/examples/internal/localflink"
	"tridentctl/plugins/testserver"
)

var cluster *localflink.Cluster

// runningCluster is the address of a cluster to use instead of starting one, as `go run ./examples/flink/serve` prints it.
var runningCluster = os.Getenv("TEST_FLINK_CLUSTER")

func TestMain(m *testing.M) {
	if runningCluster != "" {
		cluster = &localflink.Cluster{URL: runningCluster, GatewayURL: os.Getenv("TEST_FLINK_GATEWAY")}
		testserver.Main(m)
		return
	}
	folder, err := os.MkdirTemp("", "tridentctl-flink-")
	if err != nil {
		log.Fatal(err)
	}
	cluster, err = localflink.Start(context.Background(), localflink.ForTests(folder, 2, 2))
	if err != nil {
		_ = os.RemoveAll(folder)
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	defer cluster.Stop()
	testserver.Main(m)
}

var must = testserver.Must

func onFlink(more ...string) []string {
	return append([]string{"run", "topology.yaml", "--set", "SIDE=flink", "--engine", "flink", "--cluster", cluster.URL, "--gateway", cluster.GatewayURL}, more...)
}

func locally(more ...string) []string {
	return append([]string{"run", "topology.yaml", "--set", "SIDE=local", "--ephemeral"}, more...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

var sinkUse = regexp.MustCompile(`sink: (\w+)`)

// newJob copies testdata, and gives a topology of it a jsonl file for each sink that it does not declare.
func newJob(t *testing.T, name string) *testserver.Job {
	t.Helper()
	topology := read(t, filepath.Join("testdata", name+".yaml"))
	declared := "\nsinks:\n"
	if !strings.Contains(topology, declared) {
		topology += declared
	}
	for _, use := range sinkUse.FindAllStringSubmatch(topology, -1) {
		if _, sinks, _ := strings.Cut(topology, declared); !strings.Contains(strings.Split(sinks, "\nstreams:")[0], "  "+use[1]+":") {
			topology = strings.Replace(topology, declared, fmt.Sprintf("%s  %s: {type: file, path: \"${SIDE}/%[2]s.jsonl\"}\n", declared, use[1]), 1)
		}
	}
	job := testserver.NewJob(t, "name: "+name+"\n"+topology)
	must(t, os.CopyFS(job.Dir, os.DirFS("testdata")))
	return job
}

// compareFiles runs a job on both engines, and compares each file in ${SIDE}.
func compareFiles(t *testing.T, job *testserver.Job, more ...string) {
	t.Helper()
	job.Run(locally(more...)...)
	job.Run(onFlink(more...)...)
	compareFolders(t, job)
}

// compareFolders compares each file that the local engine has written with Flink's parts of it.
func compareFolders(t *testing.T, job *testserver.Job) {
	t.Helper()
	files, err := os.ReadDir(filepath.Join(job.Dir, "local"))
	must(t, err)
	for _, file := range files {
		got := rowsOfParts(t, filepath.Join(job.Dir, "flink", file.Name()))
		compare(t, file.Name(), got, rowsOf(t, file.Name(), read(t, filepath.Join(job.Dir, "local", file.Name()))))
	}
}

// rowsOfParts is rowsOf for the folder that Flink writes in place of a file.
func rowsOfParts(t *testing.T, folder string) (rows []string) {
	t.Helper()
	parts, err := filepath.Glob(filepath.Join(folder, "part-*"))
	must(t, err)
	for _, part := range parts {
		rows = append(rows, rowsOf(t, folder, read(t, part))...)
	}
	return rows
}

// wholeFloat is how Flink writes a float that is a whole number.
var wholeFloat = regexp.MustCompile(`^(-?\d+)\.0$`)

// rowsOf spells a file's rows in one way, however they were quoted.
func rowsOf(t *testing.T, name, text string) (rows []string) {
	t.Helper()
	if extension := filepath.Ext(name); extension == ".csv" || extension == ".tsv" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma = map[string]rune{".csv": ',', ".tsv": '\t'}[extension]
		records, err := reader.ReadAll()
		must(t, err)
		for _, record := range records {
			for i, cell := range record {
				record[i] = wholeFloat.ReplaceAllString(cell, "$1")
			}
			rows = append(rows, fmt.Sprintf("%q", record))
		}
		return rows
	}
	for line := range strings.Lines(text) {
		rows = append(rows, canonical(strings.TrimSuffix(line, "\n")))
	}
	return rows
}

// canonical spells a JSON object as its members, with floats to 12 digits. Other text stays.
func canonical(line string) string {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(line))
	if decoder.UseNumber(); decoder.Decode(&object) != nil {
		return line
	}
	var members []string
	for name, value := range object {
		spelled, _ := json.Marshal(rounded(value))
		members = append(members, fmt.Sprintf("%s=%s", name, spelled))
	}
	slices.Sort(members)
	return strings.Join(members, " | ")
}

// rounded gives floats 12 digits, also in a list.
func rounded(value any) any {
	if list, ok := value.([]any); ok {
		for i := range list {
			list[i] = rounded(list[i])
		}
	}
	if number, ok := value.(json.Number); ok && strings.ContainsAny(number.String(), ".eE") {
		x, _ := number.Float64()
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64)
		return json.Number(strconv.FormatFloat(x, 'f', -1, 64))
	}
	return value
}

func compare(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(want) == 0 {
		t.Errorf("%s: the local engine gave no rows, so the comparison shows nothing", what)
	}
	if extra, missing := surplus(got, want), surplus(want, got); len(extra)+len(missing) > 0 {
		const shown = 4
		t.Errorf("%s: Flink gave %d rows, and the local engine %d\nonly Flink, %d:\n  %s\nonly local, %d:\n  %s", what, len(got), len(want),
			len(extra), strings.Join(extra[:min(shown, len(extra))], "\n  "), len(missing), strings.Join(missing[:min(shown, len(missing))], "\n  "))
	}
}

// surplus returns, sorted, the rows that are left when each of the others has been taken out once.
func surplus(rows, others []string) (left []string) {
	counts := map[string]int{}
	for _, row := range others {
		counts[row]++
	}
	for _, row := range rows {
		if counts[row]--; counts[row] < 0 {
			left = append(left, row)
		}
	}
	slices.Sort(left)
	return left
}

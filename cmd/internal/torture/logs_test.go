//go:build torture

package torture

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

const logsTopology = `
batch: {max_bytes: 4KiB}
x-lines: &lines {type: file, format: lines, multiline: '^id'}
spouts:
  plain: {<<: *lines, path: plain.log}
  cri: {<<: *lines, path: cri.log, envelope: container}
  docker: {<<: *lines, path: docker.log, envelope: container}
  array: {type: file, path: array.json, fields: {line: string}}
  pairs: {type: file, path: pairs.logfmt, fields: {line: string}}
  mysql: {type: file, path: mysql.csv, header: false, escape: '\', fields: {line: string}}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}
sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  weeks: {type: file, path: weeks.csv, header: false}
streams:
  records:
    merge: [plain, cri, docker, array, pairs, mysql]
    operations: [map: {line: 'replace(line, "\n", "|")'}, sink: ledger]
  weeks:
    from: plain
    operations:
      - each: {at: 'parse_time(int(split(line, "-")[1]) * 3600, "unix")'}
      - watermark: {field: at}
      - window: {tumbling: week, time: at, aggregate: {n: count()}}
      - project: [window_start, n]
      - sink: weeks
`

const recordsPerLog = 1000

// wrapStreams returns a container's log in which lines are cut into parts, and the parts of two streams are mixed.
func wrapStreams(random *rand.Rand, records []string, wrap func(stream, text string, isLast bool) string) string {
	var parts [2][]string
	for i, record := range records {
		name := []string{"stdout", "stderr"}[i%2]
		for line := range strings.SplitSeq(record, "\n") {
			if cut := random.IntN(3 * len(line)); cut < len(line) {
				parts[i%2], line = append(parts[i%2], wrap(name, line[:cut], false)), line[cut:]
			}
			parts[i%2] = append(parts[i%2], wrap(name, line, true))
		}
	}
	var log strings.Builder
	for len(parts[0])+len(parts[1]) > 0 {
		stream := 0
		if random.IntN(len(parts[0])+len(parts[1])) >= len(parts[0]) {
			stream = 1
		}
		log.WriteString(parts[stream][0])
		parts[stream] = parts[stream][1:]
	}
	return log.String()
}

// newLogsJob returns the lines that each output file must have.
func newLogsJob(t *testing.T, binary string, random *rand.Rand) (*job, map[string][]string) {
	j, want := &job{binary: binary, dir: t.TempDir()}, map[string][]string{}
	records := func(log string) (all []string) {
		for i := range recordsPerLog {
			record := fmt.Sprintf("id-%d-%s", i, log) + strings.Repeat("\nat.frame", random.IntN(4))
			all, want["ledger.csv"] = append(all, record), append(want["ledger.csv"], strings.ReplaceAll(record, "\n", "|"))
		}
		return all
	}
	spell := func(log string, spelling func(record string) string) (texts []string) {
		for _, record := range records(log) {
			texts = append(texts, spelling(record))
		}
		return texts
	}
	// Lines are 1 ms apart, so no record ends because the other stream has left it behind.
	stamp := func(log string) string {
		lines := strings.SplitAfter(log, "\n")
		for i, line := range lines {
			lines[i] = strings.Replace(line, "TIME", time.UnixMilli(int64(i)).UTC().Format(time.RFC3339Nano), 1)
		}
		return strings.Join(lines, "")
	}
	for name, text := range map[string]string{
		"topology.yaml": logsTopology,
		"plain.log":     strings.Join(records("plain"), "\n"),
		"cri.log": stamp(wrapStreams(random, records("cri"), func(stream, text string, isLast bool) string {
			return fmt.Sprintf("TIME %s %s %s\n", stream, map[bool]string{false: "P", true: "F"}[isLast], text)
		})),
		"docker.log": stamp(wrapStreams(random, records("docker"), func(stream, text string, isLast bool) string {
			return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"TIME"}`+"\n", text+map[bool]string{true: "\n"}[isLast], stream)
		})),
		"array.json":   "[" + strings.Join(spell("array", func(r string) string { return fmt.Sprintf("{\n  \"line\": %q\n}", r) }), ",") + "]",
		"pairs.logfmt": strings.Join(spell("pairs", func(r string) string { return fmt.Sprintf("line=%q", r) }), "\n"),
		"mysql.csv":    strings.Join(spell("mysql", strings.NewReplacer("\n", "\\\n").Replace), "\n"),
	} {
		must(t, os.WriteFile(j.path(name), []byte(text), 0o644))
	}
	const week, firstMonday = 7 * 24, -3 * 24 // in hours
	for start := firstMonday; start < recordsPerLog; start += week {
		want["weeks.csv"] = append(want["weeks.csv"], fmt.Sprintf("%s,%d", spellTime(start*3600), min(start+week, recordsPerLog)-max(start, 0)))
	}
	return j, want
}

func TestKillsDivideNoRecord(t *testing.T) { tortureOutputs(t, newLogsJob) }

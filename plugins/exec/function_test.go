package exec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// sentences returns random lines, some empty, and the results of splitting them.
func sentences(random *rand.Rand, n int) (in *tuple.Chunk, want []string) {
	texts := make([]string, n)
	for row := range texts {
		for range random.IntN(4) {
			word := fmt.Sprintf("é%d", random.IntN(1000))
			texts[row] += word + "\n"
			want = append(want, fmt.Sprintf("%d [%q]", row, word))
		}
	}
	return lines(texts...), want
}

func TestEveryStyleOfBoltGivesTheSameResults(t *testing.T) {
	for child, keys := range map[string]string{
		"anchored": "", "unanchored": "", "acks first": "", "task ids": "",
		"never acks": "acks: false", "no ack or anchor": "acks: false",
		"backwards on ticks": "conf: {topology.tick.tuple.freq.secs: 0.01}",
	} {
		t.Run(child, func(t *testing.T) {
			t.Parallel()
			bolt, random := openWords(t, child, keys), rand.New(rand.NewPCG(1, 2))
			for _, n := range []int{2000, 1, 7, 1, 300} { // the first is more than the pipes hold
				in, want := sentences(random, n)
				wantLines(t, bolt.apply(t, in).Rows(), want...)
			}
			if dropping := strings.Count(bolt.log.String(), `stream "other"`); (dropping == 1) != (child == "task ids") {
				t.Errorf("the log has:\n%s", bolt.log)
			}
		})
	}
}

func TestHandshake(t *testing.T) {
	bolt := open(t, lineSchema, command("setup", "two words", "$HOME;*")+
		`, conf: {a.b: 1, c: "1", d: [true, {e: null}]}, output: {conf: json, context: json, dir: string, greeting: string, args: list}`)
	var err error
	bolt.dir, err = filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	got := strings.ReplaceAll(bolt.apply(t, lines("")).Rows()[0], `\u003e`, ">")
	wantLines(t, []string{got}, `0 [{"a.b":1,"c":"1","d":[true,{"e":null}],"topology.message.timeout.secs":30,"topology.name":"tridentctl"},`+
		`{"componentid":"words","source->stream->fields":{"upstream":{"default":["line"]}},`+
		`"source->stream->grouping":{"upstream":{"default":{"type":"NONE"}}},`+
		`"stream->outputfields":{"default":["conf","context","dir","greeting","args"]},`+
		`"stream->target->grouping":{"default":{"downstream":{"type":"NONE"}}},"streams":["default"],`+
		`"task->component":{"1":"upstream","2":"downstream","3":"words","4":"words"},"taskid":4},`+
		fmt.Sprintf(`%q,"hello",["two words","$HOME;*"]]`, bolt.dir))
}

func TestEveryTypeGoesThereAndBack(t *testing.T) {
	const fields = "output: {s: string, i: int, f: float, b: bool, t: time, l: list, j: json}"
	rows := []string{
		`["a\nend\n\"é😀\u0000",-9223372036854775808,2,true,"2024-02-29T12:00:00.000000001Z",[1,"a",null],{"k":[]}]`,
		`["",9007199254740993,1e+21,false,"1970-01-01T00:00:00Z",[],"text"]`,
		`[null,null,null,null,null,null,null]`,
	}
	f, _ := configure(nil, "command: x, "+fields)
	in := tuple.NewChunk(f.Schema())
	for _, row := range rows {
		var values []json.RawMessage
		must(t, json.Unmarshal([]byte(row), &values))
		must(t, f.(*function).fields.ParseJSON(values, in.Columns))
		in.Len++
	}
	wantLines(t, open(t, f.Schema(), command("echo")+", "+fields).apply(t, in).Rows(), "0 "+rows[0], "1 "+rows[1], "2 "+rows[2])

	seen := open(t, f.Schema(), command("as text")+", output: {text: string}").apply(t, in).Rows()[0]
	if !strings.Contains(seen, ",2.0,") {
		t.Errorf("a whole float is not sent as a float: %s", seen)
	}
}

func printed(message string) string { return "print " + message + "\nend\n" }

func TestFailedTuplesAndBadValuesAreBadRecords(t *testing.T) {
	bolt := open(t, lineSchema, command("obeys")+", output: {n: int}")
	out := bolt.apply(t, lines("1", "raise no good", "2", "x", "3",
		printed(`{"command":"emit","tuple":[1,2],"need_task_ids":false}`),
		printed(`{"command":"emit","tuple":[[1]],"need_task_ids":false}`),
		printed(`{"command":"fail","id":"ID"}`), "4"))
	wantLines(t, out.Rows(), "0 [1]", "2 [2]", "4 [3]", "8 [4]")
	wantError(t, out.Rejected[3], `emitted ["x"]: field "n": cannot read "x" as int`)
	wantError(t, out.Rejected[5], "one value for each field (n), and this has 2")
	wantError(t, out.Rejected[6], "type json or list")
	if cause := out.Rejected[7]; cause == nil || !strings.HasSuffix(cause.Error(), "failed the tuple") {
		t.Errorf("a plain fail gave %v", cause)
	}

	out = openWords(t, "obeys", "").apply(t, lines("a", "raise no good", "b", printed(`{"command":"emit","tuple":["LATIN1"],"task":2}`)))
	wantLines(t, out.Rows(), `0 ["a"]`, `2 ["b"]`)
	wantError(t, out.Rejected[1], "failed the tuple: ValueError: no good\n", "Traceback\n  ValueError: no good")
	wantError(t, out.Rejected[3], "not valid UTF-8")
}

func TestReportsAreLogged(t *testing.T) {
	bolt := openWords(t, "obeys", "")
	bolt.apply(t, lines(
		printed(`{"command":"log","msg":"two\nlines"}`), printed(`{"command":"log","msg":"fine","level":1}`),
		printed("\r\n{\"command\":\r\n\"log\",\"msg\":\"bad\",\"level\":4}\r"),
		printed(`{"command":"metrics","name":"seen","params":3}`), printed(`{"command":"dance"}`)))
	for _, want := range []string{
		"INFO words[1]: two\n", "INFO words[1]: lines\n", "DEBUG words[1]: fine\n", "ERROR words[1]: bad\n",
		`DEBUG words[1]: metric "seen" = 3`, "INFO words[1]: last words\n",
	} {
		await(t, want, func() bool { return strings.Contains(bolt.log.String(), want) })
	}
	must(t, bolt.Close())
	if strings.Contains(bolt.log.String(), "EOF") {
		t.Errorf("an orderly end is noisy:\n%s", bolt.log)
	}
}

func TestMisbehaviourFailsTheBatchAndShowsStderr(t *testing.T) {
	for order, want := range map[string]string{
		"exit ...":          "exited with status 3",
		"exit":              "exited with status 0",
		"kill":              "was ended by a signal: killed",
		"print debugging\n": "printed `debugging`, which is not a message",
		"print {'a': 1}\n":  "not valid JSON",
		printed(`{"a":1}`):  "has no command",
		printed(`{"command":"emit","tuple":[NaN]}`):                "not valid JSON",
		printed(`{"command":"emit","tuple":"a"}`):                  `"tuple" cannot be a JSON string`,
		printed(`{"command":"ack","id":"99"}`):                     `ack for the id "99", which no tuple has`,
		printed(`{"command":"emit","tuple":[1],"anchors":["-2"]}`): "belongs to no tuple",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			bolt := openWords(t, "obeys", "")
			_, err := bolt.try(lines("a", order, "b"))
			wantError(t, err, want, "its standard error ends with:\n  last words", `had not finished is ["`+order[:4])
			wantLines(t, bolt.apply(t, lines("again")).Rows(), `0 ["again"]`)
		})
	}
}

func TestHangsTimeOut(t *testing.T) {
	for _, c := range []struct{ child, line, want string }{
		{"obeys", "hang", "finished no tuple for 50ms"},
		{"obeys", "close", "50ms"},
		{"never acks", "a", "50ms"},
		{"silent", "a", "did not answer the handshake within 50ms"},
	} {
		t.Run(c.child+" "+c.line, func(t *testing.T) {
			t.Parallel()
			bolt := openWords(t, c.child, "timeout: 50ms")
			if c.child == "silent" {
				bolt.startTime = bolt.timeout
			}
			_, err := bolt.try(lines(c.line))
			if err == nil || !strings.Contains(err.Error(), "closed its standard output") {
				wantError(t, err, c.want)
			}
		})
	}
}

func TestAnEmitIsNeverGuessedToBeAnotherTuples(t *testing.T) {
	_, err := openWords(t, "no ack or anchor", "").try(lines("a", "b"))
	wantError(t, err, `emitted ["b"], with no anchor`, "acks: false")

	bolt := openWords(t, "greets", "")
	wantLines(t, bolt.apply(t, lines("a")).Rows(), `0 ["a"]`)
	if !strings.Contains(bolt.log.String(), `WARN words[1]: dropping ["hello"]`) {
		t.Errorf("the log has:\n%s", bolt.log)
	}
}

func TestDeathBeforeOrBetweenBatches(t *testing.T) {
	_, err := openWords(t, "crashes", "").try(lines("a"))
	wantError(t, err, "did not answer the handshake, but exited with status 1", "no module named numpy")

	bolt := openWords(t, "obeys", "")
	bolt.apply(t, lines("a"))
	must(t, bolt.bolt.child.process.program.Kill())
	_, err = bolt.try(lines("b"))
	wantError(t, err, "signal: killed")

	_, err = bolt.try(lines("raise no good", "exit ."))
	wantError(t, err, "status 1", `answered is ["raise no good"]`, "ValueError: no good")
}

func TestABatchThatIsGivenUpLeavesNothingForTheNext(t *testing.T) {
	bolt, gate := openWords(t, "obeys", ""), filepath.Join(t.TempDir(), "gate")
	pid := bolt.apply(t, lines("pid")).Rows()
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() { failed <- bolt.Apply(ctx, lines("await "+gate, "stale"), plugintest.NewResults(bolt.Schema())) }()
	await(t, "the tuple to arrive", func() bool { _, err := os.Stat(gate + ".reached"); return err == nil })
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	must(t, os.WriteFile(gate, nil, 0o644))
	wantLines(t, bolt.apply(t, lines("pid")).Rows(), pid...)
}

func TestMistakesInTheDefinition(t *testing.T) {
	for keys, want := range map[string]string{
		"command: []":                                                       "command needs a program",
		"command: python3 split.py":                                         "write it as a list",
		"command: x, timeout: 0s":                                           "more than 0",
		"command: x, env: {a=b: c}":                                         "cannot be empty or hold =",
		"command: x, output: {a: {type: int, from: b}}":                     "has no meaning here",
		"command: x, conf: {topology.tick.tuple.freq.secs: -1}":             "must be from",
		"command: x, acks: false, conf: {topology.tick.tuple.freq.secs: 1}": "must ack",
	} {
		if !strings.Contains(keys, "output") {
			keys += ", output: {a: int}"
		}
		if _, got := configure(lineSchema, keys); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s\n got %q\nwant %q", keys, got, want)
		}
	}
}

func TestProgramsThatCannotRun(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "plain.py"), nil, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "windows.py"), []byte("#!/bin/sh\r\n"), 0o755))
	for name, want := range map[string]string{
		"no-such-program":  "not found in $PATH",
		"./absent":         "no such file",
		"plain.py":         "write ./plain.py",
		"./plain.py":       "make it executable",
		"./windows.py":     "line endings",
		"login --pw=12345": `"login ...": no shell splits`,
	} {
		_, err := startProcess(&program{command: []string{name}, dir: dir, timeout: time.Minute})
		wantError(t, err, want)
	}
}

func BenchmarkBolt(b *testing.B) {
	bolt := openWords(b, "anchored", "")
	in, _ := sentences(rand.New(rand.NewPCG(1, 2)), 10_000)
	for b.Loop() {
		bolt.apply(b, in)
	}
	b.ReportMetric(float64(b.N*in.Len)/b.Elapsed().Seconds(), "tuples/s")
}

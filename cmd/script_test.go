package cmd

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/script. Beside testscript's own commands, a script has:
//
//	status N ARGS...             run tridentctl, and expect this exit status
//	start ARGS...                run tridentctl in the background, writing live.out and live.err
//	signal INT|TERM|KILL         end that run; unless killed, it must exit with success
//	await PATTERN ARGS...        run tridentctl until its stdout matches
//	http METHOD PATH [BODY [HEADER VALUE]]   print the status and body of that run's answer
//	awaithttp PATH PATTERN       GET a path until the answer matches, and print that
//	append FILE LINE...          add lines to a file
//	damage GLOB OFFSET           flip a byte in the one file that matches
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "../testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, quickRaceExit)
			wordcount, err := filepath.Abs("../examples/wordcount/topology.yaml")
			env.Setenv("WORDCOUNT", wordcount)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "start": startRun, "signal": signalRun, "await": awaitOutput,
			"http": sendRequest, "awaithttp": awaitAnswer, "append": appendLines, "damage": damageFile,
		},
	})
}

const patience = 30 * time.Second

func atoi(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("tridentctl", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if status != atoi(ts, args[0]) || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit status %d, want %s and no stack trace", status, args[0])
	}
}

func startRun(ts *testscript.TestScript, _ bool, args []string) {
	command := exec.Command("sh", append([]string{"-c", `exec tridentctl "$@" >>live.out 2>>live.err`, "sh"}, args...)...)
	command.Dir = ts.MkAbs(".")
	command.Env = []string{"PATH=" + ts.Getenv("PATH"), quickRaceExit}
	ts.Check(os.WriteFile(ts.MkAbs("live.err"), nil, 0o644))
	ts.Check(command.Start())
	liveRuns.Store(ts, command)
	ts.Defer(func() {
		if command.ProcessState == nil {
			_, _ = command.Process.Kill(), command.Wait()
			ts.Logf("the live run said:\n%s", ts.ReadFile("live.err"))
		}
	})
}

var liveRuns sync.Map // from a script to its *exec.Cmd

func signalRun(ts *testscript.TestScript, _ bool, args []string) {
	stored, _ := liveRuns.LoadAndDelete(ts)
	command := stored.(*exec.Cmd)
	ts.Check(command.Process.Signal(map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM, "KILL": os.Kill}[args[0]]))
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	if err := command.Wait(); err != nil && args[0] != "KILL" {
		ts.Fatalf("%v\n%s", err, ts.ReadFile("live.err"))
	}
}

func poll(ts *testscript.TestScript, what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitOutput(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	poll(ts, args[0], func() bool {
		return ts.Exec("tridentctl", args[1:]...) == nil && pattern.MatchString(ts.ReadFile("stdout"))
	})
}

var listening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\n`)

func sendRequest(ts *testscript.TestScript, _ bool, args []string) {
	_, err := io.WriteString(ts.Stdout(), answerTo(ts, args))
	ts.Check(err)
}

func awaitAnswer(ts *testscript.TestScript, _ bool, args []string) {
	pattern, answer := regexp.MustCompile(args[1]), ""
	poll(ts, args[1], func() bool {
		answer = answerTo(ts, []string{"GET", args[0]})
		return pattern.MatchString(answer)
	})
	_, err := io.WriteString(ts.Stdout(), answer)
	ts.Check(err)
}

func answerTo(ts *testscript.TestScript, args []string) string {
	var found []string
	poll(ts, "the run to listen", func() bool {
		found = listening.FindStringSubmatch(ts.ReadFile("live.err"))
		return found != nil
	})
	args = append(args, "", "", "")
	request, err := http.NewRequest(args[0], found[1]+args[1], strings.NewReader(args[2]))
	ts.Check(err)
	if args[3] != "" {
		request.Header.Set(args[3], args[4])
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	ts.Check(err)
	body, err := io.ReadAll(response.Body)
	ts.Check(errors.Join(err, response.Body.Close()))
	return fmt.Sprintf("%d %s\n", response.StatusCode, body)
}

func appendLines(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.OpenFile(ts.MkAbs(args[0]), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	ts.Check(err)
	_, err = file.WriteString(strings.Join(args[1:], "\n") + "\n")
	ts.Check(errors.Join(err, file.Close()))
}

func damageFile(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	if err != nil || len(paths) != 1 {
		ts.Fatalf("%s matches %q: %v", args[0], paths, err)
	}
	content := []byte(ts.ReadFile(paths[0]))
	content[atoi(ts, args[1])] ^= 0xff
	ts.Check(os.WriteFile(paths[0], content, 0o644))
}

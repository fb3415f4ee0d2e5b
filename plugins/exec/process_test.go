package exec

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/plugintest"
)

// witness is a named pipe that a child and its own child keep open while they live.
type witness struct {
	path   string
	pipe   *bufio.Reader
	pidDir chan string
}

func newWitness(t *testing.T) *witness {
	w := &witness{path: filepath.Join(t.TempDir(), "witness"), pidDir: make(chan string, 1)}
	must(t, syscall.Mkfifo(w.path, 0o600))
	go func() {
		file, _ := os.Open(w.path) // a failure shows as an empty name
		t.Cleanup(func() { _ = file.Close() })
		w.pipe = bufio.NewReader(file)
		line, _ := w.pipe.ReadString('\n')
		w.pidDir <- strings.TrimSpace(line)
	}()
	return w
}

// outlives waits for the processes to start, calls end, and waits for them to be gone.
func (w *witness) outlives(t *testing.T, end func()) {
	pidDir := <-w.pidDir
	if pids, err := os.ReadDir(pidDir); len(pids) != 1 {
		t.Fatalf("the pid files are %v, %v", pids, err)
	}
	end()
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, w.pipe)
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(time.Minute):
		t.Fatal("a process is still alive")
	}
	if _, err := os.Stat(pidDir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is left: %v", pidDir, err)
	}
}

// parentOfBolt stands for tridentctl, with a bolt that hangs.
func parentOfBolt(p *peer) {
	f, _ := configure(lineSchema, command("obeys")+", output: {word: string}, timeout: 1h")
	task, _ := f.(plugins.TaskFunction).OpenTask(context.Background(), plugins.FunctionEnv{Tasks: 1, Log: slog.New(slog.DiscardHandler)})
	_ = task.Apply(context.Background(), lines("spawn "+p.args[0], "hang"), plugintest.NewResults(f.Schema()))
}

func TestNothingOutlivesSIGKILL(t *testing.T) {
	t.Parallel()
	w := newWitness(t)
	parent := exec.CommandContext(t.Context(), os.Args[0], "child", "parent", w.path)
	must(t, parent.Start())
	w.outlives(t, func() { _, _ = parent.Process.Kill(), parent.Wait() })
}

func TestNothingOutlivesClose(t *testing.T) {
	t.Parallel()
	w := newWitness(t)
	bolt := open(t, lineSchema, command("stubborn", "bolt")+", output: {word: string}")
	bolt.apply(t, lines("spawn "+w.path))
	w.outlives(t, func() {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_ = bolt.Apply(ctx, lines("hang"), plugintest.NewResults(bolt.Schema())) // so that only SIGKILL ends it
		must(t, bolt.Close())
	})
}

func TestAGrandchildDoesNotHideADeath(t *testing.T) {
	t.Parallel()
	w := newWitness(t)
	bolt := openWords(t, "obeys", "timeout: 1h")
	bolt.apply(t, lines("spawn "+w.path))
	w.outlives(t, func() {
		_, err := bolt.try(lines("exit ."))
		wantError(t, err, "exited with status 1", "last words")
	})
}

func TestOutputIsReadToItsEndAfterTheDeadline(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer closeFiles(reader, writer)
	_, err = writer.WriteString("last words")
	must(t, errors.Join(err, reader.SetReadDeadline(time.Unix(1, 0))))
	if got, err := io.ReadAll(outputPipe{file: reader}); string(got) != "last words" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

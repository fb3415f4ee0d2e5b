package exec

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// journal is a log that keeps lines such as "WARN message".
type journal struct {
	slog.Handler
	mutex sync.Mutex
	text  strings.Builder
}

func (*journal) Enabled(context.Context, slog.Level) bool { return true }

func (j *journal) Handle(_ context.Context, r slog.Record) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.text.WriteString(r.Level.String() + " " + r.Message + "\n")
	return nil
}

func (j *journal) String() string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.text.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || plugins.IsTemporary(err) {
			t.Errorf("got %v\nwant a lasting error with %q", err, part)
		}
	}
}

var lineSchema = tuple.Schema{{Name: "line", Type: tuple.String}}

func lines(texts ...string) *tuple.Chunk {
	chunk := tuple.NewChunk(lineSchema)
	for _, text := range texts {
		chunk.Columns[0].AppendText([]byte(text))
		chunk.Len++
	}
	return chunk
}

func configure(input tuple.Schema, keys string) (plugins.Function, []string) {
	return plugintest.Configure(functionType.Options,
		func(def config.Value) plugins.Function { return functionType.Configure(def, input) }, "{"+keys+"}")
}

// openBolt is the second of two tasks of a function.
type openBolt struct {
	*functionTask
	log *journal
}

func open(t testing.TB, input tuple.Schema, keys string) openBolt {
	t.Helper()
	f, reports := configure(input, keys)
	if len(reports) > 0 {
		t.Fatal(reports)
	}
	log := new(journal)
	task, err := f.(plugins.TaskFunction).OpenTask(context.Background(), plugins.FunctionEnv{Name: "words", Task: 1, Tasks: 2, Log: slog.New(log)})
	must(t, err)
	t.Cleanup(func() { must(t, task.Close()) })
	return openBolt{task.(*functionTask), log}
}

// openWords opens a child that turns lines into words.
func openWords(t testing.TB, child, keys string) openBolt {
	t.Helper()
	return open(t, lineSchema, command(child)+", output: {word: string}, "+keys)
}

func (b openBolt) try(in *tuple.Chunk) (*plugintest.Results, error) {
	out := plugintest.NewResults(b.Schema())
	return out, b.Apply(context.Background(), in, out)
}

func (b openBolt) apply(t testing.TB, in *tuple.Chunk) *plugintest.Results {
	t.Helper()
	out, err := b.try(in)
	must(t, err)
	return out
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}

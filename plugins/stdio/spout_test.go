package stdio

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/plugintest"
)

func start(ctx context.Context, t *testing.T, yaml string, stdin io.Reader) (plugintest.Inbox, <-chan error) {
	t.Helper()
	withBatchSize := Spout
	withBatchSize.Options = append(slices.Clone(Spout.Options), config.Field{Name: "batch_size", Shape: config.Int})
	inbox, ended := make(plugintest.Inbox), make(chan error, 1)
	source, err := plugintest.Spout(t, withBatchSize, yaml).(plugins.RichSpout).OpenRich(ctx, plugins.SpoutEnv{Stdin: stdin}, inbox)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		ended <- source.Run(ctx)
		close(inbox)
	}()
	return inbox, ended
}

func readAll(t *testing.T, yaml string, stdin io.Reader) (messages []string, err error) {
	t.Helper()
	inbox, ended := start(t.Context(), t, yaml, stdin)
	for message := range inbox {
		if rows := plugintest.Rows(t, message.Pieces); len(rows) > 0 {
			messages = append(messages, strings.Join(rows, ""))
		}
	}
	return messages, <-ended
}

func TestInputIsReadToItsEnd(t *testing.T) {
	const csv = "{format: csv, fields: {k: string, v: int}}"
	for _, c := range []struct{ yaml, input, want string }{
		{"{}", "", ""},
		{"{}", "a\n\nb", `["a"][""]["b"]`},
		{csv, "\ufeffV;K\r\n1;\"a\nb\"\r\n2;c\r\n", `["a\nb",1]["c",2]`},
		{"{}", "\xff\xfea\x00\n\x00b\x00", `["a"]["b"]`},
		{"encoding: latin1", "caf\xe9\n", `["café"]`},
	} {
		for _, stdin := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input))} {
			if got, err := readAll(t, c.yaml, stdin); err != nil || strings.Join(got, "") != c.want {
				t.Errorf("%q: got %s, %v; want %s", c.input, got, err, c.want)
			}
		}
	}
}

func TestATypedLineArrivesAtOnceAndCancellingDoesNotWaitForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, keyboard := io.Pipe()
		defer func() { _ = keyboard.Close() }()
		ctx, cancel := context.WithCancel(t.Context())
		inbox, ended := start(ctx, t, "{}", stdin)
		for _, line := range []string{"a", "", "b c"} {
			_, _ = io.WriteString(keyboard, line+"\n")
			if got := plugintest.Rows(t, (<-inbox).Pieces); !slices.Equal(got, []string{`["` + line + `"]`}) {
				t.Errorf("typed %q, got %s", line, got)
			}
		}
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestFastInputComesInLargeMessages(t *testing.T) {
	got, err := readAll(t, "{}", strings.NewReader(strings.Repeat("some line\n", 100_000)))
	if rows := strings.Count(strings.Join(got, ""), "["); err != nil || rows != 100_000 || len(got) > 10 {
		t.Errorf("got %d rows in %d messages, %v", rows, len(got), err)
	}
}

func TestNoMessageExceedsBatchSize(t *testing.T) {
	got, err := readAll(t, "batch_size: 2", strings.NewReader("a\nb\nc\n"))
	if want := []string{`["a"]["b"]`, `["c"]`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestAFailedReadEndsTheRunAfterTheLinesBeforeIt(t *testing.T) {
	got, err := readAll(t, "{}", io.MultiReader(strings.NewReader("a\nhalf"), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) || !slices.Equal(got, []string{`["a"]`}) {
		t.Errorf("got %s, %v", got, err)
	}
}

// terminal gives one read for each text; an empty one is Ctrl-D.
type terminal []string

func (t *terminal) Read(p []byte) (int, error) {
	text := (*t)[0]
	if *t = (*t)[1:]; text == "" {
		return 0, io.EOF
	}
	return copy(p, text), nil
}

func TestOneEndOfInputIsEnough(t *testing.T) {
	got, err := readAll(t, "{}", &terminal{"a", "", "meant for the shell\n", ""})
	if err != nil || !slices.Equal(got, []string{`["a"]`}) {
		t.Errorf("got %s, %v", got, err)
	}
}

package file

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/filetest"
	"tridentctl/plugins/tuple"
)

func newSink(f filetest.Folder, yaml string, fields ...string) plugins.Sink {
	f.T.Helper()
	sink := filetest.Configure(f, Sink.Options, Sink.Configure, yaml)
	var schema tuple.Schema
	for _, name := range fields {
		schema = append(schema, tuple.Field{Name: name, Type: tuple.Int})
	}
	_, err := sink.Bind(schema)
	f.Must(err)
	return sink
}

func deliveries(payloads ...string) (all []plugins.Delivery) {
	for _, p := range payloads {
		all = append(all, plugins.Delivery{Payload: [][]byte{[]byte(p[:1]), []byte(p[1:])}})
	}
	return all
}

// deliver opens a csv sink of one field, n, and gives it what is pending.
func deliver(f filetest.Folder, name string, receipt []byte, pending ...string) ([]byte, error) {
	env := plugins.SinkEnv{Receipt: receipt, Owed: deliveries(pending...)}
	w, err := newSink(f, "{path: "+name+"}", "n").(plugins.StreamSink).Open(f.T.Context(), env)
	if err != nil {
		return nil, err
	}
	for _, delivery := range env.Owed {
		receipt, err = w.Deliver(f.T.Context(), delivery)
		f.Must(err)
	}
	return receipt, w.Close()
}

func mustDeliver(f filetest.Folder, name string, receipt []byte, pending ...string) []byte {
	f.T.Helper()
	receipt, err := deliver(f, name, receipt, pending...)
	f.Must(err)
	return receipt
}

func TestSinkWritesItsHeaderOnce(t *testing.T) {
	f := filetest.NewFolder(t)
	mustDeliver(f, "a/b/out.csv", nil)
	f.ExpectFile("a/b/out.csv", "n\n")
	receipt := mustDeliver(f, "a/b/out.csv", nil, "1\n", "2\n")
	mustDeliver(f, "a/b/out.csv", receipt, "3\n")
	f.ExpectFile("a/b/out.csv", "n\n1\n2\n3\n")
}

func TestSinkRecoversFromEveryCrash(t *testing.T) {
	const whole = "n\n11\n22\n33\n"
	f := filetest.NewFolder(t)
	for delivered, receipt := range map[int][]byte{0: nil, 5: mustDeliver(f, "out.csv", nil, "11\n")} {
		pending := []string{"11\n", "22\n", "33\n"}[delivered/5:]
		for size := delivered; size <= len(whole); size++ {
			for _, zeros := range []int{0, (size - delivered) / 2, size - delivered} {
				f.Write("out.csv", whole[:delivered]+strings.Repeat("\x00", zeros)+whole[delivered+zeros:size])
				mustDeliver(f, "out.csv", receipt, pending...)
				f.ExpectFile("out.csv", whole)
			}
		}
	}
}

func TestSinkRefusesWhatItCannotExplain(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "truncated, edited or replaced"},
		{"n\n7\n", "truncated, edited or replaced"},
		{"n\n1\n9\n", "truncate -s 4 "},
		{"n\n1\n2\n3\n", "truncate -s 4 "},
	} {
		f := filetest.NewFolder(t)
		receipt := mustDeliver(f, "out.csv", nil, "1\n")
		f.Write("out.csv", c.text)
		_, err := deliver(f, "out.csv", receipt, "2\n")
		f.ExpectError(err, c.want)
		f.ExpectFile("out.csv", c.text)

		// Each way out works: a new path, the file as it was, and a reset.
		mustDeliver(f, "new.csv", receipt, "2\n")
		f.ExpectFile("new.csv", "n\n2\n")
		f.Write("out.csv", "n\n1\n")
		mustDeliver(f, "out.csv", receipt, "2\n")
		f.ExpectFile("out.csv", "n\n1\n2\n")
		_, err = deliver(f, "out.csv", nil)
		f.ExpectError(err, "did not write")
		f.Remove("out.csv")
		mustDeliver(f, "out.csv", nil, "1\n")
	}
}

func TestSinkFileMoved(t *testing.T) {
	f := filetest.NewFolder(t)
	receipt := mustDeliver(f, "out.csv", nil, "1\n")
	f.Rename("out.csv", "moved.csv")
	_, err := deliver(f, "out.csv", receipt)
	f.ExpectError(err, "is gone")
	mustDeliver(f, "moved.csv", receipt, "2\n")
	f.ExpectFile("moved.csv", "n\n1\n2\n")
}

func TestSinkPathChangedAfterACrash(t *testing.T) {
	f := filetest.NewFolder(t)
	receipt := mustDeliver(f, "out.csv", nil, "1\n")
	f.Append("out.csv", "2\n")
	_, err := deliver(f, "new.csv", receipt, "2\n")
	f.ExpectError(err, "run once with that path")
	mustDeliver(f, "new.csv", mustDeliver(f, "out.csv", receipt, "2\n"), "3\n")
	f.ExpectFile("out.csv", "n\n1\n2\n")
	f.ExpectFile("new.csv", "n\n3\n")
}

func TestSinkRefusesOtherColumns(t *testing.T) {
	f := filetest.NewFolder(t)
	env := plugins.SinkEnv{Receipt: mustDeliver(f, "out.csv", nil, "1\n")}
	_, err := newSink(f, "{path: out.csv}", "m", "n").(plugins.StreamSink).Open(t.Context(), env)
	f.ExpectError(err, "other columns")
}

func TestSinkNoticesMeddlingWhileItRuns(t *testing.T) {
	for want, meddle := range map[string]func(filetest.Folder){
		"holds more": func(f filetest.Folder) { f.Append("out.csv", "mine\n") },
		"truncated":  func(f filetest.Folder) { f.Write("out.csv", "") },
		"is gone":    func(f filetest.Folder) { f.Rename("out.csv", "moved.csv") },
	} {
		f := filetest.NewFolder(t)
		w, err := newSink(f, "{path: out.csv}", "n").(plugins.StreamSink).Open(t.Context(), plugins.SinkEnv{})
		f.Must(err)
		_, err = deliver(f, "out.csv", nil)
		f.ExpectError(err, "another sink or run")
		meddle(f)
		_, err = w.Deliver(t.Context(), deliveries("1\n")[0])
		f.ExpectError(err, want)
		f.Must(w.Close())
	}
}

func TestReportIsReplacedWhole(t *testing.T) {
	f := filetest.NewFolder(t)
	report := newSink(f, "{path: out/report.csv, key: n}", "n").(plugins.ReportSink)
	parts := slices.Values([][]byte{[]byte("1\n"), []byte("2\n")})
	f.Must(report.Replace(t.Context(), slices.Values([][]byte{[]byte("0\n")})))
	f.Must(os.Chmod(f.Path("out/report.csv"), 0o600))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	f.ExpectError(report.Replace(cancelled, parts), "canceled")
	f.ExpectFile("out/report.csv", "n\n0\n")

	f.Must(report.Replace(t.Context(), parts))
	f.ExpectFile("out/report.csv", "n\n1\n2\n")
	entries, err := os.ReadDir(f.Path("out"))
	f.Must(err)
	if info, _ := entries[0].Info(); len(entries) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder holds %v, the first with mode %v", entries, info.Mode())
	}
}

func TestAReplacedRunMayFinishItsDeliveryAfterTheSinkIsOpen(t *testing.T) {
	f := filetest.NewFolder(t)
	env := plugins.SinkEnv{Receipt: mustDeliver(f, "out.csv", nil, "1\n"), Owed: deliveries("2\n"), Confirm: func() error { return nil }}
	w, err := newSink(f, "{path: out.csv}", "n").(plugins.StreamSink).Open(t.Context(), env)
	f.Must(err)
	f.Append("out.csv", "2\n")
	_, err = w.Deliver(t.Context(), env.Owed[0])
	f.Must(err)
	f.ExpectFile("out.csv", "n\n1\n2\n")

	f.Append("out.csv", "9\n")
	_, err = w.Deliver(t.Context(), deliveries("3\n")[0])
	f.ExpectError(err, "truncate -s 6 ")
	f.Must(w.Close())
}

// The first run is paused after its last check of the lease, and wakes while the second is writing.
func TestAReplacedRunCannotOverwriteAReport(t *testing.T) {
	f := filetest.NewFolder(t)
	report := newSink(f, "{path: out/report.csv, key: n}", "n").(plugins.ReportSink)
	f.Must(report.Replace(t.Context(), slices.Values([][]byte{[]byte("0\n")})))
	paused, woken, first := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		first <- report.Replace(t.Context(), func(yield func([]byte) bool) {
			yield([]byte("1\n"))
			close(paused)
			<-woken
		})
	}()
	<-paused
	f.Must(report.Replace(t.Context(), func(yield func([]byte) bool) {
		yield([]byte("2\n"))
		close(woken)
		if <-first == nil {
			t.Error("the woken run replaced the report")
		}
		f.ExpectFile("out/report.csv", "n\n0\n")

		// One that wakes before that check gets no rows, and leaves this write alone.
		ctx, abandon := context.WithCancel(t.Context())
		f.ExpectError(report.Replace(ctx, func(func([]byte) bool) { abandon() }), "canceled")
	}))
	f.ExpectFile("out/report.csv", "n\n2\n")
}

package file

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func (f folder) sink(yaml string, fields ...string) plugins.Sink {
	f.t.Helper()
	sink := configure(f, Sink.Declaration, Sink.Configure, yaml)
	var schema tuple.Schema
	for _, name := range fields {
		schema = append(schema, tuple.Field{Name: name, Type: tuple.Int})
	}
	_, err := sink.Bind(schema)
	f.must(err)
	return sink
}

func deliveries(payloads ...string) (all []plugins.Delivery) {
	for _, p := range payloads {
		all = append(all, plugins.Delivery{Payload: [][]byte{[]byte(p[:1]), []byte(p[1:])}})
	}
	return all
}

// deliver opens a csv sink of one field, n, and gives it what is owed.
func (f folder) deliver(name string, receipt []byte, owed ...string) ([]byte, error) {
	env := plugins.SinkEnv{Receipt: receipt, Owed: deliveries(owed...)}
	w, err := f.sink("{path: "+name+"}", "n").(plugins.StreamSink).Open(f.t.Context(), env)
	if err != nil {
		return nil, err
	}
	for _, delivery := range env.Owed {
		receipt, err = w.Deliver(f.t.Context(), delivery)
		f.must(err)
	}
	return receipt, w.Close()
}

func (f folder) mustDeliver(name string, receipt []byte, owed ...string) []byte {
	f.t.Helper()
	receipt, err := f.deliver(name, receipt, owed...)
	f.must(err)
	return receipt
}

func (f folder) expectFile(name, want string) {
	f.t.Helper()
	if got := f.read(name); got != want {
		f.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func (f folder) expectError(err error, want string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func TestSinkWritesItsHeaderOnce(t *testing.T) {
	f := newFolder(t)
	f.mustDeliver("a/b/out.csv", nil)
	f.expectFile("a/b/out.csv", "n\n")
	receipt := f.mustDeliver("a/b/out.csv", nil, "1\n", "2\n")
	f.mustDeliver("a/b/out.csv", receipt, "3\n")
	f.expectFile("a/b/out.csv", "n\n1\n2\n3\n")
}

func TestSinkRecoversFromEveryCrash(t *testing.T) {
	const whole = "n\n11\n22\n33\n"
	f := newFolder(t)
	for delivered, receipt := range map[int][]byte{0: nil, 5: f.mustDeliver("out.csv", nil, "11\n")} {
		owed := []string{"11\n", "22\n", "33\n"}[delivered/5:]
		for size := delivered; size <= len(whole); size++ {
			for _, zeros := range []int{0, (size - delivered) / 2, size - delivered} {
				f.write("out.csv", whole[:delivered]+strings.Repeat("\x00", zeros)+whole[delivered+zeros:size])
				f.mustDeliver("out.csv", receipt, owed...)
				f.expectFile("out.csv", whole)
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
		f := newFolder(t)
		receipt := f.mustDeliver("out.csv", nil, "1\n")
		f.write("out.csv", c.text)
		_, err := f.deliver("out.csv", receipt, "2\n")
		f.expectError(err, c.want)
		f.expectFile("out.csv", c.text)

		// Each way out works: a new path, the file as it was, and a reset.
		f.mustDeliver("new.csv", receipt, "2\n")
		f.expectFile("new.csv", "n\n2\n")
		f.write("out.csv", "n\n1\n")
		f.mustDeliver("out.csv", receipt, "2\n")
		f.expectFile("out.csv", "n\n1\n2\n")
		_, err = f.deliver("out.csv", nil)
		f.expectError(err, "did not write")
		f.remove("out.csv")
		f.mustDeliver("out.csv", nil, "1\n")
	}
}

func TestSinkFileMoved(t *testing.T) {
	f := newFolder(t)
	receipt := f.mustDeliver("out.csv", nil, "1\n")
	f.rename("out.csv", "moved.csv")
	_, err := f.deliver("out.csv", receipt)
	f.expectError(err, "is gone")
	f.mustDeliver("moved.csv", receipt, "2\n")
	f.expectFile("moved.csv", "n\n1\n2\n")
}

func TestSinkPathChangedAfterACrash(t *testing.T) {
	f := newFolder(t)
	receipt := f.mustDeliver("out.csv", nil, "1\n")
	f.append("out.csv", "2\n")
	_, err := f.deliver("new.csv", receipt, "2\n")
	f.expectError(err, "run once with that path")
	f.mustDeliver("new.csv", f.mustDeliver("out.csv", receipt, "2\n"), "3\n")
	f.expectFile("out.csv", "n\n1\n2\n")
	f.expectFile("new.csv", "n\n3\n")
}

func TestSinkRefusesOtherColumns(t *testing.T) {
	f := newFolder(t)
	env := plugins.SinkEnv{Receipt: f.mustDeliver("out.csv", nil, "1\n")}
	_, err := f.sink("{path: out.csv}", "m", "n").(plugins.StreamSink).Open(t.Context(), env)
	f.expectError(err, "other columns")
}

func TestSinkNoticesMeddlingWhileItRuns(t *testing.T) {
	for want, meddle := range map[string]func(folder){
		"holds more": func(f folder) { f.append("out.csv", "mine\n") },
		"truncated":  func(f folder) { f.write("out.csv", "") },
		"is gone":    func(f folder) { f.rename("out.csv", "moved.csv") },
	} {
		f := newFolder(t)
		w, err := f.sink("{path: out.csv}", "n").(plugins.StreamSink).Open(t.Context(), plugins.SinkEnv{})
		f.must(err)
		_, err = f.deliver("out.csv", nil)
		f.expectError(err, "another sink or run")
		meddle(f)
		_, err = w.Deliver(t.Context(), deliveries("1\n")[0])
		f.expectError(err, want)
		f.must(w.Close())
	}
}

func TestReportIsReplacedWhole(t *testing.T) {
	f := newFolder(t)
	report := f.sink("{path: out/report.csv, key: n}", "n").(plugins.ReportSink)
	parts := slices.Values([][]byte{[]byte("1\n"), []byte("2\n")})
	f.must(report.Replace(t.Context(), slices.Values([][]byte{[]byte("0\n")})))
	f.must(os.Chmod(f.path("out/report.csv"), 0o600))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	f.expectError(report.Replace(cancelled, parts), "canceled")
	f.expectFile("out/report.csv", "n\n0\n")

	f.must(report.Replace(t.Context(), parts))
	f.expectFile("out/report.csv", "n\n1\n2\n")
	entries, err := os.ReadDir(f.path("out"))
	f.must(err)
	if info, _ := entries[0].Info(); len(entries) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder holds %v, the first with mode %v", entries, info.Mode())
	}
}

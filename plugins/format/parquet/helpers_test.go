package parquet_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

// peerFields reads the table of testdata/peers.py.
const peerFields = `fields: {id: int, small: int, unsigned: int, flag: bool, single: float, double: float, name: string, raw: bytes,
	price: {type: decimal, scale: 2}, wide: {type: decimal, scale: 4}, day: time, ms: time, us: time, ns: time, items: list, tags: json,
	city: {type: string, from: user.city}, sku: {type: string, from: "items[1].sku"}, k1: {type: int, from: tags.k1}}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func newInput(t testing.TB, options string) *format.Input {
	t.Helper()
	meta := tuple.Schema{{Name: "path", Type: tuple.String}, {Name: "offset", Type: tuple.Int}}
	in, mistakes := plugintest.Configure(format.InputOptions, func(def config.Value) *format.Input { return format.NewInput(def, "a.parquet", meta) }, "{"+options+"}")
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return in
}

func section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

func drain(r *format.Reader, limit plugins.Limit, out plugins.Collector) error {
	defer r.Close()
	for {
		piece, err := r.Next(limit, true)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = piece.Decode(out)
		}
		if err != nil {
			return err
		}
		piece.Release()
	}
}

// read returns a line for each row, then for each bad record, then for any error.
func read(in *format.Input, name string, file []byte, limit plugins.Limit) []string {
	var c plugintest.Collector
	err := drain(in.NewWholeReader(section(file), format.Origin{Name: name, Stored: true}), limit, &c)
	for _, bad := range c.Bad {
		c.Rows = append(c.Rows, bad.Error())
	}
	if err != nil {
		c.Rows = append(c.Rows, "stop: "+err.Error())
	}
	return c.Rows
}

func expectRows(t testing.TB, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("%s: %d rows, want %d; row %d:\n got %q\nwant %q", what, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

// peerFiles returns what `peers.py write` left in a folder.
func peerFiles(t testing.TB, folder string) (paths, expected []string) {
	t.Helper()
	if paths, _ = filepath.Glob(filepath.Join(folder, "*.parquet")); len(paths) != 5 {
		t.Fatalf("found %q", paths)
	}
	return paths, strings.Fields(string(load(t, filepath.Join(folder, "expected.jsonl"))))
}

// writer is a collector that makes a file of what it is given.
type writer struct {
	*format.Output
	encode plugins.Encoder
	parts  [][]byte
}

func newWriter(t testing.TB, schema tuple.Schema, options string) *writer {
	t.Helper()
	out, mistakes := plugintest.Configure(format.OutputOptions, func(def config.Value) *format.Output { return format.NewFileOutput(def, "a.parquet") }, "{"+options+"}")
	encode, err := out.Bind(schema)
	if must(t, err); len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return &writer{Output: out, encode: encode}
}

func (w *writer) Emit(chunk *tuple.Chunk) error {
	part, err := w.encode(nil, chunk, nil)
	w.parts = append(w.parts, part)
	return err
}

func (*writer) Reject(bad *plugins.BadRecord) error { return bad }

func (w *writer) file(t testing.TB, options plugins.FileOptions) []byte {
	t.Helper()
	var file bytes.Buffer
	options.Compression = cmp.Or(options.Compression, "none")
	must(t, w.WriteFile(&file, slices.Values(w.parts), options))
	return file.Bytes()
}

// fromJSON returns a writer of the rows that some fields find in JSON lines.
func fromJSON(t testing.TB, fields, lines, options string) *writer {
	t.Helper()
	in := newInput(t, "format: jsonl, fields: "+fields)
	w := newWriter(t, in.Schema(), options)
	must(t, drain(in.NewWholeReader(section([]byte(lines)), format.Origin{Stored: true}), plugins.Limit{}, w))
	return w
}

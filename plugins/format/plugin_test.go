package format_test

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tridentctl/executor"
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/file"
	"tridentctl/plugins/format"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/kafka"
	"tridentctl/plugins/sequence"
	"tridentctl/plugins/stdio"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// words is a binary format of one int field, eight bytes a row.
type words struct{}

func (words) Schema() tuple.Schema { return tuple.Schema{{Name: "n", Type: tuple.Int}} }
func (words) Header() []byte       { return nil }
func (words) State() []byte        { return nil }

func (words) Bind(tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for _, n := range tuples.Columns[0].Ints[:tuples.Len] {
			dst = binary.BigEndian.AppendUint64(dst, uint64(n))
		}
		return dst, nil
	}, nil
}

func (w words) frame(rows int) plugins.Frame {
	return plugins.Frame{Size: 8 * rows, Rows: rows, Decode: func(b plugins.Block, out plugins.Collector) error {
		chunk := tuple.NewChunk(w.Schema())
		for word := range slices.Chunk(b.Data, 8) {
			chunk.Columns[0].AppendInt(int64(binary.BigEndian.Uint64(word)))
		}
		chunk.Len = rows
		return out.Emit(chunk)
	}}
}

func (w words) NewFramer(string, []byte) (plugins.Framer, error) { return w, nil }

func (w words) Next(unread plugins.Unread, _ plugins.Limit) (plugins.Frame, error) {
	return w.frame(min(1, len(unread.Data)/8)), nil
}

// indexed is words in blocks, with a footer of one byte that gives the rows in a block.
type indexed struct {
	words
	blockRows int
}

func (x indexed) WriteFile(w io.Writer, parts iter.Seq[[]byte], _ plugins.FileOptions) (err error) {
	for part := range parts {
		_, err = w.Write(part)
	}
	_, last := w.Write([]byte{byte(x.blockRows)})
	return errors.Join(err, last)
}

func (indexed) ReadIndex(f *io.SectionReader) (plugins.FileIndex, error) {
	data, err := io.ReadAll(f)
	if err != nil || len(data)%8 != 1 {
		return nil, fmt.Errorf("it has no footer: %w", io.ErrUnexpectedEOF)
	}
	return indexedFile(data), nil
}

type indexedFile []byte

func (f indexedFile) Rows() int64      { return int64(len(f) / 8) }
func (f indexedFile) Digest() [16]byte { return md5.Sum(f) }

func (f indexedFile) NewFramer(string, []bool, int) (plugins.RowFramer, error) { return f, nil }

func (f indexedFile) Next(first int64, limit plugins.Limit) (plugins.Frame, error) {
	rows := min(limit.Rows, int(f[len(f)-1]))
	return plugins.Frame{Rows: rows, Weight: 8 * rows, Decode: func(_ plugins.Block, out plugins.Collector) error {
		return words{}.frame(rows).Decode(plugins.Block{Data: f[8*first:][:8*rows]}, out)
	}}, nil
}

var formats = []plugins.Plugin{
	plugins.FormatType{
		Name: "words", Extensions: []string{".avro"},
		ReadStream:  plugins.Codec[plugins.StreamDecoder]{Configure: func(config.Value, plugins.FormatEnv) plugins.StreamDecoder { return words{} }},
		WriteStream: plugins.Codec[plugins.StreamEncoder]{Configure: func(config.Value, plugins.FormatEnv) plugins.StreamEncoder { return words{} }},
	},
	plugins.FormatType{
		Name: "indexed", Extensions: []string{".parquet"},
		ReadFile: plugins.Codec[plugins.FileDecoder]{Configure: func(config.Value, plugins.FormatEnv) plugins.FileDecoder { return indexed{} }},
		WriteFile: plugins.Codec[plugins.FileEncoder]{
			// csv has an option of this name and another shape.
			Options: []config.Field{{Name: "header", Shape: config.IntBetween(1, 255), Required: true}},
			Configure: func(def config.Value, _ plugins.FormatEnv) plugins.FileEncoder {
				return indexed{blockRows: int(def.Get("header").Int())}
			},
		},
	},
	plugins.FormatType{
		Name: "pairs", ImpliedBy: "between",
		ReadStream:  text.StreamCodec(configurePairs, betweenOption),
		ReadMessage: text.MessageCodec(configurePairs, betweenOption),
	},
}

var betweenOption = config.Field{Name: "between", Shape: config.String, Default: "=", Doc: "What follows a name."}

func configurePairs(def config.Value, env plugins.FormatEnv) *text.Format {
	between := []byte(def.Get("between").Text())
	return text.ByLine(func(line []byte, found func(name, value []byte)) error {
		for pair := range bytes.FieldsSeq(line) {
			name, value, isPair := bytes.Cut(pair, between)
			if !isPair {
				return errors.New("no pair")
			}
			found(name, value)
		}
		return nil
	})(def, env)
}

var registry = plugins.NewRegistry(slices.Concat(formats, format.All(), kafka.All(),
	[]plugins.Plugin{file.Spout, file.Table, file.Sink, sequence.Spout, stdio.Spout, stdio.Sink})...)

// run returns what a topology in a folder writes to stdout, and then its mistakes.
func run(t *testing.T, dir, yaml string) string {
	t.Helper()
	plan, diagnostics := topology.Load(filepath.Join(dir, "t.yaml"), []byte(yaml), topology.Options{Registry: registry, ToRun: true})
	if len(diagnostics) > 0 {
		return diagnostics[0].Message
	}
	var out strings.Builder
	engine, err := executor.Open(t.Context(), plan, executor.Options{
		StateDir: filepath.Join(dir, "state", plan.Name), Workers: 2, Drain: true, Stdin: strings.NewReader("x"), Stdout: &out, Log: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = errors.Join(engine.Run(t.Context()), engine.Close())
	}
	if err != nil {
		out.WriteString(err.Error())
	}
	return strings.NewReplacer(`{"n":`, "", "}\n", " ").Replace(out.String())
}

func writing(name, sink string) string {
	return fmt.Sprintf("{name: %s, spouts: {s: {type: sequence, count: 5}}, sinks: {o: {type: file, %s}}, streams: {m: {from: s, operations: [sink: o]}}}", name, sink)
}

func reading(name, spout string) string {
	return fmt.Sprintf("{name: %s, spouts: {s: {%s}}, streams: {m: {from: s, operations: [sink: stdout]}}}", name, spout)
}

func TestConnectorsTakeAFormatOfTheRegistry(t *testing.T) {
	dir := t.TempDir()
	add := func(name, content string) {
		old, _ := os.ReadFile(filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(dir, name), append(old, content...), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(yaml, want string) {
		t.Helper()
		if got := run(t, dir, yaml); !strings.Contains(got, want) || (want == "" || strings.HasSuffix(want, " ")) && got != want {
			t.Errorf("%s\n got %q\nwant %q", yaml, got, want)
		}
	}

	expect(writing("a", "path: a.avro"), "")
	expect(reading("b", "type: file, path: a.avro"), "0 1 2 3 4 ")
	add("a.avro", "\x00\x00\x00\x00\x00\x00\x00\x09")
	expect(reading("b", "type: file, path: a.avro"), "9 ")
	add("a.avro", "\x00")
	expect(reading("b", "type: file, path: a.avro"), "ends in the middle of a record")

	expect(writing("c", "path: c.parquet, key: [n], header: 2"), "")
	expect(reading("d", "type: file, path: c.parquet, batch_size: 1"), "0 1 2 3 4 ")
	expect(reading("d", "type: file, path: c.parquet"), "")
	expect(`{name: e, spouts: {s: {type: sequence, count: 1}}, states: {t: {type: table, path: c.parquet, key: [n]}},
		streams: {m: {from: s, operations: [map: {m: n}, state_query: {state: t, scan: true}, project: [n], sink: stdout]}}}`, "0 1 2 3 4 ")
	add("f.parquet", "\x00\x00\x00\x00\x00\x00\x00\x07")
	expect(reading("f", "type: file, path: f.parquet"), "ends too early")
	expect(reading("g", "type: file, path: f.parquet, follow: true"), "")
	add("f.parquet", "\x01")
	expect(reading("g", "type: file, path: f.parquet, follow: true"), "7 ")
	expect(reading("h", "type: stdin, format: indexed"), "needs random access")

	add("i.log", "a=1 n=2\n\nn:3\n")
	expect(reading("i", "type: file, path: i.log, format: pairs, fields: {n: int}"), "i.log:3: no pair")
	add("j.log", "n:3\nm:4\n")
	expect(reading("j", `type: file, path: j.log, between: ":", fields: {n: int}`), "3 null ")
	expect(reading("j", `type: file, path: j.log, between: "=", fields: {n: int}`), "`between` was")

	expect(writing("k", "path: k.parquet, header: 2"), "writes only whole files")
	expect(writing("k", "path: k.parquet, key: [n]"), `needs the key "header"`)
	expect(writing("k", "path: k.parquet, key: [n], header: true"), "whole number")
	expect(writing("k", "path: k.csv, header: 2"), "true or false")
	expect(reading("k", "type: file, path: k.csv, between: x, fields: {n: int}"), "`between` is an option of pairs, but `format` is csv")
	expect(reading("k", `type: kafka, brokers: "127.0.0.1:1", topics: t, format: words`), `cannot be "words"`)
}

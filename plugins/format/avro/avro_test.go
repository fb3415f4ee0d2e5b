package avro_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

type object = map[string]any

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// container has the library write a file, two records to a block.
func container(t testing.TB, schema string, records []any, options ...ocf.WriterOpt) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, library.MustParse(schema), append([]ocf.WriterOpt{ocf.WithBlockCount(2), ocf.WithSchema(schema)}, options...)...)
	must(t, err)
	for _, r := range records {
		if raw, isRaw := r.([]byte); isRaw {
			_, err = w.Write(raw)
		} else {
			err = w.Encode(r)
		}
		must(t, err)
	}
	must(t, w.Close())
	return file.Bytes()
}

func recordOf(fields string) string { return `{"type":"record","name":"R","fields":[` + fields + `]}` }

func input(t testing.TB, options string) *format.Input {
	t.Helper()
	in, mistakes := plugintest.Configure(format.InputOptions, func(def config.Value) *format.Input {
		return format.NewInput(def, "f.avro", tuple.Schema{{Name: "path", Type: tuple.String}, {Name: "offset", Type: tuple.Int}})
	}, "{"+options+"}")
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return in
}

// read returns rows, bad records and the error that ended the file, in that order.
func read(in *format.Input, file []byte, from format.Cursor, final bool) (lines []string, to format.Cursor) {
	var log strings.Builder
	r := in.NewReader(bytes.NewReader(file[from.Offset:]), from, format.Origin{Name: "f", Stored: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
	defer r.Close()
	var out plugintest.Collector
	var err error
	for err == nil {
		var piece *format.Piece
		if piece, err = r.Next(plugins.Limit{}, final); err == nil {
			err = piece.Decode(&out)
			piece.Release()
		}
	}
	lines = out.Rows
	for _, bad := range out.Bad {
		lines = append(lines, bad.Error()+" in "+bad.Record)
	}
	if _, warning, hasWarned := strings.Cut(log.String(), "msg="); hasWarned {
		lines = append(lines, warning)
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "stop: "+err.Error())
	}
	return lines, r.Cursor()
}

func expect(t *testing.T, options string, file []byte, want ...string) {
	t.Helper()
	got, _ := read(input(t, options), file, format.Cursor{}, true)
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("%s: got\n%.2000s\nwant\n%s", options, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestValues(t *testing.T) {
	const money = `{"type":"bytes","logicalType":"decimal","precision":38,"scale":3}`
	at := time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)
	huge, _ := new(big.Rat).SetString("-12345678901234567890123456789.5")
	for _, c := range []struct {
		schema string
		value  any
		field  string
		want   string
	}{
		{`"long"`, int64(math.MinInt64), "int", `[-9223372036854775808]`},
		{`"int"`, 7, "{type: decimal, scale: 2}", `[7.00]`},
		{`"int"`, 7, "string", `["7"]`},
		{`"long"`, 1500, "{type: time, format: unix_ms}", `["1970-01-01T00:00:01.5Z"]`},
		{`"long"`, 20260102, "time", "set the field's `format`"},
		{`"float"`, float32(0.1), "float", `[0.10000000149011612]`},
		{`"float"`, float32(0.1), "{type: decimal, scale: 1}", `[0.1]`},
		{`"double"`, 2.5, "int", `f, record 1: field "v": cannot read "2.5" as int`},
		{`"double"`, math.NaN(), "float", `in {"v":"NaN"}`},
		{`"boolean"`, true, "bool", `[true]`},
		{`"string"`, "", "string", `[""]`},
		{`"string"`, "12", "int", `[12]`},
		{`"string"`, "a\"", "json", `["a\""]`},
		{`"bytes"`, []byte{0, 255}, "bytes", `["AP8="]`},
		{`"bytes"`, []byte("é"), "string", `["é"]`},
		{`"bytes"`, []byte{255}, "string", "not valid UTF-8; read it as bytes"},
		{`"bytes"`, []byte{0xd7, 0x6d, 0xf8}, "int", "raw bytes"}, // whose base64 is 1234
		{`["null","int","string"]`, nil, "string", `[null]`},
		{`["null","int","string"]`, "x", "json", `["x"]`},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "B", "string", `["B"]`},
		{`{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, [16]byte{1, 15: 2}, "string", `["01000000-0000-0000-0000-000000000002"]`},
		{money, big.NewRat(-5, 4), "{type: decimal, scale: 3}", `[-1.250]`},
		{money, big.NewRat(-5, 4), "{type: decimal, scale: 1}", "raise `scale`"},
		{money, big.NewRat(10, 1), "int", `[10]`},
		{money, huge, "{type: decimal, scale: 3}", `[-12345678901234567890123456789.500]`},
		{`{"type":"long","logicalType":"timestamp-micros"}`, at, "{type: time, zone: Asia/Tokyo}", `["2026-01-02T03:04:05.006Z"]`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, int64(-1), "time", `["1969-12-31T23:59:59.999Z"]`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, int64(253402214400000), "time", `cannot read "9999-12-31T00:00:00Z" as time`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, int64(5), "int", `[5]`},
		{`{"type":"long","logicalType":"local-timestamp-millis"}`, at, "{type: time, zone: Asia/Tokyo}", `["2026-01-01T18:04:05.006Z"]`},
		{`{"type":"int","logicalType":"date"}`, -1, "time", `["1969-12-31T00:00:00Z"]`},
		{`{"type":"int","logicalType":"time-millis"}`, 1500, "string", `["00:00:01.5"]`},
		{`{"type":"int","logicalType":"time-millis"}`, 1500, "time", "time of day"},
		{`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`, 1, "time", `["1970-01-01T00:00:00.000001Z"]`},
		{`{"type":"string","connect.name":"io.debezium.data.Json"}`, `{"a": 1}`, "json", `[{"a":1}]`},
		{`{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`,
			object{"scale": 1, "value": []byte{0xff}}, "{type: decimal, scale: 2}", `[-0.10]`},
		{`{"type":"array","items":["null","long"]}`, []any{1, nil}, "list", `[[1,null]]`},
		{`{"type":"array","items":"long"}`, []any{1}, "string", "needs a field of type json or list"},
		{`{"type":"map","values":` + money + `}`, object{"k": big.NewRat(1, 2)}, "json", `[{"k":0.500}]`},
	} {
		expect(t, "fields: {v: "+c.field+"}", container(t, recordOf(`{"name":"v","type":`+c.schema+`}`), []any{object{"v": c.value}}), c.want)
	}
}

var (
	nested = recordOf(`{"name":"id","type":"long","aliases":["number"]},{"name":"tags","type":{"type":"map","values":"string"}},
		{"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","namespace":"shop","fields":[{"name":"sku","type":"string"}]}}},
		{"name":"best","type":["null","shop.Item"]},{"name":"next","type":["null","R"]}`)
	leaf   = object{"id": 2, "tags": object{}, "items": []any{}, "best": object{"sku": "z"}, "next": nil}
	branch = object{"id": 1, "tags": object{"k": "v"}, "items": []any{object{"sku": "a"}, object{"sku": "b"}}, "best": nil, "next": leaf}
)

func TestPaths(t *testing.T) {
	file := container(t, nested, []any{branch, leaf, leaf})
	expect(t, `fields: {id: int, number: int, k: {type: string, from: tags.k}, b: {type: string, from: "items[1].sku"}, items: list,
		z: {type: string, from: next.best.sku}, n: {meta: offset}, f: {meta: path}}`, file,
		`[1,1,"v","b",[{"sku":"a"},{"sku":"b"}],"z",0,"f"]`, `[2,2,null,null,[],null,1,"f"]`, `[2,2,null,null,[],null,2,"f"]`)
	expect(t, "fields: {all: {type: json, from: $}, tag: json}", container(t, nested, []any{leaf}),
		`[{"id":2,"tags":{},"items":[],"best":{"sku":"z"},"next":null},null]`, `no member \"tag\"; did you mean \"tags\"?`)
}

func numbers(t testing.TB, count int, options ...ocf.WriterOpt) (file []byte, rows []string) {
	var records []any
	for i := range count {
		records, rows = append(records, object{"n": i}), append(rows, fmt.Sprintf("[%d]", i))
	}
	return container(t, recordOf(`{"name":"n","type":"long"}`), records, options...), rows
}

func TestCodecsAndLargeBlocks(t *testing.T) {
	for _, codec := range []ocf.Codec{ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		file, rows := numbers(t, 2*tuple.ChunkRows+1, ocf.WithCodec(codec), ocf.WithBlockCount(tuple.ChunkRows+1))
		expect(t, "fields: {n: int}", file, rows...)
		zeros := container(t, `"bytes"`, []any{string(make([]byte, 1<<16))}, ocf.WithCodec(codec))
		expect(t, "max_record_bytes: 8KiB, fields: {v: {type: bytes, from: $}}", zeros, "more than max_record_bytes (8192)")
	}
}

// Wherever a growing file ends, reading resumes from a stored cursor and gives each record once.
func TestEveryPrefix(t *testing.T) {
	first, rows := numbers(t, 5)
	file := slices.Concat(first, container(t, nested, []any{leaf}))
	in := input(t, "fields: {n: int}")
	read(in, file, format.Cursor{}, true) // which gives the one warning
	for size := range file {
		before, at := read(in, file[:size], format.Cursor{}, false)
		at, _, err := format.ParseCursor(at.Append(nil))
		must(t, err)
		if after, _ := read(in, file, at, true); !slices.Equal(append(before, after...), append(rows, "[null]")) {
			t.Fatalf("%d bytes give %q and then %q", size, before, after)
		}
		if got, _ := read(in, file[:size], format.Cursor{}, true); int(at.Offset) < size && !strings.Contains(got[len(got)-1], "f: the Avro file is cut short") {
			t.Fatalf("%d bytes give %q", size, got)
		}
	}
}

func TestDamageAndLimits(t *testing.T) {
	const options = "fields: {v: {type: json, from: $}}"
	header, long := container(t, `"long"`, nil), func(x int64) []byte { return binary.AppendVarint(nil, x) }
	sync := header[len(header)-16:]
	raw := func(schema string, datum ...byte) []byte { return container(t, schema, []any{datum}) }
	for want, file := range map[string][]byte{
		"not an Avro container file: if it is text": []byte("a,b\n"),
		"it is Parquet": []byte("PAR1\x15\x00"),
		"a part of it claims 1099511627776 bytes":  slices.Concat([]byte("Obj\x01\x02\x02k"), long(1<<40)),
		"it claims 1099511627776 bytes, which is":  slices.Concat(header, long(1), long(1<<40)),
		"does not end with the file's sync marker": slices.Concat(header, long(1), long(1), make([]byte, 17)),
		"record 2 does not fit the schema":         slices.Concat(header, long(2), long(1), long(0), sync),
		"1 bytes are left":                         raw(`"long"`, 0, 0),
		"no such choice":                           raw(`["null","long"]`, 4),
		"more than 256 values for each":            raw(`{"type":"array","items":"null"}`, long(1<<50)...),
		"nesting is deeper":                        raw(recordOf(`{"name":"r","type":["null","R"]}`), bytes.Repeat([]byte{2}, 999)...),
	} {
		expect(t, options, file, want)
	}
	// Writers often give a default of another type, which no reader of their data needs.
	expect(t, options, container(t, `"long"`, []any{1}, ocf.WithSchema(recordOf(`{"name":"a-b","type":"long","default":null}`))), `[{"a-b":1}]`)
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	const fields = "fields: {s: string, i: int, f: float, b: bool, t: time, d: {type: decimal, scale: 2}, l: list, j: json, raw: bytes}"
	in := input(t, fields)
	chunk := tuple.NewChunk(in.Schema())
	for _, row := range [][]string{
		{"é", "-1", "0.1", "true", "1969-12-31T23:59:59.9999995Z", "-1.29", `[1,null,"a"]`, `{"a":[]}`, "AP8="},
		{"", "0", "0", "false", "2026-01-01T00:00:00Z", "123456789012345678901234567890123456.78", `[]`, `"x"`, ""},
	} {
		chunk.AppendNilRow()
		for i, text := range row {
			must(t, chunk.Columns[i].ParsePlain(chunk.Len-1, []byte(text)))
		}
	}
	chunk.AppendNilRow()
	out, _ := plugintest.Configure(format.OutputOptions, func(def config.Value) *format.Output { return format.NewFileOutput(def, "f.avro") }, "{}")
	encode, err := out.Bind(in.Schema())
	must(t, err)
	part, err := encode(nil, chunk, nil)
	must(t, err)
	for _, compression := range []string{"", "none", "snappy", "gzip", "zstd"} {
		var file bytes.Buffer
		must(t, out.WriteFile(&file, slices.Values([][]byte{part}), plugins.FileOptions{Compression: compression}))
		expect(t, fields, file.Bytes(), `["é",-1,0.1,true,"1969-12-31T23:59:59.999999Z",-1.29,[1,null,"a"],{"a":[]},"AP8="]`,
			`["",0,0,false,"2026-01-01T00:00:00Z",123456789012345678901234567890123456.78,[],"x",""]`, `[null,null,null,null,null,null,null,null,null]`)
	}
	if err := out.WriteFile(io.Discard, slices.Values([][]byte{[]byte("a,b\n")}), plugins.FileOptions{}); err == nil {
		t.Error("another format's output was written")
	}
	if _, err := out.Bind(tuple.Schema{{Name: "unit price", Type: tuple.Int}}); err == nil || !strings.Contains(err.Error(), "rename") {
		t.Errorf("got %v", err)
	}
}

func FuzzFile(f *testing.F) {
	for _, file := range [][]byte{container(f, nested, []any{branch, leaf, branch}), container(f, nested, []any{branch}, ocf.WithCodec(ocf.SnappyCodec()))} {
		f.Add(file)
		for i := range file {
			changed := slices.Clone(file)
			changed[i] ^= 1 << (i % 8)
			f.Add(changed)
		}
	}
	in := input(f, `max_record_bytes: 64KiB, fields: {id: float, tags: json, s: {type: string, from: "items[0].sku"}, n: {type: time, from: next.id}}`)
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, at := read(in, file, format.Cursor{}, true); at.Offset > int64(len(file)) {
			t.Errorf("the cursor is at %d of %d bytes", at.Offset, len(file))
		}
	})
}

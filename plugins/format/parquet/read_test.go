package parquet_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

func TestReadsWhatOthersWroteHoweverItIsCut(t *testing.T) {
	in := newInput(t, peerFields)
	paths, expected := peerFiles(t, "testdata")
	for _, path := range paths {
		for _, limit := range []plugins.Limit{{}, {Rows: 1}, {Rows: 7}, {Bytes: 1}, {Bytes: 3000}} {
			expectRows(t, fmt.Sprint(path, limit), read(in, path, load(t, path), limit), expected)
		}
	}
}

func TestResumesAtEveryRowAndDecodesInAnyOrder(t *testing.T) {
	in := newInput(t, peerFields)
	_, expected := peerFiles(t, "testdata")
	index, err := in.ReadIndex(section(load(t, "testdata/dictionary.parquet")))
	must(t, err)
	for first := range expected {
		at := format.Cursor{Offset: index.Stream.Size() - int64(len(expected)-first)}
		r := in.NewReader(io.NewSectionReader(index.Stream, at.Offset, int64(len(expected)-first)), at, format.Origin{Index: index, Stored: true})
		var pieces []*format.Piece
		for piece, err := r.Next(plugins.Limit{Rows: 3}, true); err == nil; piece, err = r.Next(plugins.Limit{Rows: 3}, true) {
			pieces = append(pieces, piece)
		}
		for range 2 { // as when a batch is tried again
			rows := make([][]string, len(pieces))
			var decoding sync.WaitGroup
			for i, piece := range pieces {
				decoding.Go(func() {
					var c plugintest.Collector
					if err := piece.Decode(&c); err != nil {
						t.Error(err)
					}
					rows[i] = c.Rows
				})
			}
			decoding.Wait()
			expectRows(t, fmt.Sprint("from row ", first), slices.Concat(rows...), expected[first:])
		}
	}
}

type countingReader struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes.Add(int64(len(p)))
	return r.ReaderAt.ReadAt(p, offset)
}

// summer adds up the first field.
type summer struct{ sum, mostRows int64 }

func (*summer) Reject(bad *plugins.BadRecord) error { return bad }

func (s *summer) Emit(chunk *tuple.Chunk) error {
	s.mostRows = max(s.mostRows, int64(chunk.Len))
	for _, n := range chunk.Columns[0].Ints {
		s.sum += n
	}
	return nil
}

func TestFetchesOnlyNeededColumnsAndWeighsRowsAsDecoded(t *testing.T) {
	const rows, fields = 2000, "{n: int, text: string, same: string}"
	var lines strings.Builder
	for n := range rows {
		fmt.Fprintf(&lines, `{"n":%d,"text":"%0500d","same":"%01000d"}`+"\n", n, n, 0)
	}
	file := fromJSON(t, fields, lines.String(), "").file(t, plugins.FileOptions{})
	counter, s := &countingReader{ReaderAt: bytes.NewReader(file)}, &summer{}
	origin := format.Origin{Stored: true, Needed: []bool{true, false, false}}
	must(t, drain(newInput(t, "fields: "+fields).NewWholeReader(io.NewSectionReader(counter, 0, int64(len(file))), origin), plugins.Limit{}, s))
	if s.sum != rows*(rows-1)/2 || counter.bytes.Load() > int64(len(file))/10 {
		t.Errorf("the sum is %d, after reading %d of %d bytes", s.sum, counter.bytes.Load(), len(file))
	}

	s, origin.Needed = &summer{}, []bool{true, false, true}
	must(t, drain(newInput(t, "fields: "+fields).NewWholeReader(section(file), origin), plugins.Limit{Bytes: 50_000}, s))
	if s.mostRows > 50 {
		t.Errorf("%d rows of 1,000 bytes fit in 50,000", s.mostRows)
	}
}

func TestFields(t *testing.T) {
	file := fromJSON(t, `{n: int, x: float, s: string, at: time, d: {type: decimal, scale: 3}, raw: bytes, l: list, Mixed: int, a.b: int}`,
		`{"n":1,"x":2,"s":"7","at":"2026-01-01T12:00:00Z","d":1.5,"raw":"/w==","l":[1],"Mixed":1,"a.b":3}
		 {"n":-1,"x":2.5,"s":"N/A","d":1.555,"raw":"YQ==","l":[]}`, "").file(t, plugins.FileOptions{})
	for options, want := range map[string]string{
		`fields: {n: float, s: string, mixed: int, a.b: int}`: `[1,"7",1,3] [-1,"N/A",null,null]`,
		`fields: {n: {type: time, format: unix}}`:             `["1970-01-01T00:00:01Z"] ["1969-12-31T23:59:59Z"]`,
		`fields: {n: string, at: string, d: float}`:           `["1","2026-01-01T12:00:00Z",1.5] ["-1",null,1.555]`,
		`fields: {x: int}`:                       `[2] lake/day=2026-01-02/k=a%2Fb/z=__HIVE_DEFAULT_PARTITION__/f, row 2: field "x": cannot read "2.5" as int`,
		`fields: {d: {type: decimal, scale: 2}}`: `[1.50] lake/`,
		`fields: {s: int}, nil_values: [N/A]`:    `[7] [null]`,
		`fields: {raw: string}`:                  `["a"] lake/day=2026-01-02/k=a%2Fb/z=__HIVE_DEFAULT_PARTITION__/f, row 1: field "raw"`,
		`fields: {n: time}`:                      `set the field's ` + "`format`",
		`fields: {l: string}`:                    `column "l" is a struct, a list or a map`,
		`fields: {first: {type: int, from: "l[0]"}, i: {meta: offset}}`: `[1,0] [null,1]`,
		`fields: {day: time, k: string, z: int}`:                        `["2026-01-02T00:00:00Z","a/b",null] [`,
		`fields: {rew: bytes}`:                                          `there is no column "rew"; did you mean "raw"?`,
		`fields: {n: int, gone: int}, missing_columns: nil`:             `[1,null] [-1,null]`,
		`fields: {p: {meta: path}}`:                                     `["lake/day=`,
	} {
		got := strings.Join(read(newInput(t, options), "lake/day=2026-01-02/k=a%2Fb/z=__HIVE_DEFAULT_PARTITION__/f", file, plugins.Limit{}), " ")
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", options, got, want)
		}
	}

	if got := read(newInput(t, "fields: {ns: int}"), "f", load(t, "testdata/plain.parquet"), plugins.Limit{}); !strings.Contains(got[0], "with no unit") {
		t.Errorf("INT96 gave %s", got[0])
	}
	got := read(newInput(t, "max_record_bytes: 40, fields: {items: list}"), "f", load(t, "testdata/plain.parquet"), plugins.Limit{})
	if last := got[len(got)-1]; len(got) != 40 || !strings.HasSuffix(last, "it is longer than max_record_bytes") {
		t.Errorf("%d rows, ending in %s", len(got), last)
	}
}

func TestRareTypes(t *testing.T) {
	for fields, want := range map[string]string{
		`{uuid: string, half: float, clock: string}`:      `["00010203-0405-0607-0809-0a0b0c0d0e0f",-1.5,"09:30:00.5"]`,
		`{huge: {type: decimal, scale: 0}}`:               `[18446744073709551615]`,
		`{huge: int}`:                                     `cannot read "18446744073709551615" as int`,
		`{local: {type: time, zone: Europe/Paris}}`:       `["2026-07-01T10:00:00Z"]`,
		`{far: time}`:                                     `set nil_values: ['9999-12-31']`,
		`{far: {type: time, nil_values: ['9999-12-31']}}`: `[null]`,
		`{document: json, numbered: json}`:                `[{"a":[1,2]},{"7":"2026-01-01"}]`,
		`{day: {type: time, from: numbered.7}}`:           `["2026-01-01T00:00:00Z"]`,
	} {
		if got := read(newInput(t, "fields: "+fields), "f", load(t, "testdata/rare.pq"), plugins.Limit{}); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestAValueThatIsNotFiniteIsABadRecord(t *testing.T) {
	schema := tuple.Schema{{Name: "x", Type: tuple.Float}}
	w, chunk := newWriter(t, schema, ""), tuple.NewChunk(schema)
	chunk.Len, chunk.Columns[0].Floats = 6, []float64{1, math.NaN(), 1, 1, 1, 1}
	must(t, w.Emit(chunk))
	file := w.file(t, plugins.FileOptions{})
	if got := read(newInput(t, "fields: {x: float}"), "f", file, plugins.Limit{}); len(got) != 6 || !strings.HasSuffix(got[5], "set nil_values: ['NaN']") {
		t.Errorf("got %q", got)
	}
	expectRows(t, "nil_values", read(newInput(t, "fields: {x: float}, nil_values: [NaN]"), "f", file, plugins.Limit{}), strings.Fields("[1] [null] [1] [1] [1] [1]"))
}

func withFooter(body, footer string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("PAR1"+body+footer), uint32(len(footer))), "PAR1"...)
}

func TestRefusals(t *testing.T) {
	good := fromJSON(t, "{n: int}", `{"n":72340172838076673}`, "").file(t, plugins.FileOptions{})
	// A page starts with its type and its two sizes, which here take a byte each.
	claiming := func(size uint64) []byte { return slices.Concat(good[:7], binary.AppendUvarint(nil, size<<1), good[8:]) }
	for want, file := range map[string][]byte{
		"it has no Parquet footer":               good[:len(good)-1],
		`not Parquet but text that starts with`:  []byte("n\n1\n"),
		"it is not Parquet: it is Avro":          []byte("Obj\x01\x00"),
		"it is encrypted":                        []byte("PARE....PARE"),
		"its checksum does not match":            bytes.Replace(good, []byte("\x01\x01\x01\x01\x01\x01"), []byte("\x01\x01\x01\x01\x01\x02"), 1),
		"it claims 1073741824 bytes, and the li": claiming(1 << 30),
		"nests deeper than the limit":            withFooter("", strings.Repeat("\x1c", 1000)),
		"more than the limit of 8388608 element": withFooter("", "\x29\xfc\xff\xff\xff\x07"),
	} {
		if got := read(newInput(t, "fields: {n: int}"), "f", file, plugins.Limit{}); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	const size = 1 << 30
	huge := &countingReader{ReaderAt: sparseFile(size)}
	if _, err := newInput(t, "fields: {n: int}").ReadIndex(io.NewSectionReader(huge, 0, size)); !strings.Contains(fmt.Sprint(err), "the limit is 64 MiB") || huge.bytes.Load() > 1<<20 {
		t.Errorf("got %v after %d bytes", err, huge.bytes.Load())
	}
}

// sparseFile has a footer that takes half of it.
type sparseFile int64

func (f sparseFile) ReadAt(p []byte, offset int64) (int, error) {
	copy(p, "PAR1")
	if offset+int64(len(p)) == int64(f) {
		copy(p[len(p)-8:], append(binary.LittleEndian.AppendUint32(nil, uint32(f/2)), "PAR1"...))
	}
	return len(p), nil
}

var damagedSeeds = flag.Int("damaged", 20, "how many damaged copies of each file seed FuzzFile")

func FuzzFile(f *testing.F) {
	paths, _ := peerFiles(f, "testdata")
	r := rand.New(rand.NewPCG(1, 2))
	for _, path := range paths {
		for copies := range *damagedSeeds {
			file := load(f, path)
			for range copies % 4 {
				file[r.IntN(len(file))] ^= 1 << r.IntN(8)
			}
			f.Add(file)
		}
	}
	inputs := []*format.Input{newInput(f, peerFields+", missing_columns: nil"), newInput(f, "fields: {all: {type: json, from: $}}")}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, in := range inputs {
			if index, err := in.ReadIndex(section(file)); err != nil || index.Rows() > 10_000 {
				return
			}
			whole, cut := read(in, "f", file, plugins.Limit{}), read(in, "f", file, plugins.Limit{Rows: 9})
			if !slices.ContainsFunc(whole, func(line string) bool { return strings.HasPrefix(line, "stop: ") }) {
				expectRows(t, "in small pieces", cut, whole)
			}
		}
	})
}
